package broker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// tasks is the broker's scheduler.
type tasks struct {
	timers        []node.Timer
	asleep        bool   // some of them may be
	woke          func() // wake, bound once
	checkpointing bool
	shrinking     bool // a pass is waiting for ZooKeeper
	// uncheckpointed has the replicas whose HW may have moved since the last checkpoint.
	uncheckpointed []*partition
	unsettled      []*partition // see lagwatch.go
}

func (t *tasks) stop() {
	for _, timer := range t.timers {
		timer.Stop()
	}
}

func (b *Broker) startTasks() {
	b.tasks.woke = b.tasks.wake
	b.schedule(b.host.ShrinkInterval(), b.host.ShrinkInterval, func() time.Duration {
		if b.tasks.shrinking {
			return 0
		}
		if sure, idleUntil := b.nobodyLags(); sure {
			return idleUntil
		}
		return b.shrinkISRs(b.live())
	})
	b.schedule(b.config.InitialTaskDelay, func() time.Duration { return b.config.RetentionCheckInterval }, b.applyRetention)
	b.schedule(b.config.InitialTaskDelay, func() time.Duration { return b.config.FlushSchedulerInterval }, b.flushDueLogs)
	b.schedule(b.config.InitialTaskDelay, b.startCheckpointInterval, func() time.Duration {
		b.disk.checkpointStarts(AllDirs)
		return kafka.Never
	})
}

// startCheckpoints starts that task with the broker's first replica, as Kafka does.
func (b *Broker) startCheckpoints() {
	if !b.tasks.checkpointing {
		b.tasks.checkpointing = true
		interval := func() time.Duration { return b.config.HighWatermarkCheckpointInterval }
		b.schedule(interval(), interval, b.checkpointHighWatermarks)
	}
}

// live returns the replicas in a fixed order.
func (b *Broker) live() []*partition {
	if len(b.ordered) > b.partitions.Len() {
		b.ordered = slices.DeleteFunc(slices.Clone(b.ordered), func(p *partition) bool { return p.deleted })
	}
	return b.ordered
}

// shrinkISRs is the only thing that drops a lagging follower. It is one thread,
// so a write to ZooKeeper holds up the partitions after it.
func (b *Broker) shrinkISRs(partitions []*partition) (idleUntil time.Duration) {
	b.tasks.shrinking, idleUntil = true, kafka.Never
	for i, p := range partitions {
		if !p.deleted && !p.cannotLag() {
			idleUntil = 0
			p.catchUp()
			p.ShrinkISR(b.env.Now())
		}
		if b.locks.holds(p) {
			b.resumeShrinking(p, partitions[i+1:])
			return 0
		}
	}
	b.tasks.shrinking = false
	return idleUntil
}

func (b *Broker) resumeShrinking(after *partition, rest []*partition) {
	if b.locks.holds(after) {
		b.locks.wait(func() { b.resumeShrinking(after, rest) })
	} else {
		b.shrinkISRs(rest)
	}
}

func (b *Broker) checkpointHighWatermarks() (idleUntil time.Duration) {
	for _, p := range b.tasks.uncheckpointed {
		p.Log().CheckpointHighWatermark()
		p.checkpointed = true
	}
	clear(b.tasks.uncheckpointed)
	b.tasks.uncheckpointed = b.tasks.uncheckpointed[:0]
	return kafka.Never
}

func (b *Broker) applyRetention() (idleUntil time.Duration) {
	now, idleUntil := b.env.Now(), kafka.Never
	for _, p := range b.live() {
		if p.Config().Cleanup.Compacts() {
			continue // the cleaner applies it
		}
		start := p.Log().Start()
		p.ApplyRetention(now)
		if b.recount(&p.Partition); p.Log().Start() != start {
			b.wakeFetches(p)
			idleUntil = 0
		}
		// A segment that has outlived its time waits for some change.
		if until := p.Log().RetainedUntil(); until >= now {
			idleUntil = min(idleUntil, until)
		}
	}
	return idleUntil
}

func (b *Broker) flushDueLogs() (idleUntil time.Duration) {
	idleUntil = kafka.Never
	for _, p := range b.live() {
		flushed := p.Log().RecoveryPoint()
		if p.Log().FlushIfDue(b.env.Now()); p.Log().RecoveryPoint() > flushed {
			b.env.Emit(&event.Flushed{Replica: event.Replica{Partition: p.Name(), Broker: b.id}, To: p.Log().RecoveryPoint()})
		}
		if p.Log().RecoveryPoint() < p.Log().End() && p.Config().FlushInterval < kafka.Never {
			idleUntil = 0
		}
	}
	return idleUntil
}
