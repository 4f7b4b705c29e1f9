package isrsim

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// AddInvariant has check called with every later event, as a listener is. Its first
// error becomes an [outcome.Violation] of that name in the report, and it is not called again.
func (c *Cluster) AddInvariant(name string, check func(event.Event) error) error {
	if name == "" || check == nil {
		return invalid("an invariant needs a name and a function")
	}
	broken := false
	c.Listen(func(e event.Event) {
		if broken {
			return
		}
		if err := check(e); err != nil {
			broken = true
			c.inspect(func(*driver.World) { c.checker.Raise(e.Stamp().Time, outcome.Invariant(name), err.Error()) })
		}
	})
	return nil
}

// AwaitRecovery is the check of liveness, for when the faults have ended. It waits, a second
// at a time, until every partition has a leader, and all its replicas are in the ISR with the
// leader's log. After within, for which zero is 10 minutes, the error is [ErrTimeout] and says what is amiss.
//
// It excuses what cannot recover: replicas on brokers that are not running, and
// partitions whose every candidate for leader is on one. It does not excuse a cut.
func (c *Cluster) AwaitRecovery(ctx context.Context, within time.Duration) error {
	if err := c.mayWait(ctx, within); err != nil {
		return err
	}
	within = cmp.Or(within, defaultWithin)
	// Producers may still be writing, so the replicas are held to where the leader was a second ago.
	marks := map[kafka.TopicPartition]int64{}
	for deadline := c.Now() + within; ; {
		var amiss error
		if err := c.do(func(w *driver.World) error { amiss = c.unrecovered(w, marks); return nil }); err != nil || amiss == nil {
			return err
		}
		left := deadline - c.Now()
		if left <= 0 {
			return stalled{amiss}
		}
		if err := c.Wait(ctx, min(time.Second, left)); err != nil {
			return err
		}
	}
}

// stalled is an [ErrTimeout] that reads as its cause.
type stalled struct{ error }

func (stalled) Unwrap() error { return ErrTimeout }

// unrecovered returns what is amiss with the first partition that has not recovered, and renews the marks.
func (c *Cluster) unrecovered(w *driver.World, marks map[kafka.TopicPartition]int64) (first error) {
	image := c.store.Image()
	for _, topic := range image.Topics() {
		for n := range int32(topic.Partitions) {
			tp := kafka.TopicPartition{Topic: topic.Name, Partition: n}
			stored := image.Partition(tp)
			if stored == nil { // under ZooKeeper a topic exists before the controller has heard of it
				first = cmp.Or(first, fmt.Errorf("the controller has not started %v", tp))
				continue
			}
			state := c.partitionState(tp, stored)
			mark, marked := marks[tp]
			if !marked || mark < 0 || mark > state.LEO {
				mark = state.LEO
			}
			marks[tp] = state.LEO
			if first == nil {
				first = c.amiss(w, state, mark)
			}
		}
	}
	return first
}

func (c *Cluster) amiss(w *driver.World, p PartitionState, mark int64) error {
	running := func(id kafka.BrokerID) bool {
		_, exists := c.findMachine(id)
		return exists && w.State(id) == driver.Running
	}
	if !running(p.Leader) {
		candidates := slices.Concat(p.ISR, p.ELR)
		if len(candidates) == 0 {
			candidates = p.LastKnownELR
		}
		if len(candidates) > 0 && !slices.ContainsFunc(candidates, running) {
			return nil
		}
		return fmt.Errorf("%v has no leader that is running", p.Partition)
	}
	whole := true
	var faults []string
	for _, id := range p.Replicas {
		if !running(id) {
			whole = false
			continue
		}
		m, _ := c.machine(id) // it is running
		switch l, r := m.disk.Log(p.Partition), m.process.Replica(p.Partition); {
		case !slices.Contains(p.ISR, id):
			faults = append(faults, fmt.Sprintf("broker %v is out of the ISR", id))
		case !m.process.Listening(): // after a quick restart, the store still has its last process
			faults = append(faults, fmt.Sprintf("broker %v has not opened its port", id))
		case l == nil || r == nil || r.State() == nil || r.State().Leader != p.Leader:
			faults = append(faults, fmt.Sprintf("broker %v does not know who leads", id))
		case l.End() < mark || l.End() > p.LEO:
			faults = append(faults, fmt.Sprintf("the log of broker %v ends at %d and the leader's at %d", id, l.End(), p.LEO))
		case l.HighWatermark() < min(mark, p.HW):
			faults = append(faults, fmt.Sprintf("the HW of broker %v is %d and the leader's %d", id, l.HighWatermark(), p.HW))
		}
	}
	// With a replica away, the HW may be waiting for min.insync.replicas, and a move for that replica.
	switch {
	case len(faults) > 0:
		return fmt.Errorf("%v is led by broker %v, and %s", p.Partition, p.Leader, strings.Join(faults, ", and "))
	case whole && p.HW < mark:
		return fmt.Errorf("the HW of %v stays at %d, below its LEO of %d", p.Partition, p.HW, p.LEO)
	case whole && len(p.Adding)+len(p.Removing) > 0:
		return fmt.Errorf("the reassignment of %v does not end", p.Partition)
	}
	return nil
}
