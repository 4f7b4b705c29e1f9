package snapshot

import (
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/broker"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Of returns a simulated cluster's snapshot, which leaves nothing unknown. It shares only what never changes.
func Of(c *engine.Cluster) (s *Snapshot) {
	c.Inspect(func() { s = examineCluster(c) })
	return s
}

func examineCluster(c *engine.Cluster) *Snapshot {
	s := &Snapshot{
		Simulated: true, Releases: Releases{c.Setup().Profile}, Address: Address{Chroot: c.Setup().Chroot},
		Brokers: map[kafka.BrokerID]*Broker{}, Topics: map[string]*Topic{},
		BrokerDefaults: kafka.Settings{}, AllLiveListed: true, AllMovesListed: true, PlanZNode: No, PlanRead: Yes, Latency: c.Setup().Latency,
	}
	s.Beliefs = examineBeliefs(c)
	if c.Setup().Bandwidth > 0 {
		s.Bandwidth = new(c.Setup().Bandwidth)
	}
	for _, m := range c.Machines() {
		s.Brokers[m.ID] = examineBroker(c, m.ID)
		if s.Brokers[m.ID].Running {
			s.Config = m.Process.Config()
		}
	}
	for _, trouble := range c.World().Troubles() {
		for _, id := range []kafka.BrokerID{trouble.From, trouble.To} {
			if b := s.Brokers[id]; b != nil {
				b.Troubled = true
			}
		}
	}
	for _, topic := range c.Store().Image().Topics() {
		s.Topics[topic.Name] = &Topic{Settings: kafka.Settings{}, Partitions: topic.Partitions}
		maps.Copy(s.Topics[topic.Name].Settings, topic.Settings)
	}
	for tp, state := range c.Store().Image().Partitions() {
		s.Partitions = append(s.Partitions, examinePartition(c, tp, state))
	}
	if c.Checker().Implicit().Has(kafka.TransactionsTopic) {
		s.UsedTransactionLogs = map[kafka.TopicPartition]bool{}
		for _, id := range c.Checker().TransactionalIDs() {
			s.UsedTransactionLogs[c.FindTransaction(id).Log] = true
		}
	}
	if s.Topics[kafka.OffsetsTopic] != nil {
		s.Groups, s.OffsetsTopicUnasked = map[kafka.TopicPartition][]string{}, c.Checker().Implicit().Has(kafka.OffsetsTopic)
		for name, log := range c.Checker().GroupLogs() {
			s.Groups[log] = append(s.Groups[log], name)
		}
	}
	if store, ok := c.Store().(*zk.Store); ok {
		for _, name := range store.List("/admin/delete_topics") {
			if topic := s.Topics[name]; topic != nil {
				topic.Deleting = true
			}
		}
		moves, read := store.Plan()
		s.PlanZNode, s.PlanRead = Known(moves != nil), Known(read)
		for _, move := range moves {
			if p := s.Find(move.Partition); p != nil {
				p.Planned, p.Original = move.Replicas, store.Original(move.Partition)
			}
		}
	}
	return s
}

func examineBroker(c *engine.Cluster, id kafka.BrokerID) *Broker {
	state := c.World().State(id)
	stored, registered := c.Store().Image().Broker(id)
	b := &Broker{Up: No, Running: state == driver.Running, Frozen: state == driver.Paused, Settings: maps.Clone(c.DynamicSettings(id))}
	switch {
	case state == driver.Down:
		b.Why = "is down"
	case state == driver.Paused:
		b.Why = "is frozen"
	case !registered:
		b.Why = "is running but not registered"
	case stored.Fenced:
		b.Why = "is running but fenced"
	default:
		b.Up = Yes
	}
	b.DiskRate = c.FindMachine(id).Disk.Rate()
	b.Dirs = examineDirs(c.FindMachine(id).Disk, state == driver.Down)
	return b
}

func examineDirs(disk *broker.Disk, down bool) (dirs []Dir) {
	if disk.Plain() {
		return nil
	}
	states := disk.States()
	for _, state := range states {
		dir := Dir{
			Path: protocol.LogDirPath(state.Number, len(states)), Offline: state.Offline, Filled: Known(!state.Failed && !state.Detached), HasRoom: !state.Full,
			Size: state.Size, Used: state.Used, Partitions: state.Partitions,
		}
		if len(states) > 1 {
			dir.Number = state.Number
		}
		if down {
			dir.Offline = state.Failed || state.Detached || state.Full
		}
		dirs = append(dirs, dir)
	}
	return dirs
}

func examinePartition(c *engine.Cluster, tp kafka.TopicPartition, state *kafka.PartitionState) *Partition {
	p := &Partition{
		ID: tp, PartitionState: *state, HasState: true, MoveShown: c.Setup().Profile.Has(rule.ReassignmentAPI),
		WriteRate: new(int64), Logs: map[kafka.BrokerID]Log{},
	}
	var leader *log.Log
	if m := c.FindMachine(state.Leader); m != nil {
		if r := m.Process.Replica(tp); r != nil {
			leader, p.MinISR = r.Log(), r.Config().MinInsyncReplicas
			rate, batch, record := recentWrites(leader, c.World().Now())
			*p.WriteRate, p.WriteBatch, p.WriteUnit = rate, batch, record
			if c.Setup().Profile.Has(rule.RecordBatches) {
				p.WriteUnit = batch
			}
		}
	}
	for _, id := range state.Replicas {
		m := c.FindMachine(id)
		if m == nil {
			continue
		}
		if c.World().State(id) != driver.Down && m.Process.IsOffline(tp) {
			p.Offline = append(p.Offline, id)
		}
		cut := id != state.Leader && state.Leader != kafka.NoBroker && !c.World().Reachable(id, state.Leader)
		stalled := id != state.Leader && m.Stalled(tp)
		seen := Log{Fetching: Known(!cut && !stalled), Cut: cut, Stalled: stalled}
		if l := m.Disk.Log(tp); l != nil {
			if seen.Bytes = l.Size(); leader != nil && !slices.Contains(state.ISR, id) {
				seen.ToSend = toSend(leader, l, m.Process.Config().ReplicaFetchMaxBytes)
			}
		}
		p.Logs[id] = seen
	}
	return p
}
