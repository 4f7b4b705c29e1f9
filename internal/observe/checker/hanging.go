package checker

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// custody is where a coordinator is going to write markers for a producer. A transaction that is open anywhere else hangs.
type custody struct {
	covered []kafka.TopicPartition // in order
	// news is the last that a coordinator said of the producer.
	news step
	// watched has the ledgers in whose leader's log the producer was last seen to have a transaction open.
	watched []*ledger
}

// coordinates reports whether a broker is the coordinator that the metadata store means. Any other may be out of date.
func (c *Checker) coordinates(broker kafka.BrokerID, log kafka.TopicPartition) bool {
	p := c.partition(log)
	return p != nil && p.serving && p.state.Leader == broker
}

func (c *Checker) txnStateChanged(e *event.TxnStateChanged) {
	p := c.producer(e.ProducerID, e.ID)
	if t := p.latest; t != nil && (e.State == kafka.TxnPrepareCommit || e.State == kafka.TxnPrepareAbort) && (t.told == nil || t.decisions == nil) {
		if t.decisions = append(t.decisions, new(*e)); e.Cause != event.ProducerAsked && t.askedCommit == 0 {
			t.void(e.Time)
		}
	}
	c.takeCustody(e.Time, e.Broker, e.Log, e.Transaction, "recorded it as")
}

func (c *Checker) txnCoordinatorLoaded(e *event.TxnCoordinatorLoaded) {
	loaded := map[string]bool{}
	for _, t := range e.Transactions {
		loaded[t.ID] = true
		c.takeCustody(e.Time, e.Broker, e.Log, t, "loaded it as")
	}
	if !c.coordinates(e.Broker, e.Log) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(c.txns.byName)) {
		if o := c.txns.byName[name]; o.log == e.Log && o.producer != nil && !loaded[name] {
			o.producer.release(e.Time, fmt.Sprintf("broker %v became the coordinator, and found nothing of %s in %v", e.Broker, name, e.Log))
		}
	}
}

func (c *Checker) takeCustody(now time.Duration, broker kafka.BrokerID, log kafka.TopicPartition, t event.Transaction, did string) {
	p, o := c.producer(t.ProducerID, t.ID), c.owner(t.ID)
	var covered []kafka.TopicPartition
	if t.State == kafka.TxnOngoing || t.State == kafka.TxnPrepareCommit || t.State == kafka.TxnPrepareAbort {
		covered = t.Partitions
	}
	if !c.coordinates(broker, log) {
		p.covered = byName(slices.Concat(p.covered, covered))
		return
	}
	if o.producer != nil && o.producer != p {
		o.producer.release(now, fmt.Sprintf("broker %v gave %s another producer id", broker, t.ID))
	}
	o.producer, o.log = p, log
	p.covered, p.news = byName(covered), step{now, "its coordinator, broker " + broker.String() + ", " + did + " " + string(t.State)}
	p.checkHanging(now)
}

// byName sorts a copy, if it must: the list may be an event's.
func byName(partitions []kafka.TopicPartition) []kafka.TopicPartition {
	if slices.IsSortedFunc(partitions, kafka.TopicPartition.Compare) {
		return partitions
	}
	return slices.SortedFunc(slices.Values(partitions), kafka.TopicPartition.Compare)
}

// markersAbandoned passes over a coordinator that gives up because a newer one, or a newer epoch, has taken over.
func (c *Checker) markersAbandoned(e *event.MarkersAbandoned) {
	o := c.owner(e.ID)
	if o.producer != nil && c.coordinates(e.Broker, o.log) && e.Err != kafka.ErrTransactionCoordinatorFenced && e.Err != kafka.ErrInvalidProducerEpoch {
		p := o.producer
		p.covered = slices.DeleteFunc(slices.Clone(p.covered), func(tp kafka.TopicPartition) bool { return tp == e.Partition })
		p.news = step{e.Time, fmt.Sprintf("its coordinator, broker %v, gave up the marker for %v after %v", e.Broker, e.Partition, e.Err)}
		p.checkHanging(e.Time)
	}
}

func (p *producer) release(now time.Duration, why string) {
	p.covered, p.news = nil, step{now, why}
	p.checkHanging(now)
}

func (p *producer) checkHanging(now time.Duration) {
	p.watched = slices.DeleteFunc(p.watched, func(l *ledger) bool {
		o := l.leader.opening(p)
		if o != nil {
			l.checkHanging(now, l.leader, o)
		}
		return o == nil // a new leader's view watches it again
	})
}

// opening returns nil if the log has no transaction of the producer open.
func (m *mirror) opening(p *producer) *opening {
	if m != nil && m.view != nil {
		if at := m.view.find(p); at >= 0 {
			return m.view.open[at]
		}
	}
	return nil
}

// watch checks a transaction that is open in a log, now and whenever its custody changes.
func (l *ledger) watch(now time.Duration, m *mirror, o *opening) {
	if p := o.producer; !slices.Contains(p.watched, l) {
		p.watched = append(p.watched, l)
	}
	l.checkHanging(now, m, o)
}

func (l *ledger) checkHanging(now time.Duration, m *mirror, o *opening) {
	p := o.producer
	_, covered := slices.BinarySearchFunc(p.covered, l.name, kafka.TopicPartition.Compare)
	if m != l.leader || !l.serving || o.hang != nil || covered || l.hasMarkerAhead(m, p) {
		return
	}
	l.txns.eachWrite(o.ids, func(w *write, ids set) {
		if o.hang != nil {
			return
		}
		o.hang = w.raise(now, outcome.TransactionHangs, ids, "no coordinator is going to end it at %s")
		o.hang.undone = func() bool {
			still := l.lastLeader.opening(p)
			return l.lastLeader.view != nil && (still == nil || len(ids.and(still.ids)) == 0)
		}
		if o.hang.notes == nil {
			if p.news.text != "" {
				o.hang.notes = append(o.hang.notes, p.news)
			}
			o.hang.notes = append(o.hang.notes, step{now, fmt.Sprintf(
				"%s still open in the log of leader %v. Until a marker comes, no read_committed consumer of %v gets past offset %d",
				phrase.Pick(ids.size(), "its record was", "its records were"), m.broker, l.name, l.locate(ids)[0].Offset)})
		}
	})
}

// hasMarkerAhead reports whether a log has a marker of the producer that its HW has yet to pass.
func (l *ledger) hasMarkerAhead(m *mirror, p *producer) bool {
	for r := range m.within(span{m.view.upTo, m.end}) {
		if slices.ContainsFunc(l.txns.among(r.ids()), func(e entry) bool { return e.write == nil && e.producer == p }) {
			return true
		}
	}
	return false
}
