package runner

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// These keys count what has happened since the scenario began.
var (
	recordKeys   = []string{"acked", "failed", "lost", "duplicated", "reordered", "diverged"}
	consumerKeys = []string{"read", "processed", "skipped", "repeated", "read-lost"}
	changeKeys   = []string{"shrinks", "expands", "elections"}
)

// recordValues counts the records of one partition, or of all.
func (v *view) recordValues(only *kafka.TopicPartition) (map[string]script.Value, error) {
	state, err := v.state()
	v.mu.Lock()
	defer v.mu.Unlock()
	var sum recorded.State
	var reordered int64
	for _, p := range state.Partitions {
		if account := v.ledger.partitions[p.ID]; account != nil && (only == nil || p.ID == *only) {
			v.audit(&sum, p, account)
			sum.Acked, sum.Failed = account.answers[true], account.answers[false]
			reordered += account.reordered(v.logs[replicaID{p.ID, p.Leader}].files)
		}
	}
	if only == nil { // these include deleted topics
		sum.Acked, sum.Failed = state.Acked, state.Failed
	}
	return map[string]script.Value{
		"acked": number(sum.Acked), "failed": number(sum.Failed), "lost": number(sum.Lost),
		"duplicated": number(sum.Duplicated), "reordered": number(reordered), "diverged": number(sum.Diverged),
	}, err
}

// allConsumers adds up one count over the groups.
func (v *view) allConsumers(key string) (map[string]script.Value, error) {
	var sum int64
	for _, group := range v.history.Groups {
		values, err := v.groupValues(group, key)
		if err != nil {
			return nil, err
		}
		sum += values[key].Number
	}
	return map[string]script.Value{key: number(sum)}, nil
}

// countsChanges reports whether a plan has a key that is read from a cluster's whole past, so that it needs a new one.
func (p *Plan) countsChanges() bool {
	return slices.ContainsFunc(p.Lines, func(line script.Line) bool {
		var check script.Check
		switch c := line.Command.(type) {
		case *script.Expect:
			check = c.Check
		case *script.WaitUntil:
			check = c.Check
		}
		return slices.ContainsFunc(check.Conditions, func(c script.Condition) bool { return slices.Contains(changeKeys, c.Key) })
	})
}

// changeValues counts the changes in the metadata log. Only a leader expands an ISR, but the controller shrinks one too.
// Kafka's own meters would not do: they miss a change whose metadata reaches the leader before the controller's answer.
func (v *view) changeValues() (map[string]script.Value, error) {
	if v.site.Profile.Metadata() != kafka.KRaft {
		return nil, release.Skip("ZooKeeper keeps no history of a partition")
	}
	asked, err := v.proposedShrinks()
	var shrinks, expands, elections int
	for _, c := range v.store.Changes {
		switch name := shrink(c.Partition.String(), kafka.FormatBrokers(c.Old.ISR), kafka.FormatBrokers(c.New.ISR)); {
		case v.history.Drawn(c.Partition.Topic), c.New.Leader == kafka.NoBroker:
		case c.New.Leader != c.Old.Leader:
			elections++
		case !brokers.Subset(c.New.ISR, c.Old.ISR):
			expands++
		case asked[name] > 0:
			asked[name]--
			shrinks++
		}
	}
	return map[string]script.Value{"shrinks": number(shrinks), "expands": number(expands), "elections": number(elections)}, err
}

var shrinking = regexp.MustCompile(`\[Partition (\S+) broker=\d+\] Shrinking ISR from ([\d,]+) to ([\d,]+)`)

// proposedShrinks counts those that any leader has logged, by their names.
func (v *view) proposedShrinks() (map[string]int, error) {
	asked := map[string]int{}
	for _, m := range v.brokers {
		text, err := os.ReadFile(m.Dir + ".log")
		if err != nil {
			return nil, err
		}
		for _, found := range shrinking.FindAllStringSubmatch(string(text), -1) {
			asked[shrink(found[1], found[2], found[3])]++
		}
	}
	return asked, nil
}

// shrink names one, whatever the order of its brokers.
func shrink(partition, from, to string) string {
	return fmt.Sprint(partition, slices.Sorted(strings.SplitSeq(from, ",")), slices.Sorted(strings.SplitSeq(to, ",")))
}
