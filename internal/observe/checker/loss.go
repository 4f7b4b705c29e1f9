package checker

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Losses returns every lost record in its story, by partition and then by time.
func (c *Checker) Losses() (losses []outcome.Loss) {
	for _, l := range c.sortedLedgers() {
		if !l.implicit {
			losses = append(losses, l.losses()...)
		}
	}
	return losses
}

func (l *ledger) losses() (losses []outcome.Loss) {
	for _, d := range l.disappearing {
		for _, ids := range l.stories(l.acked.among(d.ids)) {
			losses = append(losses, l.loss(ids, d))
		}
	}
	slices.SortStableFunc(losses, func(a, b outcome.Loss) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Records[0].Offset, b.Records[0].Offset))
	})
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
func (l *ledger) loss(ids set, d disappearance) outcome.Loss {
	records := l.locate(ids)
	loss := outcome.Loss{
		Partition: l.name, Records: published(records), Count: ids.size(), Time: d.time,
		Ack: l.ack(ids), Committed: l.committed.overlaps(ids[0]),
	}
	if !kafka.IsInternalTopic(l.name.Topic) { // whose values nobody can read
		loss.Values = l.sends.values(records)
	}
	if d.election != nil {
		election := *d.election
		loss.Election, loss.FullDisk = &election, l.checker.halts.between(loss.Ack.Broker, loss.Ack.To, election.Time)
	}
	for _, c := range l.copies(span{ids[0].from, ids[0].from + 1}) {
		loss.Holders = append(loss.Holders, c.Broker)
		if e, ok := c.Removed.(*event.Compacted); ok && (d.election == nil || e.Broker == d.election.New.Leader) {
			loss.Compacted = e
		}
		if loss.Destroyed = c.Removed; c.Removed == nil {
			loss.Survivors = append(loss.Survivors, c.Broker)
		}
	}
	slices.Sort(loss.Holders)
	loss.Holders, loss.Survivors = slices.Compact(loss.Holders), slices.Compact(loss.Survivors)
	return loss
}

// ack describes records that were acknowledged alike.
func (l *ledger) ack(ids set) outcome.Ack {
	first := l.receiptsOf(ids[0])[0]
	a := outcome.Ack{Broker: first.broker, Acks: first.acks, Filled: first.filled, ISR: slices.Clone(first.isr()), From: first.from}
	if from, to, ok := l.acks.times(ids); ok {
		a.From, a.To = from, to
		return a
	}
	for _, some := range ids {
		for _, r := range l.receiptsOf(some) {
			a.From, a.To = min(a.From, r.from), max(a.To, r.to)
		}
	}
	return a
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
	return r.broker == other.broker && r.acks == other.acks && r.filled == other.filled && slices.Equal(r.isr(), other.isr())
}
