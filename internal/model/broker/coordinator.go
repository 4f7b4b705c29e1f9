package broker

import (
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/group"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func (b *Broker) startCoordinators() {
	b.txns.host = &coordinator.Host{Env: b.env, Broker: b, Profile: b.profile, Process: b.static.Process, Started: b.env.Now()}
	b.groups = group.New(b.txns.host)
}

// showCoordinators follows each change of the broker's metadata.
func (b *Broker) showCoordinators() {
	b.groups.ImageChanged()
	if b.txns.partitions == 0 {
		b.txns.partitions = coordinator.CountPartitions(b.image, kafka.TransactionsTopic, b.config.Transactions.TopicPartitions)
	}
	if b.txns.coordinator != nil {
		b.txns.coordinator.ImageChanged()
	}
}

func (b *Broker) closeCoordinators() {
	b.groups.Close()
	if b.txns.coordinator != nil {
		b.txns.coordinator.Close()
	}
}

// Groups returns the broker's group coordinator.
func (b *Broker) Groups() *group.Coordinator { return b.groups }

// coordinate has a coordinator follow its replica's role: it loads a partition that the broker leads, and forgets any other.
func (b *Broker) coordinate(p *partition) {
	leads := p.IsLeader() && !p.deleted
	if !leads {
		delete(b.txns.guards, p)
	}
	var runtime interface {
		Lead(partition, epoch int32)
		Resign(partition int32)
	}
	switch topic := p.Name().Topic; {
	case topic == kafka.OffsetsTopic:
		runtime = b.groups
	case topic == kafka.TransactionsTopic && b.profile.Has(rule.Transactions):
		runtime = b.Transactions()
	default:
		return
	}
	if b.profile.Has(rule.CureUnregisteredCoordinator) && b.profile.Has(rule.RolesBeforeRegistration) && b.agent.BrokerEpoch() == kafka.NoEpoch {
		return // the role is that of its last run, and registering ends it
	}
	if leads {
		runtime.Lead(p.Name().Partition, p.State().LeaderEpoch)
	} else {
		runtime.Resign(p.Name().Partition)
	}
}

// DiskRate implements [coordinator.Broker].
func (b *Broker) DiskRate() int64 { return b.disk.rate }

// CreateTopic implements [coordinator.Broker].
func (b *Broker) CreateTopic(topic control.NewTopic, done func(error)) {
	b.static.Plane.NewAdmin(b.env).CreateTopic(topic, done)
}

// AppendLocal implements [coordinator.Broker]. It waits for the partition's lock and for the disk, as a produce does.
func (b *Broker) AppendLocal(tp kafka.TopicPartition, batch *log.Batch, level ack.Level, appended func(int64, kafka.Error), wait *ack.Delayed) {
	write := func() (bytes int) {
		p, err := b.lookup(tp)
		var entry log.Entry
		if p != nil && batch != nil {
			entry, err = b.appendTo(p, b.env.Now(), batch, level)
			bytes = batch.Size()
		}
		if appended(entry.Offset, err); err != kafka.NoError {
			return 0
		}
		if wait != nil {
			wait.Required = p.Log().End()
			p.Await(wait)
		}
		b.wakeFetches(p)
		return bytes
	}
	switch {
	case b.locks.holds(b.partitions.Get(tp)):
		b.locks.wait(func() { b.AppendLocal(tp, batch, level, appended, wait) })
	case b.io.slow():
		b.io.add(write, func() {})
	default:
		write()
	}
}
