package checker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// ledger is what happened to one partition's records. Its sets hold record ids.
type ledger struct {
	*partition
	checker  *Checker
	implicit bool // its topic was created on first use
	damaged  bool // it is in checker.damagedLedgers
	hasLost  bool // it is in checker.losing
	// eventsBefore is how many the checker had seen before the one that opened it, or 0 if it has been shelved.
	eventsBefore int64

	mirrors    []*mirror // by broker
	leader     *mirror   // the one that the metadata store names, or nil
	lastLeader *mirror   // the same, but it stays while the partition is offline

	answers    outcome.Totals // Sent, Acked and Failed
	awaited    pagedSet       // sent, with an answer to come
	idempotent set
	filler     set      // they were there before, and no producer sent them
	acked      pagedSet // with the filler that is committed
	failed     set
	committed  pagedSet // some leader's HW has passed them
	read       set
	retired    set // retention has removed them from some replica, so none owes them
	lost       set // acknowledged or committed, not retired, and missing now

	receipts     pages[receipt]
	sends, acks  recent
	graves       []grave
	disappearing []disappearance
	consumers    []*consumer
	named        map[string]*consumer // the same, by group
	latest       listing
	cleaned      *compaction // nil until a record is compacted or deleted on request
	txns         *book       // nil until it has a transaction, or a job's output

	conduct  conduct
	findings []*finding // since the last election
	// told is the records that a violation has named, so that none is named twice.
	told struct{ acked, committed, read, flawed set }
}

// receipt is consecutive records that were acknowledged alike.
type receipt struct {
	ids      span
	broker   kafka.BrokerID
	acks     ack.Level
	filled   bool
	state    *kafka.PartitionState // the last with that broker as the leader
	from, to time.Duration
}

func (l *ledger) mirror(broker kafka.BrokerID) *mirror {
	for _, m := range l.mirrors {
		if m.broker == broker {
			return m
		}
	}
	return l.addMirror(broker)
}

func (l *ledger) addMirror(broker kafka.BrokerID) *mirror {
	m := &mirror{broker: broker}
	for _, other := range l.mirrors {
		p := &pair{a: other, b: m}
		m.pairs, other.pairs = append(m.pairs, p), append(other.pairs, p)
	}
	l.mirrors = append(l.mirrors, m)
	slices.SortFunc(l.mirrors, func(a, b *mirror) int { return cmp.Compare(a.broker, b.broker) })
	return m
}

// seat gives each mirror its place in the partition's state.
func (l *ledger) seat() {
	for _, m := range l.mirrors {
		m.inISR = false
	}
	for _, id := range l.state.ISR {
		if id != kafka.NoBroker {
			l.mirror(id).inISR = true
		}
	}
	l.leader = nil
	if l.state.Leader != kafka.NoBroker {
		l.leader = l.mirror(l.state.Leader)
		l.lastLeader = l.leader
	}
}

func (l *ledger) send(e *event.Sent) {
	ids := idsOf(e.First, e.Count)
	l.answers.Sent += ids.size()
	if e.Acks != ack.None {
		l.awaited.add(ids)
	}
	if e.Idempotent {
		l.idempotent.add(ids)
	}
	l.sends.add(moment{ids, e.Time, e.Payload}, l.lost)
}

func (l *ledger) acknowledge(e *event.Acked) {
	ids := idsOf(e.First, e.Count)
	if !l.awaited.contains(ids) {
		return // it went to a deleted topic of this name
	}
	l.awaited.remove(ids)
	l.acked.add(ids)
	l.answers.Acked += ids.size()
	l.acks.add(moment{ids: ids, time: e.Time}, l.lost)
	l.file(receipt{ids, e.Broker, e.Acks, false, l.under(e.Broker), e.Time, e.Time})
	if l.leader == nil || !l.leader.held.contains(ids) {
		l.review(e.Time, set{ids})
	}
}

// receiptAfter returns the index of the first receipt that ends after an id.
func receiptAfter(receipts []receipt, id int64) int {
	if n := len(receipts); n == 0 || receipts[n-1].ids.to <= id {
		return n
	}
	i, _ := slices.BinarySearchFunc(receipts, id+1, func(r receipt, end int64) int { return cmp.Compare(r.ids.to, end) })
	return i
}

func (l *ledger) file(r receipt) {
	receipts := l.receipts.open(r.ids.from)
	i := receiptAfter(*receipts, r.ids.from)
	if i > 0 {
		if last := &(*receipts)[i-1]; last.ids.to == r.ids.from && last.broker == r.broker && last.acks == r.acks && last.state == r.state {
			last.ids.to, last.to = r.ids.to, r.to
			return
		}
	}
	*receipts = slices.Insert(*receipts, i, r)
}

