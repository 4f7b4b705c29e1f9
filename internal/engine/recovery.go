package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// AwaitRecovery waits, a second at a time, until every partition that can recover has.
func (c *Cluster) AwaitRecovery(ctx context.Context, within time.Duration) error {
	if err := c.mayWait(ctx, within); err != nil {
		return err
	}
	within = cmp.Or(within, defaultWithin)
	r := &recovery{marks: map[string][]int64{}}
	for deadline := c.driver.Now() + within; ; {
		var amiss error
		if err := c.Look(func() error { amiss = c.unrecovered(r); return nil }); err != nil || amiss == nil {
			return err
		}
		left := deadline - c.driver.Now()
		if left <= 0 {
			return c.overdue("the cluster has not recovered", within, amiss.Error())
		}
		if err := c.Wait(ctx, min(time.Second, left)); err != nil {
			return err
		}
	}
}

// stalled is a [driver.ErrDeadline] that reads as its cause.
type stalled struct{ error }

func (stalled) Unwrap() error { return driver.ErrDeadline }

// recovery is what one look at the partitions leaves for the next.
type recovery struct {
	// Producers may still be writing, so the replicas are held to where the leader was a second ago.
	marks map[string][]int64
	// events is the cluster's count when the marks were renewed. No log has changed while it stays the same.
	events uint64
	image  *metadata.Image
	topics []*metadata.Topic // of the image
}

// unrecovered returns what is amiss with the first partition that has not recovered, and renews the marks.
func (c *Cluster) unrecovered(r *recovery) (first error) {
	image := c.store.Image()
	marked := c.events == r.events && image == r.image
	if r.events = c.events; image != r.image {
		r.image, r.topics = image, image.Topics()
	}
	for _, topic := range r.topics {
		ends := r.marks[topic.Name]
		for len(ends) < topic.Partitions {
			ends = append(ends, -1)
		}
		r.marks[topic.Name] = ends
		for n := range int32(topic.Partitions) {
			if marked && first != nil {
				return first
			}
			tp := kafka.TopicPartition{Topic: topic.Name, Partition: n}
			state := image.Partition(tp)
			if state == nil { // under ZooKeeper a topic exists before the controller has heard of it
				if first == nil {
					first = fmt.Errorf("the controller has not started %v", tp)
				}
				continue
			}
			_, _, leo := c.Offsets(tp, state.Leader)
			mark := ends[n]
			if mark < 0 || mark > leo {
				mark = leo
			}
			ends[n] = leo
			if first == nil {
				first = c.amiss(tp, state, mark)
			}
		}
	}
	return first
}

func (c *Cluster) amiss(tp kafka.TopicPartition, p *kafka.PartitionState, mark int64) error {
	_, hw, leo := c.Offsets(tp, p.Leader)
	running := func(id kafka.BrokerID) bool {
		m := c.FindMachine(id)
		return m != nil && c.world.State(id) == driver.Running && !m.Process.IsOffline(tp)
	}
	if !running(p.Leader) {
		candidates := slices.Concat(p.ISR, p.ELR)
		if len(candidates) == 0 {
			candidates = p.LastKnownELR
		}
		if len(candidates) > 0 && !slices.ContainsFunc(candidates, running) {
			return nil
		}
		return fmt.Errorf("%v has no leader that is running", tp)
	}
	whole := true
	var faults []string
	for _, id := range p.Replicas {
		if !running(id) {
			whole = false
			continue
		}
		m := c.FindMachine(id)
		switch l, r := m.Disk.Log(tp), m.Process.Replica(tp); {
		case !slices.Contains(p.ISR, id):
			faults = append(faults, fmt.Sprintf("broker %v is out of the ISR", id))
		case !m.Process.Listening(): // after a quick restart, the store still has its last process
			faults = append(faults, fmt.Sprintf("broker %v has not opened its port", id))
		case l == nil || r == nil || r.State() == nil || r.State().Leader != p.Leader:
			faults = append(faults, fmt.Sprintf("broker %v does not know who leads", id))
		case l.End() < mark || l.End() > leo:
			faults = append(faults, fmt.Sprintf("the log of broker %v ends at %d and the leader's at %d", id, l.End(), leo))
		case l.HighWatermark() < min(mark, hw):
			faults = append(faults, fmt.Sprintf("the HW of broker %v is %d and the leader's %d", id, l.HighWatermark(), hw))
		}
	}
	// With a replica away, the HW may be waiting for min.insync.replicas, and a move for that replica.
	switch {
	case len(faults) > 0:
		return fmt.Errorf("%v is led by broker %v, and %s", tp, p.Leader, strings.Join(faults, ", and "))
	case whole && hw < mark:
		return fmt.Errorf("the HW of %v stays at %d, below its LEO of %d", tp, hw, leo)
	case whole && len(p.Adding)+len(p.Removing) > 0:
		return fmt.Errorf("the reassignment of %v does not end", tp)
	}
	return nil
}
