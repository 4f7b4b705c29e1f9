package broker

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// dirs is what one process knows of its log directories. It implements [control.Dirs].
type dirs struct {
	b *Broker
	// offline has the topic id of each replica that the broker cannot serve.
	offline partmap.Map[int64]
	failed  func(control.Dir) // may be nil
}

// Dirs implements [control.Broker].
func (b *Broker) Dirs() control.Dirs {
	if len(b.disk.dirs) == 1 {
		return nil
	}
	return &b.dirs
}

func (d *dirs) Online() (online []control.Dir) {
	for _, dir := range d.b.disk.dirs {
		if !dir.offline {
			online = append(online, dir.Dir)
		}
	}
	return online
}

func (d *dirs) Degraded() bool { return d.b.disk.degraded() }

func (d *dirs) Of(tp kafka.TopicPartition) control.Dir {
	if stored := d.b.disk.logs.Get(tp); stored != nil && !stored.dir.offline {
		return stored.dir.Dir
	}
	return control.Dir{}
}

func (d *dirs) OnFailure(failed func(control.Dir)) { d.failed = failed }

func (d *dirs) Admit(tp kafka.TopicPartition, topicID int64, isNew bool) bool {
	b := d.b
	if !d.Degraded() || b.closed || d.Of(tp) != (control.Dir{}) {
		return true
	}
	if p := b.partitions.Get(tp); p != nil { // its directory has only just failed
		b.takeOffline(p)
	}
	switch known := d.offline.Get(tp); {
	case known == nil && (!isNew || b.loadedBeforeFailure(tp, topicID)):
		d.offline.Set(tp, &topicID)
		b.env.Emit(&event.ReplicaRefused{Replica: event.Replica{Partition: tp, Broker: b.id}})
		return false
	case known == nil:
	case b.profile.Metadata() == kafka.ZooKeeper, *known == topicID && b.profile.Has(rule.OfflineReplicaKeepsTopicID):
		return false
	}
	d.offline.Delete(tp)
	switch old := b.disk.logs.Get(tp); {
	case old == nil:
	case old.topicID == topicID:
		old.dir.duplicate = new(tp)
		b.disk.discard(tp, event.Recreated, b.env.Emit)
	default:
		b.disk.discard(tp, event.ReplicaDeleted, b.env.Emit) // as the next start would
	}
	return true
}

// IsOffline reports whether the broker has a replica that it cannot serve, for want of a log directory.
func (b *Broker) IsOffline(tp kafka.TopicPartition) bool { return b.dirs.offline.Get(tp) != nil }

// giveUp takes a directory offline after a write has failed. As in Kafka, another thread sees to its replicas.
func (b *Broker) giveUp(dir *dir) {
	if dir.offline {
		return
	}
	dir.offline = true
	if !b.profile.Has(rule.OfflineDirs) {
		b.announceOffline(dir)
		b.Exit(b.fatalLoss())
		return
	}
	node.After(b.env, 0, func() {
		if b.announceOffline(dir); b.closed {
			return
		}
		if reason := b.fatalLoss(); reason != "" {
			b.Exit(reason)
			return
		}
		b.dropReplicas(dir)
		for _, p := range slices.Clone(b.locks.held) {
			if p.deleted {
				b.unlock(p)
			}
		}
		if b.dirs.failed != nil {
			b.dirs.failed(dir.Dir)
		}
	})
}

// LoseDir comes before [Disk.Fail]. Even a paused broker lets go of the logs at once, since they are gone.
func (b *Broker) LoseDir(number int) {
	chosen := b.disk.chosen(number)
	for _, dir := range chosen {
		dir.failed = true
	}
	if reason := b.fatalLoss(); reason != "" {
		b.Exit(reason)
		return
	}
	if b.giveUp(chosen[0]); !b.closed {
		b.dropReplicas(chosen[0])
	}
}

// fatalLoss returns why the broker cannot run on the directories that it has left, or "".
func (b *Broker) fatalLoss() string {
	all, fate := b.disk.dirs, "is full"
	lost := func(dir *dir) bool { return dir.offline || dir.failed }
	if all[0].failed {
		fate = "has failed"
	} else if all[0].detached {
		fate = "is detached"
	}
	switch {
	case len(all) == 1 && lost(all[0]):
		return "its only log directory " + fate
	case !slices.ContainsFunc(all, func(dir *dir) bool { return !lost(dir) }):
		return "all its log directories are offline"
	case lost(all[0]) && b.hasMetadataLog(all[0]):
		return "log directory 1 " + fate + ", and has the metadata log because metadata.log.dir is not set"
	}
	return ""
}

func (b *Broker) hasMetadataLog(dir *dir) bool {
	return dir.Number == 1 && b.profile.Metadata() == kafka.KRaft && b.config.MetadataLogDir == ""
}

func (b *Broker) announceOffline(dir *dir) {
	e := &event.DirOffline{Broker: b.id, Dir: dir.Number}
	if !dir.failed && !dir.detached {
		e.Full, e.Used, e.Size, e.Deleted = true, dir.live+dir.deleted, dir.size, dir.deleted
	}
	b.env.Emit(e)
}

func (b *Broker) dropReplicas(dir *dir) {
	b.env.WakeAll()
	for _, p := range b.live() {
		if b.disk.logs.Get(p.Name()).dir == dir {
			b.takeOffline(p)
		}
	}
}

// takeOffline answers nothing that is parked. A produce that waits for this replica's followers waits until it times out.
func (b *Broker) takeOffline(p *partition) {
	b.dirs.offline.Set(p.Name(), new(p.topicID))
	b.remove(p)
	b.sweepFetchers()
	b.coordinate(p)
}