func (l *ledger) fail(e *event.Failed) {
	if ids := idsOf(e.First, e.Count); l.awaited.contains(ids) {
		l.awaited.remove(ids)
		l.failed.add(ids)
		l.answers.Failed += ids.size()
	}
}

func (l *ledger) appended(m *mirror, e *event.Appended) {
	r := Range{e.Offset, e.First, int64(e.Count)}
	if e.Offset != m.end && !l.passesHole(m, e) {
		l.raise(e.Time, outcome.OffsetsOutOfOrder, []Range{r},
			fmt.Sprintf("broker %v appends ", m.broker), fmt.Sprintf(" of %v, but not at the end of its log", l.name))
		if e.Offset < m.end {
			runs, ids := m.truncate(e.Offset)
			l.destroy(m, e, runs, ids)
		}
	}
	if e.Filled && e.Leader {
		l.filler.add(r.ids())
	}
	if m.append(r); m.counts[duplicate]+m.counts[reordered] > 0 {
		l.markDamaged()
	}
	if len(l.lost) > 0 && l.lost.overlaps(r.ids()) {
		l.review(e.Time, set{r.ids()})
	}
	// Before Kafka 2.4 a truncation can leave the HW beyond the end of the log.
	if e.Offset < m.hw {
		if e.Leader {
			l.commit(e.Time, m)
		}
		l.compare(e.Time, m)
	}
}

func (l *ledger) highWatermarkMoved(m *mirror, e *event.HighWatermarkMoved) {
	m.hw = e.To
	if e.Leader {
		if e.To < e.From {
			l.raise(e.Time, outcome.OffsetsOutOfOrder, nil,
				fmt.Sprintf("leader %v lowers the HW of %v from %d to %d", m.broker, l.name, e.From, e.To), "")
		}
		l.commit(e.Time, m)
	}
	l.compare(e.Time, m)
}

// commit enters what is below the HW of a broker that believes it leads. A deposed
// one counts too: it answers producers and consumers by that HW.
func (l *ledger) commit(now time.Duration, m *mirror) {
	offsets := span{m.enteredTo, min(m.hw, m.end)}
	m.enteredTo = max(m.enteredTo, offsets.to)
	for r := range m.within(offsets) {
		ids := r.ids()
		if l.committed.add(ids); len(l.filler) > 0 {
			l.oweFiller(now, m, ids)
		}
		if m != l.leader {
			l.review(now, set{ids})
		}
		for _, member := range l.mirrors {
			if member.inISR && member != m && !member.held.contains(ids) {
				l.checkMember(now, member, set{ids})
			}
		}
		if r.flaw != sound {
			l.checkIdempotence(now, r)
			l.judgeWrite(now, r)
		}
	}
	if l.txns != nil {
		l.readMarkers(now, m)
	}
}

// checkMember warns if a running follower in the ISR lacks any of some committed
// records. What the leader lacks too is a loss, and is reported as that.
func (l *ledger) checkMember(now time.Duration, m *mirror, committed set) {
	if !m.inISR || m == l.leader || l.checker.unfit(event.Replica{Partition: l.name, Broker: m.broker}) {
		return
	}
	lacks := l.txns.owed(l.cleaned.unreleased(m.held.lacks(committed))).minus(l.retired).minus(l.lost)
	if fresh := untold(&m.toldLacking, lacks); len(fresh) > 0 {
		l.raise(now, outcome.ISRLacksCommitted, l.locate(fresh),
			fmt.Sprintf("broker %v is in the ISR of %v without committed ", m.broker, l.name), "")
	}
}

func (l *ledger) checkIdempotence(now time.Duration, r run) {
	what := "a second copy of what an idempotent producer sent"
	if r.flaw == reordered {
		what = "an idempotent producer's records out of order"
	}
	for _, ids := range untold(&l.told.flawed, set{r.ids()}.and(l.idempotent)) {
		l.raise(now, outcome.IdempotenceBroken, []Range{r.with(ids)},
			fmt.Sprintf("%v commits %s, at ", l.name, what), "")
	}
}

func (l *ledger) truncated(m *mirror, e *event.Truncated) {
	if e.Cause == event.PowerLoss || e.Cause == event.FailedRecovery {
		l.wentDown(m)
		m.hw = min(m.hw, e.To)
	}
	runs, ids := m.truncate(e.To)
	l.destroy(m, e, runs, ids)
}

func (l *ledger) discarded(m *mirror, e *event.LogDiscarded) {
	// A process that makes a log anew before it registers has served nobody with it, as if it had started on a blank disk.
	if e.Cause == event.DiskLost || e.Cause == event.Recreated && l.checker.unregistered[m.broker] {
		l.wentDown(m)
	}
	runs, ids := m.discard(e.Restart)
	l.destroy(m, e, runs, ids)
}

func (l *ledger) wentDown(m *mirror) {
	l.checker.damage(m.broker, l.name)
	if m == l.leader {
		l.serving = false
	}
}
