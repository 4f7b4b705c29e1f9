package checker

import (
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// transactions is what the checker knows of transactional producers. It holds three accounts against each other:
// what each producer sent, asked and was told (this file), what the markers in the logs made of that
// (marker.go), and what the coordinators say that they are going to end (hanging.go).
type transactions struct {
	producers map[int64]*producer
	byName    map[string]*owner
	anomalies []*anomaly // in the order found
	jobs      map[string]*job
}

// owner is a transactional id.
type owner struct {
	counts   outcome.Transactions
	begun    int
	producer *producer // the one that its coordinator has, or nil
	log      kafka.TopicPartition
}

// producer is a producer id, in all its epochs.
type producer struct {
	id    int64
	owner *owner
	// open has, by epoch, the transaction of each instance that has not been told of its end. latest began last.
	open   map[int16]*transaction
	latest *transaction
	custody
}

// transaction is what one instance of a producer sent between one end and the next.
type transaction struct {
	producer *producer
	epoch    int16
	number   int // among those of its transactional id, from 1
	writes   []*write

	// askedCommit and askedAbort are when its producer first did, or 0. told is the answer, if that was a success.
	askedCommit, askedAbort time.Duration
	told                    *event.TxnEnded
	// decisions are its coordinator's, while it was the latest.
	decisions []*event.TxnStateChanged
	anomalies []*anomaly
}

// write is a transaction's records in one partition.
type write struct {
	txn    *transaction
	ledger *ledger
	ids    set
	sentAt time.Duration // the first
	// verdicts are what markers made of them.
	verdicts []verdict
	// late is the first of its appends that came after its transaction had been decided, or nil.
	late *event.TxnAppended
}

type verdict struct {
	commit bool
	ids    set
	marker int64 // its offset
	time   time.Duration
}

func (c *Checker) observeTransaction(e event.Event) {
	switch e := e.(type) {
	case *event.TxnSent:
		if l := c.open(e.Partition); l != nil {
			c.transaction(e.TxnProducer).add(l, idsOf(e.First, e.Count), e.Time)
		}
	case *event.TxnEnding:
		if t := c.transaction(e.TxnProducer); e.Commit && t.askedCommit == 0 {
			t.askedCommit = e.Time
		} else if !e.Commit && t.askedAbort == 0 {
			t.askedAbort = e.Time
		}
	case *event.TxnEnded:
		if e.Err == kafka.NoError {
			c.transaction(e.TxnProducer).end(e)
		}
	case *event.TxnAppended:
		if l, m := c.replica(e.Replica); l != nil {
			l.txnAppended(m, e)
		}
	case *event.TxnStateChanged:
		c.txnStateChanged(e)
	case *event.TxnCoordinatorLoaded:
		c.txnCoordinatorLoaded(e)
	case *event.MarkersAbandoned:
		c.markersAbandoned(e)
	case *event.Derived:
		c.derived(e)
	case *event.CommitAnswered:
		c.jobCommitted(e)
	}
}

func (c *Checker) owner(name string) *owner {
	if c.txns.byName[name] == nil {
		put(&c.txns.byName, name, &owner{counts: outcome.Transactions{TransactionalID: name}})
	}
	return c.txns.byName[name]
}

// producer returns the one with an id. name is its transactional id, if the event has that.
func (c *Checker) producer(id int64, name string) *producer {
	p := c.txns.producers[id]
	if p == nil {
		p = &producer{id: id, owner: &owner{}}
		put(&c.txns.producers, id, p)
	}
	if name != "" && p.owner.counts.TransactionalID == "" {
		p.owner = c.owner(name)
	}
	return p
}

// transaction returns the one that an instance has open, which may be a new one.
func (c *Checker) transaction(of event.TxnProducer) *transaction {
	p := c.producer(of.ProducerID, of.TransactionalID)
	if p.open[of.ProducerEpoch] == nil {
		p.owner.begun++
		p.latest = &transaction{producer: p, epoch: of.ProducerEpoch, number: p.owner.begun}
		put(&p.open, of.ProducerEpoch, p.latest)
	}
	return p.open[of.ProducerEpoch]
}

func (t *transaction) add(l *ledger, ids span, now time.Duration) {
	b := l.book()
	w := b.writes[t.producer]
	if w == nil || w.txn != t {
		at := slices.IndexFunc(t.writes, func(w *write) bool { return w.ledger == l })
		if at < 0 {
			at, t.writes = len(t.writes), append(t.writes, &write{txn: t, ledger: l, sentAt: now})
		}
		w = t.writes[at]
		put(&b.writes, t.producer, w)
	}
	w.ids.add(ids)
	b.file(entry{ids: ids, producer: t.producer, write: w})
}

func (t *transaction) end(e *event.TxnEnded) {
	p := t.producer
	delete(p.open, e.ProducerEpoch)
	switch t.told = new(*e); {
	case t.writes == nil: // or a real client that has missed the answer asks again
		if p.owner.begun == t.number {
			p.owner.begun--
		}
	case e.Commit:
		p.owner.counts.Committed++
		for _, w := range t.writes {
			w.checkLost(e.Time, w.ledger.condemned(w.ids))
		}
	default:
		p.owner.counts.Aborted++
		t.void(e.Time)
	}
	for _, w := range t.writes {
		w.judge(e.Time)
	}
}

// void excuses the logs from keeping an aborted transaction's records, even if they lost them before any marker came.
func (t *transaction) void(now time.Duration) {
	for _, w := range t.writes {
		w.ledger.excuse(now, w.ids.minus(w.ledger.txns.committed))
	}
}

// over reports whether the transaction has been decided, other than by a request that was meant for another.
func (t *transaction) over() bool {
	return slices.ContainsFunc(t.decisions, func(d *event.TxnStateChanged) bool {
		return d.Cause != event.ProducerAsked || t.askedCommit+t.askedAbort > 0
	})
}

// meantCommit reports whether the producer may take the transaction to be committed.
func (t *transaction) meantCommit() bool {
	return t.askedCommit > 0 && (t.told == nil || t.told.Commit)
}

func (w *write) fated(commit bool) (ids set) {
	for _, v := range w.verdicts {
		if v.commit == commit {
			ids.addAll(v.ids)
		}
	}
	return ids
}

// judge holds what markers have made of a write against what its producer meant, and against the other writes of its transaction.
func (w *write) judge(now time.Duration) {
	t, l := w.txn, w.ledger
	committed, aborted := w.fated(true), l.acked.among(w.fated(false))
	has := func(commit bool) bool {
		return slices.ContainsFunc(t.writes, func(w *write) bool {
			return slices.ContainsFunc(w.verdicts, func(v verdict) bool { return v.commit == commit && (commit || w.ledger.acked.among(v.ids) != nil) })
		})
	}
	switch {
	case len(committed) > 0 && !t.meantCommit():
		w.raise(now, outcome.TransactionTorn, committed, "a marker commits %s, which its producer has not asked to commit")
	case len(committed) > 0 && has(false):
		w.raise(now, outcome.TransactionTorn, committed, "a marker commits %s, while other records of it are aborted")
	case len(aborted) > 0 && has(true):
		w.raise(now, outcome.TransactionTorn, aborted, "a marker aborts %s, while other records of it are committed")
	}
	if len(aborted) > 0 && t.told != nil && t.told.Commit {
		w.raise(now, outcome.TransactionLost, aborted, "its producer was told that it had committed, but a marker aborts %s")
	}
}

// checkLost follows the loss of some of a write's records.
func (w *write) checkLost(now time.Duration, lost set) {
	if told := w.txn.told; told != nil && told.Commit {
		if lost = w.ledger.acked.among(lost); len(lost) > 0 {
			a := w.raise(now, outcome.TransactionLost, lost, "its producer was told that it had committed, but the cluster loses %s")
			a.undone = func() bool {
				return !slices.ContainsFunc(w.txn.writes, func(w *write) bool { return len(w.ids.and(w.ledger.lost)) > 0 })
			}
		}
	}
}

// Transactions returns the counts of every transactional id, in order.
func (c *Checker) Transactions() (all []outcome.Transactions) {
	for _, name := range slices.Sorted(maps.Keys(c.txns.byName)) {
		all = append(all, c.txns.byName[name].counts)
	}
	return all
}

// TransactionCounts returns those of one transactional id.
func (c *Checker) TransactionCounts(name string) outcome.Transactions {
	if o := c.txns.byName[name]; o != nil {
		return o.counts
	}
	return outcome.Transactions{TransactionalID: name}
}

// TransactionalIDs returns the names of [Checker.Transactions], in no order.
func (c *Checker) TransactionalIDs() []string { return slices.Collect(maps.Keys(c.txns.byName)) }
