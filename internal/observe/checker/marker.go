package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/outcome"
)

// book is the part of a ledger that only a partition with transactions, or with a job's output, has.
type book struct {
	entries bySource[entry]
	writes  map[*producer]*write // the last of each
	// committed and aborted have the records that such a marker has followed, below some leader's HW.
	committed, aborted set
	// void is what no log owes: markers, and the records of transactions that are aborted.
	void set
	outputs
}

// entry is consecutive records of one transaction, or one marker.
type entry struct {
	ids      span
	producer *producer
	write    *write // nil for a marker
	commit   bool   // of a marker
}

// view is what a leader's log says of transactions, below an offset.
type view struct {
	upTo int64
	open []*opening // in the order of their first records
}

// opening is a producer's records that no marker has followed.
type opening struct {
	producer *producer
	ids      set
	hang     *anomaly // once it is known to hang
}

func (l *ledger) book() *book {
	if l.txns == nil {
		l.txns = &book{}
	}
	return l.txns
}

func (b *book) file(e entry) {
	switch before := b.among(span{e.ids.from - 1, e.ids.from}); {
	case len(b.among(e.ids)) > 0:
	case len(before) > 0 && e.write != nil && before[0].write == e.write:
		before[0].ids.to = e.ids.to
	default:
		b.entries.insert(e)
	}
}

func (e entry) records() span { return e.ids }

func (b *book) among(ids span) []entry { return b.entries.among(ids) }

func (b *book) isMarker(id span) bool {
	entries := b.among(id)
	return len(entries) > 0 && entries[0].write == nil
}

// eachWrite visits the transactional ones of some records, by the write that they belong to.
func (b *book) eachWrite(ids set, visit func(*write, set)) {
	var writes []*write
	for _, a := range ids {
		for _, e := range b.among(a) {
			if e.write != nil && !slices.Contains(writes, e.write) {
				writes = append(writes, e.write)
			}
		}
	}
	for _, w := range writes {
		visit(w, w.ids.and(ids))
	}
}

func (l *ledger) txnAppended(m *mirror, e *event.TxnAppended) {
	b, ids := l.book(), idsOf(e.First, e.Count)
	switch known := b.among(ids); {
	case e.Marker:
		b.file(entry{ids: ids, producer: l.checker.producer(e.ProducerID, ""), commit: e.Commit})
		b.void.add(ids)
	case len(known) == 0 && l.retired.contains(ids): // a copy from a leader that has forgotten its log start
	case len(known) == 0: // a group's coordinator writes offsets for the producer
		t := b.unmarked(m, l.checker.producer(e.ProducerID, ""))
		if t == nil || t.epoch != e.ProducerEpoch {
			t = l.checker.transaction(event.TxnProducer{ProducerID: e.ProducerID, ProducerEpoch: e.ProducerEpoch})
		}
		t.add(l, ids, e.Time)
	default:
		if w := known[0].write; w != nil && w.late == nil && w.txn.over() {
			w.late = new(*e)
		}
	}
	if m.view != nil && m.view.upTo > e.Offset { // the HW was beyond the end of the log
		m.view = nil
		l.readMarkers(e.Time, m)
	}
}

// unmarked returns the transaction of a producer's last records in a log, or nil if a marker follows them.
// Offsets that arrive before that marker are a late copy of its own, even if its producer has gone on to the next.
func (b *book) unmarked(m *mirror, p *producer) *transaction {
	if b.writes[p] == nil {
		return nil
	}
	for _, r := range slices.Backward(m.runs) {
		for _, e := range slices.Backward(b.among(r.ids())) {
			if e.producer == p && e.write != nil {
				return e.write.txn
			} else if e.producer == p {
				return nil
			}
		}
	}
	return nil
}

// readMarkers follows the log of a broker that believes it leads, up to its HW.
func (l *ledger) readMarkers(now time.Duration, m *mirror) {
	if m.view == nil {
		m.view = &view{}
	}
	offsets := span{max(m.view.upTo, m.backTo), min(m.hw, m.end)}
	m.view.upTo = max(m.view.upTo, offsets.to)
	for r := range m.within(offsets) {
		plain := set{r.ids()}
		for _, e := range l.txns.among(r.ids()) {
			ids := e.ids.clip(r.ids())
			if plain.remove(ids); e.write != nil {
				m.view.opening(e.producer).ids.add(ids)
			} else {
				l.decide(now, m.view.close(e.producer), verdict{commit: e.commit, marker: r.with(ids).Offset, time: now})
			}
		}
		for _, ids := range plain {
			l.plainOutput(now, r.with(ids), r.flaw == duplicate)
		}
	}
	for _, o := range m.view.open {
		l.watch(now, m, o)
	}
}

func (v *view) find(p *producer) int {
	return slices.IndexFunc(v.open, func(o *opening) bool { return o.producer == p })
}

func (v *view) opening(p *producer) *opening {
	at := v.find(p)
	if at < 0 {
		at, v.open = len(v.open), append(v.open, &opening{producer: p})
	}
	return v.open[at]
}

// close returns the records that a producer's marker ends.
func (v *view) close(p *producer) (ids set) {
	if at := v.find(p); at >= 0 {
		ids = v.open[at].ids
		v.open = slices.Delete(v.open, at, at+1)
	}
	return ids
}

// decide enters a marker's verdict. Every leader comes by the same marker, and only the first is news.
func (l *ledger) decide(now time.Duration, ids set, v verdict) {
	b := l.txns
	known := &b.aborted
	if v.commit {
		known = &b.committed
	}
	if ids = untold(known, ids.minus(l.retired)); len(ids) == 0 {
		return
	}
	b.eachWrite(ids, func(w *write, ids set) {
		v.ids = ids
		w.verdicts = append(w.verdicts, v)
		w.judge(now)
	})
	if !v.commit {
		l.excuse(now, ids.minus(b.committed))
	}
	l.outputDecided(now, ids, v.commit)
}

func (l *ledger) excuse(now time.Duration, ids set) {
	for _, c := range l.consumers {
		c.judgeAbort(now, ids)
	}
	if l.txns.void.addAll(ids); len(l.lost) > 0 {
		l.review(now, ids)
	}
}

// owed returns those of some records that are neither markers nor aborted.
func (b *book) owed(ids set) set {
	if b == nil {
		return ids
	}
	return ids.minus(b.void)
}

// checkIsolation judges what a read_committed consumer is given.
func (l *ledger) checkIsolation(e *event.Read) {
	b := l.txns
	b.eachWrite(set{idsOf(e.First, e.Count)}, func(w *write, ids set) {
		if w.txn.meantCommit() {
			ids = ids.minus(b.committed)
		}
		if ids = ids.minus(l.retired); len(ids) == 0 {
			return
		}
		a := w.raise(e.Time, outcome.AbortedRead, ids, "a read_committed consumer is given %s, which its producer has not committed")
		if who := phrase.Consumer(e.Consumer, e.Member); len(a.notes) == 0 {
			if e.Consumer == "" {
				who = "a consumer"
			}
			a.notes = append(a.notes, step{e.Time, fmt.Sprintf("%s read %v of %v from broker %v, with read_committed", who, published(l.locate(ids)), l.name, e.Broker)})
		}
	})
}

// forget drops what is known of retired records.
func (b *book) forget(retired set) {
	b.entries.forget(retired)
	b.committed, b.aborted, b.void = b.committed.minus(retired), b.aborted.minus(retired), b.void.minus(retired)
	b.derivations.forget(retired)
}
