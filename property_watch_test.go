package isrsim_test

import (
	"fmt"
	"sync"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/observe/checker"
	"github.com/isrsim/isrsim/kafka"
)

// eventWatch holds an event stream to the properties of every version, in the plainest way.
type eventWatch struct {
	sync.Mutex
	problems []string
	mirror   *checker.Checker
	// unanswered is the batches that have been sent, and neither acknowledged nor given up. A coordinator
	// answers its own writes, so one that was on its way when a broker ended need never be answered, and is false.
	unanswered map[event.Batch]bool
	// leading is each replica's last term as leader in its broker's present process.
	leading map[event.Replica]leaderTerm
	// highest is the highest HW that each replica has had as leader.
	highest map[event.Replica]int64
	// followed is the replicas that have been followers, if consumers may read from those.
	followed map[event.Replica]bool
}

type leaderTerm struct {
	epoch int32
	hw    int64
}

func newEventWatch() *eventWatch {
	return &eventWatch{
		mirror: checker.New(), unanswered: map[event.Batch]bool{},
		leading: map[event.Replica]leaderTerm{}, highest: map[event.Replica]int64{},
	}
}

func (w *eventWatch) observe(e event.Event) {
	w.Lock()
	defer w.Unlock()
	w.mirror.Observe(e)
	expect := func(holds bool, property string) {
		if !holds {
			w.problems = append(w.problems, fmt.Sprintf("%s, but at %v %v", property, e.Stamp().Time, e))
		}
	}
	answer := func(b event.Batch) {
		_, open := w.unanswered[b]
		expect(open, "a produce is answered once")
		delete(w.unanswered, b)
	}
	lead := func(r event.Replica, term leaderTerm) {
		last := w.leading[r]
		expect(term.epoch != last.epoch || term.hw >= last.hw, "a leader's HW never falls within an epoch")
		w.leading[r], w.highest[r] = term, max(w.highest[r], term.hw)
	}
	fault, _ := e.(*event.Fault)
	if _, exited := e.(*event.BrokerExited); exited || fault != nil && (fault.Kind == event.Crash || fault.Kind == event.PowerOff) {
		for b := range w.unanswered {
			w.unanswered[b] = b.Partition.Topic != kafka.OffsetsTopic
		}
	}
	switch e := e.(type) {
	case *event.Sent:
		w.unanswered[e.Batch] = e.Partition.Topic != kafka.OffsetsTopic || e.Acks != ack.None // nobody waits for an old coordinator's tombstones
	case *event.Acked:
		answer(e.Batch)
	case *event.Failed:
		answer(e.Batch)
	case *event.HighWatermarkMoved:
		if e.Leader {
			lead(e.Replica, leaderTerm{e.Epoch, e.To})
		}
	case *event.RoleChanged:
		if e.Leader == e.Broker {
			lead(e.Replica, leaderTerm{e.Epoch, e.HW})
		} else if w.followed != nil {
			w.followed[e.Replica] = true
		}
	case *event.Fault:
		for r := range w.leading {
			if e.Kind == event.Start && r.Broker == e.Broker {
				delete(w.leading, r) // its HW starts again from the checkpoint
			}
		}
	case *event.Read:
		source := event.Replica{Partition: e.Partition, Broker: e.Broker}
		committed := w.highest[source]
		for leader, hw := range w.highest {
			if w.followed[source] && leader.Partition == e.Partition { // a follower has its HW from a leader
				committed = max(committed, hw)
			}
		}
		expect(e.Offset+int64(e.Count) <= min(e.HW, committed), "nothing at or above the HW is read")
	}
}

// log returns the ids that the checker believes a replica to hold, by offset.
func (w *eventWatch) log(r event.Replica) map[int64]kafka.RecordID {
	w.Lock()
	defer w.Unlock()
	ids := map[int64]kafka.RecordID{}
	for _, r := range w.mirror.Log(r) {
		for i := range r.Count {
			ids[r.Offset+i] = r.First + kafka.RecordID(i)
		}
	}
	return ids
}

func (w *eventWatch) status() (problems []string, unanswered int) {
	w.Lock()
	defer w.Unlock()
	for _, due := range w.unanswered {
		if due {
			unanswered++
		}
	}
	return w.problems, unanswered
}
