package isrsim

import (
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Finding is one thing that [Cluster.Diagnose] finds wrong.
type Finding struct {
	// Cause is "no-leader", "under-min-isr", "target-down", "replica-down", "cannot-fetch",
	// "plan-unnoticed", "throttle-too-low", "under-replicated", "large-backlog" or "leftover-throttle".
	Cause string
	// Partition is zero if the finding is about the whole cluster.
	Partition kafka.TopicPartition
	// Brokers are those at fault, or waited for.
	Brokers  []kafka.BrokerID
	Evidence string
	// Fix is what an operator of real Kafka would run, as a shell script with comments.
	// LastResort, if any, is for when that cannot be done, and has a price.
	Fix, LastResort string
	// TimeLeft is how long a "large-backlog", and the moves that share its brokers, still need.
	// It is zero if neither a throttle nor [Config.Bandwidth] limits them.
	TimeLeft time.Duration
	// Soonest and Latest are zero unless TimeLeft may be more than 15% off. With Soonest alone, the move may never end.
	Soonest, Latest time.Duration
}

// Diagnose says why reassignments have not ended and which partitions are unhealthy, the most urgent first. It takes no time.
func (c *Cluster) Diagnose() (findings []Finding) {
	var known *snapshot.Snapshot
	c.inspect(func(w *driver.World) { known = c.snapshot(w) })
	for _, f := range doctor.Diagnose(known).Findings {
		findings = append(findings, Finding{f.Cause, f.Partition, slices.Clone(f.Brokers), f.Evidence, f.Fix, f.LastResort, f.TimeLeft, f.Soonest, f.Latest})
	}
	return findings
}

// snapshot leaves nothing unknown. It shares only what never changes.
func (c *Cluster) snapshot(w *driver.World) *snapshot.Snapshot {
	s := &snapshot.Snapshot{
		Releases: snapshot.Releases{c.config.Profile}, Address: snapshot.Address{Chroot: c.config.Chroot},
		Brokers: map[kafka.BrokerID]*snapshot.Broker{}, Topics: map[string]*snapshot.Topic{},
		BrokerDefaults: kafka.Settings{}, AllMovesListed: true, PlanZNode: snapshot.No, PlanRead: snapshot.Yes, Latency: c.latency,
	}
	if c.bandwidth > 0 {
		s.Bandwidth = new(c.bandwidth)
	}
	for _, m := range c.machines {
		s.Brokers[m.id] = examine(c.brokerState(w, m))
		if s.Brokers[m.id].Running {
			s.Config = m.process.Config()
		}
	}
	for _, topic := range c.store.Image().Topics() {
		s.Topics[topic.Name] = &snapshot.Topic{Settings: kafka.Settings{}, Partitions: topic.Partitions}
		maps.Copy(s.Topics[topic.Name].Settings, topic.Settings)
	}
	for tp, state := range c.store.Image().Partitions() {
		s.Partitions = append(s.Partitions, c.examinePartition(w, tp, state))
	}
	if store, ok := c.store.(*zk.Store); ok {
		moves, read := store.Plan()
		s.PlanZNode, s.PlanRead = snapshot.Known(moves != nil), snapshot.Known(read)
		for _, move := range moves {
			if p := s.Find(move.Partition); p != nil {
				p.Planned, p.Original = move.Replicas, store.Original(move.Partition)
			}
		}
	}
	return s
}

func examine(state BrokerState) *snapshot.Broker {
	b := &snapshot.Broker{Up: snapshot.No, Running: state.Status == Running, Settings: state.Settings}
	switch {
	case state.Status == Down:
		b.Why = "is down"
	case state.Status == Paused:
		b.Why = "is frozen"
	case !state.Registered:
		b.Why = "is running but not registered"
	case state.Fenced:
		b.Why = "is running but fenced"
	default:
		b.Up = snapshot.Yes
	}
	return b
}

func (c *Cluster) examinePartition(w *driver.World, tp kafka.TopicPartition, state *kafka.PartitionState) *snapshot.Partition {
	p := &snapshot.Partition{
		ID: tp, PartitionState: *state, HasState: true, MoveShown: c.config.Profile.Has(rule.ReassignmentAPI),
		WriteRate: new(int64), Logs: map[kafka.BrokerID]snapshot.Log{},
	}
	var leader *log.Log
	if at, ok := c.findMachine(state.Leader); ok {
		if r := c.machines[at].process.Replica(tp); r != nil {
			leader, p.MinISR = r.Log(), r.Config().MinInsyncReplicas
			rate, batch, record := recentWrites(leader, w.Now())
			*p.WriteRate, p.WriteBatch, p.WriteUnit = rate, batch, record
			if c.config.Profile.Has(rule.RecordBatches) {
				p.WriteUnit = batch
			}
		}
	}
	for _, id := range state.Replicas {
		at, ok := c.findMachine(id)
		if !ok {
			continue
		}
		m := c.machines[at]
		cut := id != state.Leader && state.Leader != kafka.NoBroker && !w.Reachable(id, state.Leader)
		seen := snapshot.Log{Fetching: snapshot.Known(!cut), Cut: cut}
		if l := m.disk.Log(tp); l != nil {
			if seen.Bytes = l.Size(); leader != nil && !slices.Contains(state.ISR, id) {
				seen.ToSend = toSend(leader, l.End(), m.process.Config().ReplicaFetchMaxBytes)
			}
		}
		p.Logs[id] = seen
	}
	return p
}
