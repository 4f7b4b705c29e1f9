package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// injuries are those of one topic that one row tells of.
type injuries []injury

// group gathers injuries by topic, and within it by their harms, the worst first.
func group(harmed []injury) (groups []injuries) {
	order := func(a, b injury) int {
		return cmp.Or(strings.Compare(a.ID.Topic, b.ID.Topic), cmp.Compare(b.now, a.now), cmp.Compare(b.inSync, a.inSync))
	}
	for _, in := range slices.SortedStableFunc(slices.Values(harmed), order) {
		if len(groups) == 0 || order(groups[len(groups)-1][0], in) != 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], in)
	}
	return groups
}

func (g injuries) ids() (ids []kafka.TopicPartition) {
	for _, in := range g {
		ids = append(ids, in.ID)
	}
	return slices.Compact(ids)
}

// brokers returns all that pick gives for any of them, in order.
func (g injuries) brokers(pick func(injury) brokerList) (ids brokerList) {
	for _, in := range g {
		ids = append(ids, pick(in)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (g injuries) culprits() brokerList {
	return g.brokers(func(in injury) brokerList { return in.on })
}

// predicate says what happens to n partitions.
func (h harm) predicate(n int) string {
	return [...]string{
		refusing: phrase.Pick(n, "stops", "stop") + " taking acks=all",
		offline:  phrase.Pick(n, "goes", "go") + " offline",
		lost:     phrase.Pick(n, "loses", "lose") + " committed records",
	}[h]
}

func (c *cluster) injuryRows(harmed []injury) (rows []verdict.Row) {
	for _, g := range group(harmed) {
		rows = append(rows, c.injuryRow(g))
	}
	return rows
}

func (c *cluster) injuryRow(g injuries) verdict.Row {
	first, ids := g[0], g.ids()
	t, n := c.byName[first.ID.Topic], len(ids)
	r := verdict.Row{Topic: t.name, Level: verdict.Unsafe, Cause: first.now.cause(), Partitions: ids, Text: phrase.Few(ids) + " " + first.now.predicate(n)}
	switch {
	case first.inSync == unharmed:
		r.Text += ", but only for now: with every replica in sync " + phrase.Pick(n, "it is", "they are") + " safe."
		r.Fix = c.waitFor(g)
	case first.inSync < first.now:
		r.Text += fmt.Sprintf(". Even with every replica in sync %s %s by design: %s.", phrase.Pick(n, "it", "each"), first.inSync.predicate(1), c.designText(t, first))
		r.Fix = c.waitFor(g) + " " + c.designFix(t, first)
	default:
		r.Text += " by design: " + c.designText(t, first) + "."
		r.Fix = c.designFix(t, first)
	}
	r.Text += internalStakes[t.name]
	return r
}

var internalStakes = map[string]string{
	kafka.OffsetsTopic:      " This is an internal topic: the groups that it holds depend on it to join, to commit and to keep their places.",
	kafka.TransactionsTopic: " This is an internal topic: the producers that it holds depend on it to begin and end transactions.",
}

func (t *topic) minISRText() string {
	if t.minISR == 0 {
		return "min.insync.replicas is not shown"
	}
	return fmt.Sprintf("min.insync.replicas is %d", t.minISR)
}

func (c *cluster) designText(t *topic, in injury) string {
	replicas := c.design(in.partition)
	switch {
	case len(replicas) == 1:
		return "the replication factor is 1"
	case brokers.Subset(replicas, in.on):
		return fmt.Sprintf("all the replicas of %v are on %s", in.ID, phrase.Brokers(replicas))
	}
	return fmt.Sprintf("%v has %d of its %d replicas there, and %s", in.ID, len(brokers.Within(replicas, in.on)), len(replicas), t.minISRText())
}

const raiseFactor = "Raise the replication factor to 3 with a reassignment."

func (c *cluster) designFix(t *topic, in injury) string {
	switch replicas := c.design(in.partition); {
	case len(replicas) == 1:
		return raiseFactor
	case t.minISR >= len(replicas):
		return minISRFix(len(replicas))
	}
	return "Take fewer of these brokers at a time, or move replicas so that they do not fail together."
}

// minISRFix is for a topic that cannot spare a replica.
func minISRFix(factor int) string {
	if factor < 3 {
		return "Raise the replication factor to 3, with min.insync.replicas=2."
	}
	return fmt.Sprintf("Set min.insync.replicas=%d, or add a replica.", factor-1)
}

func (c *cluster) waitFor(g injuries) string {
	awaited := g.brokers(func(in injury) brokerList { return c.awaited(in.partition) })
	var steps []string
	if down := brokers.Within(awaited, c.down); down != nil {
		steps = append(steps, phrase.Brokers(down)+phrase.Pick(len(down), " is", " are")+" back and in sync")
	}
	if behind := brokers.Without(awaited, c.down...); behind != nil {
		steps = append(steps, phrase.Brokers(behind)+phrase.Pick(len(behind), " has", " have")+" caught up")
	}
	return "Wait until " + cmp.Or(strings.Join(steps, ", and "), "the move is over and there is a leader") + "."
}

func alreadyRow(t *topic, state harm, ids []kafka.TopicPartition) verdict.Row {
	text := phrase.Pick(len(ids), " is", " are") + " offline already."
	if state == refusing {
		text = phrase.Pick(len(ids), " refuses", " refuse") + " acks=all already."
	}
	return verdict.Row{
		Topic: t.name, Level: verdict.Warning, Cause: "already-" + state.cause(), Partitions: ids,
		Text: phrase.Few(ids) + text + internalStakes[t.name], Fix: `Ask "isrsim doctor" why.`,
	}
}
