package script

import (
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// Complete returns the words, in order, that could stand in place of the last
// word of text, which is the part of a line before the cursor.
func (s *Session) Complete(text string) []string { return s.scope().complete(text) }

func (sc *scope) complete(text string) []string {
	cut := strings.LastIndexAny(text, " \t") + 1
	_, before, _ := cutGuard(text[:cut])
	words, comment, err := splitWords(before)
	if err != nil || comment != "" {
		return nil
	}
	typed := strings.ToLower(text[cut:])
	candidates := slices.DeleteFunc(sc.nextWords(words, typed), func(word string) bool {
		return !strings.HasPrefix(strings.ToLower(word), typed)
	})
	slices.Sort(candidates)
	return slices.Compact(candidates)
}

func (sc *scope) nextWords(words []string, typed string) (next []string) {
	switch len(words) {
	case 0:
		return verbWords("")
	case 1:
		next = verbWords(words[0])
	}
	verb, rest := cutVerb(words)
	if verb == nil {
		return next
	}
	command := verb.blank()
	f := command.form()
	if len(rest) < len(f.args) {
		return append(next, sc.fillers(f.args[len(rest)])...)
	}
	if _, ok := f.tail.(*Check); ok {
		next = append(next, sc.checkWords(rest, typed)...)
	}
	if _, ok := f.tail.(*planWords); ok {
		next = append(append(next, "replicas=", "plan=", "generated"), sc.fillers(part{name: aPartition})...)
	}
	for _, option := range f.options {
		next = append(next, keyWords(option.name, append(sc.namesFor(command, option.name), option.choices...), typed)...)
	}
	for _, flag := range f.flags {
		next = append(next, flag.name)
	}
	return append(next, sc.settingKeys(command)...)
}

// keyWords offers a key until its = is typed, and then its values.
func keyWords(name string, choices []string, typed string) (words []string) {
	if !strings.Contains(typed, "=") {
		return []string{name + "="}
	}
	for _, choice := range choices {
		words = append(words, name+"="+choice)
	}
	return words
}

func (sc *scope) fillers(arg part) []string {
	words := slices.Clone(arg.choices)
	switch arg.name {
	case aBroker:
		for _, id := range sc.brokers {
			words = append(words, id.String())
		}
	case aTopic, aTarget:
		words = slices.AppendSeq(words, maps.Keys(sc.allTopics()))
	case aTxn:
		words = slices.AppendSeq(words, maps.Keys(sc.clients().txns))
	case aGroup:
		words = slices.AppendSeq(words, maps.Keys(sc.clients().groups))
	}
	if arg.name == aPartition || arg.name == aTarget || arg.name == aView {
		for name, topic := range sc.allTopics() {
			for n := range int32(topic.partitions) {
				words = append(words, kafka.TopicPartition{Topic: name, Partition: n}.String())
			}
		}
	}
	return words
}

func (sc *scope) checkWords(words []string, typed string) (next []string) {
	subject, _, err := cutSubject(words)
	row := findSubject(subject.Kind)
	switch {
	case len(words) == 0:
		next = append(subjectWords(), sc.fillers(part{name: aPartition})...)
	case len(words) == 1 && row.arg != nil:
		return sc.fillers(row.arg(&subject))
	case err != nil:
		return nil
	}
	for _, k := range row.keys {
		next = append(next, keyWords(k.name, k.kind.choices, typed)...)
	}
	return next
}

func (sc *scope) settingKeys(command Command) (keys []string) {
	var of kafka.Scope
	switch command.(type) {
	case *Cluster, *ConfigBroker:
		of = kafka.BrokerScope
	case *Topic, *ConfigTopic:
		of = kafka.TopicScope
	case *Load, *Txn:
		of = kafka.ProducerScope
	case *Consume:
		of = kafka.ConsumerScope
	}
	profile := sc.profile
	if profile == nil {
		if profile, _ = kafka.NewProfile(sc.options.Kafka, "", nil); profile == nil {
			return nil
		}
	}
	for _, setting := range profile.Settings() {
		if setting.Scope == of {
			keys = append(keys, setting.Name+"=")
		}
	}
	return keys
}

// Complete is [Session.Complete] for a line that would follow the scenario's last. Nothing is run.
func (s *Scenario) Complete(text string) []string {
	sc := newScope(Options{})
	sc.walk(s)
	return sc.complete(text)
}
