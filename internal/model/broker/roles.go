package broker

import (
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/replica"
)

// partition is a replica with all that the broker attaches to it.
type partition struct {
	replica.Partition
	topicID int64
	// fetcher is the one that fetches for this follower, or nil.
	fetcher *fetcher
	// sessions and consumers are the fetches that a change here may answer.
	sessions  []*sessionPartition
	consumers []watcher

	place        int32 // in its topic's list
	deleted      bool
	unsettled    bool
	checkpointed bool // the HW on disk is current

	watchedByCleaner bool
}

// Lead implements [control.Broker].
func (b *Broker) Lead(tp kafka.TopicPartition, topicID int64, state *kafka.PartitionState) {
	if p := b.open(tp, topicID); p != nil {
		b.detachFetcher(p)
		b.sweepFetchers()
		hw := p.Log().HighWatermark()
		p.MakeLeader(b.env.Now(), state)
		b.touch(p)
		// A new epoch alone answers no parked fetch. It is fenced later, and its fetcher then backs off.
		if p.Log().HighWatermark() > hw {
			b.recheckFetches(p)
		}
		b.unlock(p)
		b.coordinate(p)
	}
}

// Follow implements [control.Broker].
func (b *Broker) Follow(tp kafka.TopicPartition, topicID int64, state *kafka.PartitionState, fetch bool) {
	p := b.open(tp, topicID)
	if p == nil {
		return
	}
	if p.MakeFollower(b.env.Now(), state) {
		b.detachFetcher(p)
		if fetch && state.Leader != kafka.NoBroker {
			p.StartFetching()
			b.attachFetcher(p)
		}
	}
	b.sweepFetchers()
	b.touch(p)
	if b.profile.Has(rule.DemotionAnswersParked) {
		b.recheckFetches(p)
	}
	b.unlock(p)
	b.coordinate(p)
}

// State implements [control.Broker].
func (b *Broker) State(tp kafka.TopicPartition) *kafka.PartitionState {
	if p := b.partitions.Get(tp); p != nil {
		return p.State()
	}
	return nil
}

// LogEnd implements [control.Broker].
func (b *Broker) LogEnd(tp kafka.TopicPartition) (lastEpoch int32, end int64) {
	l := b.partitions.Get(tp).Log()
	return l.EpochAt(l.End() - 1), l.End()
}

// StopFetching implements [control.Broker].
func (b *Broker) StopFetching(tp kafka.TopicPartition) {
	if p := b.partitions.Get(tp); p != nil && !b.deadlocked {
		p.StopFetching()
		b.detachFetcher(p)
		b.sweepFetchers()
	}
}

// Delete implements [control.Broker].
func (b *Broker) Delete(tp kafka.TopicPartition) {
	if b.closed {
		return
	}
	if stored := b.disk.logs.Get(tp); stored != nil && !stored.dir.offline {
		b.freeLog(stored)
		b.disk.discard(tp, event.ReplicaDeleted, b.env.Emit)
		b.disk.checkpointStarts(stored.dir.Number)
	}
	p := b.partitions.Get(tp)
	if p == nil {
		return
	}
	if b.remove(p); !b.profile.Has(rule.IdleFetchersOutliveDeletion) {
		b.sweepFetchers()
	}
	if b.profile.Has(rule.DeletionAnswersParked) {
		_, err := b.lookup(tp)
		p.Purgatory().Fail(err)
		b.recheckFetches(p)
	}
	b.unlock(p)
	b.coordinate(p)
}

// remove ends a replica, and leaves its log alone.
func (b *Broker) remove(p *partition) {
	p.StopFetching()
	b.detachFetcher(p)
	p.deleted = true
	b.partitions.Delete(p.Name())
	b.topic(p.Name().Topic).remove(p)
	b.touch(p)
}

// Logs implements [control.Broker].
func (b *Broker) Logs() []kafka.TopicPartition { return b.disk.onlinePartitions() }

// Replica returns a replica that has been given a role, or nil.
func (b *Broker) Replica(tp kafka.TopicPartition) *replica.Partition {
	if p := b.partitions.Get(tp); p != nil {
		p.catchUp()
		return &p.Partition
	}
	return nil
}

// open returns a replica, creating it on the log that the disk has or on a new one. A closed broker returns nil.
func (b *Broker) open(tp kafka.TopicPartition, topicID int64) *partition {
	if b.closed {
		return nil
	}
	stored := b.disk.logs.Get(tp)
	if stored != nil && stored.topicID != topicID {
		b.Delete(tp)
		stored = nil
	}
	if p := b.partitions.Get(tp); p != nil {
		p.catchUp()
		return p
	}
	t := b.topic(tp.Topic)
	if stored == nil {
		stored = b.disk.create(tp, topicID, log.New(b.profile, t.config))
		stored.log.Flush(b.env.Now())
	}
	p := &partition{Partition: *replica.New(&b.host, tp, &stored.log, t.config), topicID: topicID, checkpointed: true}
	b.partitions.Set(tp, p)
	b.ordered = append(b.ordered, p)
	t.add(p)
	b.startCheckpoints()
	return p
}

// lookup returns the replica that a request names, or the error for its absence.
func (b *Broker) lookup(tp kafka.TopicPartition) (*partition, kafka.Error) {
	if p := b.partitions.Get(tp); p != nil {
		return p, kafka.NoError
	}
	if b.IsOffline(tp) {
		return nil, kafka.ErrKafkaStorageError
	}
	if b.profile.Has(rule.NonReplicaNotLeader) && b.image.Partition(tp) != nil {
		return nil, kafka.ErrNotLeaderOrFollower
	}
	return nil, kafka.ErrUnknownTopicOrPartition
}

// wakeFetches shows a replica to the fetches that watch it: a parked one that now has
// news is answered. It must follow whatever may have changed the log, HW, ISR or role.
func (b *Broker) wakeFetches(p *partition) {
	b.touch(p)
	b.recheckFetches(p)
}

// touch has the periodic tasks and each follower's next fetch look at the replica again.
func (b *Broker) touch(p *partition) {
	b.watchForCleaning(p)
	b.recount(&p.Partition)
	b.tasks.wake()
	if len(p.consumers) > 0 {
		p.wakeConsumers()
	}
	b.unsettle(p)
	if p.checkpointed {
		p.checkpointed = false
		b.tasks.uncheckpointed = append(b.tasks.uncheckpointed, p)
	}
	for _, sp := range p.sessions {
		sp.activate()
	}
}

// recheckFetches answers the parked fetches that the replica now satisfies.
func (b *Broker) recheckFetches(p *partition) {
	b.recheckDeletions()
	for i := len(p.sessions) - 1; i >= 0; i-- {
		p.sessions[i].recheck()
	}
	if len(p.consumers) > 0 {
		b.recheckConsumers(p)
	}
}
