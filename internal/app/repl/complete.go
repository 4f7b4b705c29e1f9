package repl

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/switches"
	"github.com/isrsim/isrsim/kafka"
)

// Complete returns the words, in order, that could stand in place of the last word of text.
func (r *REPL) Complete(text string) []string {
	cut := strings.LastIndexAny(text, " \t") + 1
	before, typed := strings.Fields(strings.ToLower(text[:cut])), text[cut:]
	var words []string
	switch {
	case len(before) == 0, len(before) == 1 && before[0] == "help":
		words = firstWords()
	case len(before) == 1 && before[0] == "undo":
		words = []string{"all"}
	case len(before) == 1 && before[0] == "save":
		return completePath(typed)
	case len(before) == 2 && before[0] == "save":
		words = []string{"overwrite"}
	case before[0] == "cluster":
		words = append(r.tape.session.Complete(text), clusterWords(typed)...)
	default:
		words = slices.Concat(r.tape.session.Complete(text), r.brokerWords(typed), r.replicaWords(typed))
	}
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(word string) bool {
		return !strings.HasPrefix(strings.ToLower(word), strings.ToLower(typed))
	})
}

// clusterWords offers versions, and rules once one is begun, since they are many.
func clusterWords(typed string) (words []string) {
	key, _, valued := strings.Cut(strings.ToLower(typed), "=")
	switch rule := strings.HasPrefix(key, "rule."); {
	case valued && key == "kafka":
		for _, v := range kafka.Releases() {
			words = append(words, "kafka="+v.String())
		}
	case valued && rule:
		words = []string{key + "=on", key + "=off"}
	case rule:
		for _, row := range switches.All() {
			words = append(words, "rule."+row.Name+"=")
		}
	default:
		words = []string{"rule."}
	}
	return words
}

// brokerWords offers the next broker of a key that takes some.
func (r *REPL) brokerWords(typed string) (words []string) {
	c := r.tape.session.Cluster()
	key, list, valued := strings.Cut(strings.ToLower(typed), "=")
	if c == nil || !valued || !slices.Contains([]string{"from", "to", "via", "leader", "replicas", "isr", "elr", "adding", "removing"}, key) {
		return nil
	}
	var ids []kafka.BrokerID
	for _, broker := range c.Brokers() {
		ids = append(ids, broker.ID)
	}
	if key == "from" {
		ids = append(ids, kafka.Quorum, kafka.Clients)
	}
	given := list[:strings.LastIndexAny(list, ",/")+1]
	for _, id := range ids {
		if !slices.Contains(strings.Split(given[strings.LastIndexByte(given, '/')+1:], ","), id.String()) {
			words = append(words, key+"="+given+id.String())
		}
	}
	return words
}

// replicaWords offers the replicas of a partition, once its @ is typed.
func (r *REPL) replicaWords(typed string) (words []string) {
	name, _, at := strings.Cut(typed, "@")
	tp, err := kafka.ParseTopicPartition(name)
	if c := r.tape.session.Cluster(); at && err == nil && c != nil {
		state, _ := c.Partition(tp).State() // one that does not exist has no replicas
		for _, id := range state.Replicas {
			words = append(words, name+"@"+id.String())
		}
	}
	return words
}

// completePath offers directories and scenarios, but for those whose names would need quotes.
func completePath(typed string) (paths []string) {
	dir, base := filepath.Split(typed)
	entries, _ := os.ReadDir(filepath.Clean(fromHome(dir)))
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, base) || base == "" && name[0] == '.' || strings.Contains(name, " ") || phrase.Printable(name) != name {
			continue
		}
		if entry.IsDir() {
			paths = append(paths, dir+name+"/")
		} else if strings.HasSuffix(name, ".isr") {
			paths = append(paths, dir+name)
		}
	}
	return paths
}
