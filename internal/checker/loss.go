package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/clock"
	"github.com/isrsim/isrsim/kafka"
)

// Loss is acknowledged records that are lost, and share one story.
type Loss struct {
	Partition kafka.TopicPartition
	Records   []Range
	Count     int64
	// Values are those of the records that had one, if it is still known.
	Values [][]byte
	// Time is when the first of them came to count as lost.
	Time time.Duration
	Ack  Ack
	// Committed is whether a leader's HW had passed them.
	Committed bool
	// Holders ever had a copy, and Survivors still do.
	Holders, Survivors []kafka.BrokerID
	// Destroyed is the event that took the last copy, or nil while one survives.
	Destroyed event.Event
	// Election chose a leader that lacked them. It is nil if the leader lost them itself.
	Election *event.PartitionChanged
}

// Ack is how records were acknowledged.
type Ack struct {
	Broker kafka.BrokerID
	Acks   int16 // as on the wire: -1 is all
	// ISR is the one that the metadata store had, or last had under that broker if it was deposed.
	ISR []kafka.BrokerID
	// From and To bound the times at which the producer heard.
	From, To time.Duration
}

// Certain reports whether no copy is left that an election could bring back.
func (l Loss) Certain() bool { return len(l.Survivors) == 0 }

// String tells the story, a sentence to a line.
func (l Loss) String() string {
	them := pick(l.Count, "it", "them")
	lines := []string{
		fmt.Sprintf("%v lost %s: %s%s.", l.Partition, plural(l.Count, "acknowledged record"),
			spellOffsets(l.Records), spellValues(l.Values, l.Count)),
		l.Ack.sentence(them),
	}
	if len(l.Holders) > 0 {
		committed := "no leader committed " + them
		if l.Committed {
			committed = pick(l.Count, "it was", "they were") + " committed"
		}
		lines = append(lines, fmt.Sprintf("%s reached %s, and %s.", pick(l.Count, "It", "They"), spellBrokers(l.Holders), committed))
	}
	return strings.Join(append(lines, l.ending(them)...), "\n  ")
}

// ending returns the sentences that tell how the records were lost, in the order of events.
func (l Loss) ending(them string) (lines []string) {
	if e := l.Election; e != nil {
		kind := ""
		if e.Election != "" {
			kind = string(e.Election) + " "
		}
		lines = append(lines, fmt.Sprintf("At %s broker %v became the leader without %s (%selection: %s).",
			clock.Format(e.Time), e.New.Leader, them, kind, e.Reason))
	}
	switch {
	case l.Destroyed != nil:
		at := l.Destroyed.Stamp().Time
		lines = append(lines, fmt.Sprintf("At %s the last copy went: %v.", clock.Format(at), l.Destroyed))
		if l.Election != nil && at < l.Election.Time {
			slices.Reverse(lines)
		}
	case !l.Certain():
		lines = append(lines, fmt.Sprintf("A copy survives on %s, but not on the leader.", spellBrokers(l.Survivors)))
	}
	return lines
}

func (a Ack) sentence(them string) string {
	acks, when := fmt.Sprint(a.Acks), "at "+clock.Format(a.From)
	if a.Acks < 0 {
		acks = "all"
	}
	if clock.Format(a.From) != clock.Format(a.To) {
		when = fmt.Sprintf("between %s and %s", clock.Format(a.From), clock.Format(a.To))
	}
	return fmt.Sprintf("Broker %v acknowledged %s %s, with acks=%s and ISR %s.", a.Broker, them, when, acks, kafka.FormatBrokers(a.ISR))
}

// spellValues returns the first few values of count records in brackets, or nothing if there are none.
func spellValues(values [][]byte, count int64) string {
	const most, longest = 5, 24
	var parts []string
	for _, value := range values[:min(len(values), most)] {
		part := fmt.Sprintf("%q", value[:min(len(value), longest)])
		if len(value) > longest {
			part += "..."
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return ""
	}
	text := strings.Join(parts, ", ")
	if rest := count - int64(len(parts)); rest > 0 {
		text += fmt.Sprintf(" and %d more", rest)
	}
	return " (" + text + ")"
}

// Losses returns every lost record in its story, by partition and then by time.
func (c *Checker) Losses() (losses []Loss) {
	for _, l := range c.sortedLedgers() {
		first := len(losses)
		for _, d := range l.disappearing {
			for _, ids := range l.stories(l.acked.among(d.ids)) {
				losses = append(losses, l.loss(ids, d))
			}
		}
		slices.SortStableFunc(losses[first:], func(a, b Loss) int {
			return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Records[0].Offset, b.Records[0].Offset))
		})
	}
	return losses
}

// stories divides acknowledged records into groups to which the same things happened.
func (l *ledger) stories(ids set) []set {
	var groups []set
	var kinds []receipt
	for _, a := range ids {
		for _, r := range l.receiptsOf(a) {
			i := slices.IndexFunc(kinds, r.alike)
			if i < 0 {
				i, kinds, groups = len(kinds), append(kinds, r), append(groups, nil)
			}
			groups[i].add(a.clip(r.ids))
		}
	}
	divide := func(by set) {
		for i := range len(groups) {
			group := groups[i]
			if in := group.and(by); len(in) > 0 && in.size() < group.size() {
				groups = append(groups, group.minus(by))
				groups[i] = in
			}
		}
	}
	divide(l.committed.among(ids))
	for _, m := range l.mirrors {
		divide(m.held.among(ids))
	}
	for _, g := range l.graves {
		divide(g.ids)
	}
	return groups
}

// loss tells the story of one of the groups that stories returns.
func (l *ledger) loss(ids set, d disappearance) Loss {
	loss := Loss{
		Partition: l.name, Records: l.locate(ids), Count: ids.size(), Time: d.time,
		Ack: l.ack(ids), Committed: l.committed.overlaps(ids[0]),
	}
	loss.Values = l.sends.values(loss.Records)
	if d.election != nil {
		election := *d.election
		loss.Election = &election
	}
	for _, c := range l.copies(span{ids[0].from, ids[0].from + 1}) {
		loss.Holders = append(loss.Holders, c.Broker)
		if loss.Destroyed = c.Removed; c.Removed == nil {
			loss.Survivors = append(loss.Survivors, c.Broker)
		}
	}
	slices.Sort(loss.Holders)
	loss.Holders, loss.Survivors = slices.Compact(loss.Holders), slices.Compact(loss.Survivors)
	return loss
}

// ack describes records that were acknowledged alike.
func (l *ledger) ack(ids set) Ack {
	first := l.receiptsOf(ids[0])[0]
	ack := Ack{Broker: first.broker, Acks: first.acks, ISR: slices.Clone(first.isr()), From: first.from}
	if from, to, ok := l.acks.times(ids); ok {
		ack.From, ack.To = from, to
		return ack
	}
	for _, a := range ids {
		for _, r := range l.receiptsOf(a) {
			ack.From, ack.To = min(ack.From, r.from), max(ack.To, r.to)
		}
	}
	return ack
}

func (l *ledger) receiptsOf(ids span) []receipt {
	receipts := l.receipts.covering(ids)
	from := receiptAfter(receipts, ids.from)
	to := from
	for to < len(receipts) && receipts[to].ids.from < ids.to {
		to++
	}
	return receipts[from:to]
}

func (r receipt) isr() []kafka.BrokerID {
	if r.state == nil {
		return nil
	}
	return r.state.ISR
}

func (r receipt) alike(other receipt) bool {
	return r.broker == other.broker && r.acks == other.acks && slices.Equal(r.isr(), other.isr())
}
