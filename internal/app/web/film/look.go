package film

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// look puts into a frame whatever has changed since the last look.
func (r *recorder) look(frame *Frame) {
	var cluster *Cluster
	partitions := make([]*Partition, len(r.followed))
	r.engine.Inspect(func() {
		w := r.engine.World()
		cluster = r.lookAtCluster(w)
		for i, f := range r.followed {
			f.noteCommitted(cluster.Groups)
			partitions[i] = r.lookAtPartition(w, f)
		}
	})
	if !reflect.DeepEqual(cluster, r.shown) {
		frame.Cluster, r.shown = cluster, cluster
		r.bytes += 150 + 50*len(cluster.Brokers) + 200*len(cluster.Links) + groupsSize(cluster.Groups)
	}
	if r.moving = slices.ContainsFunc(partitions, (*Partition).moving); r.moving {
		r.steps = min(r.steps, r.allowance())
	}
	for i, f := range r.followed {
		p := partitions[i]
		if p != nil {
			r.account(frame, f, p)
		}
		if f.slowest >= 0 {
			put(&frame.Acks, f.name, max(f.slowest, frame.Acks[f.name]))
			f.slowest = -1
		}
		if !reflect.DeepEqual(p, f.shown) {
			if frame.Partitions[f.name] == nil {
				r.bytes += p.size()
			}
			put(&frame.Partitions, f.name, p)
			f.shown = p
		}
	}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (p *Partition) moving() bool { return p != nil && len(p.Adding)+len(p.Removing) > 0 }

// size is about that of its JSON.
func (p *Partition) size() int {
	if p == nil {
		return 0
	}
	bytes := 200 + 60*len(p.LostRecords) + 120*len(p.Consumers) + 600*len(p.Findings)
	for _, txn := range p.Txns {
		bytes += 50 + 60*len(txn.Records)
	}
	for _, replica := range p.Replicas {
		bytes += 150 + len(replica.Why) + 60*(len(replica.Runs)+len(replica.Removed)+len(replica.Followers))
	}
	return bytes
}

func (r *recorder) lookAtCluster(w *driver.World) *Cluster {
	c := &Cluster{BrokerCount: len(r.brokers), PartitionCount: r.partitions, Offline: r.offline, UnderReplicated: r.underReplicated}
	c.Groups = r.lookAtGroups()
	c.Controller, _ = r.engine.Store().Controller()
	if c.KRaft = r.engine.Setup().Profile.Metadata() == kafka.KRaft; w.State(kafka.Quorum) != driver.Running {
		c.Store = w.State(kafka.Quorum).String()
	}
	for _, id := range r.brokers {
		if w.State(id) == driver.Down {
			c.Down++
		}
		if r.drawn(id) {
			stored, registered := r.engine.Store().Image().Broker(id)
			c.Brokers = append(c.Brokers, Broker{ID: id, Rack: r.engine.FindMachine(id).Rack, Status: w.State(id).String(), Active: registered && !stored.Fenced, Disk: r.diskLabel(id)})
		}
	}
	for _, link := range r.links {
		all := len(link.Peers) == 0
		link.Peers = slices.DeleteFunc(slices.Clone(link.Peers), func(id kafka.BrokerID) bool { return !r.drawn(id) })
		if all || len(link.Peers) > 0 {
			c.Links = append(c.Links, link)
		}
	}
	return c
}

func view(state *kafka.PartitionState) View {
	return View{Leader: state.Leader, Epoch: state.LeaderEpoch, ISR: append([]kafka.BrokerID{}, state.ISR...)}
}

func (r *recorder) lookAtPartition(w *driver.World, f *followed) *Partition {
	state := r.engine.Store().Image().Partition(f.id)
	if state == nil {
		return nil
	}
	p := &Partition{
		View: view(state), Assignment: state.Replicas, ELR: state.ELR, Adding: state.Adding, Removing: state.Removing,
		Replicas: []Replica{}, Consumers: slices.Clone(f.consumers), Compacted: f.compacted, Txns: f.txns,
	}
	if f.shown != nil {
		p.MinISR = f.shown.MinISR // until a broker that is up says otherwise
	}
	for _, id := range slices.Sorted(maps.Keys(f.mirrors)) {
		if replica, ok := r.lookAtReplica(w, f, id, p); ok || slices.Contains(state.Replicas, id) {
			p.Replicas = append(p.Replicas, replica)
		}
	}
	if at := slices.IndexFunc(p.Replicas, func(replica Replica) bool { return replica.Broker == p.Leader }); at >= 0 {
		for _, replica := range p.Replicas {
			if slices.Contains(state.Replicas, replica.Broker) {
				p.Lag = max(p.Lag, p.Replicas[at].LEO-replica.LEO)
			}
		}
	}
	return p
}

// lookAtReplica reports whether the broker has a log.
func (r *recorder) lookAtReplica(w *driver.World, f *followed, id kafka.BrokerID, p *Partition) (Replica, bool) {
	m, machine := f.mirrors[id], r.engine.FindMachine(id)
	replica := Replica{Broker: id, Removed: m.removed, Why: m.why}
	if machine == nil || machine.Disk.Log(f.id) == nil {
		return replica, false
	}
	broker, l := machine.Process, machine.Disk.Log(f.id)
	replica.Start, replica.HW, replica.LEO, replica.Flushed = l.Start(), l.HighWatermark(), l.End(), machine.Disk.OnDisk(f.id, w.Now())
	replica.Runs = slices.Clone(m.runs[max(0, len(m.runs)-maxRuns):])
	replica.Earlier = len(m.runs) > maxRuns
	if len(f.txns) > 0 {
		replica.LSO = new(l.LastStable())
	}

	own := broker.Replica(f.id)
	if w.State(id) == driver.Down || own == nil || own.State() == nil {
		return replica, true
	}
	replica.Believes = new(view(own.State()))
	if id == p.Leader || p.MinISR == 0 {
		p.MinISR = own.MinISR()
	}
	if own.IsLeader() {
		config := broker.Config()
		replica.Waiting, replica.MaxLag = own.Purgatory().Len(), config.ReplicaLagTimeMax
		if config.ReplicaLagMaxMessages != kafka.Unlimited {
			replica.MaxMessages = config.ReplicaLagMaxMessages
		}
		for _, progress := range own.Tracker().Followers() {
			if f.mirrors[progress.Follower] != nil {
				since := lagTimer(r.cluster.Profile(), progress, l.End())
				replica.Followers = append(replica.Followers, Follower{Broker: progress.Follower, LEO: progress.LEO, Since: since})
			}
		}
	}
	return replica, true
}

// lagTimer returns the time from which the leader would count a follower's lag, or -1 if it would not.
func lagTimer(profile *kafka.Profile, progress isr.Progress, leo int64) time.Duration {
	switch {
	case progress.LEO == leo && profile.Has(rule.EqualLEOStaysInSync):
		return -1
	case profile.Has(rule.LagByCaughtUpTime):
		return max(progress.LastCaughtUp, -1)
	}
	return max(progress.LastFetch, -1)
}

// account adds what the checker and the doctor say, and makes a frame in which records are lost stand out.
func (r *recorder) account(frame *Frame, f *followed, p *Partition) {
	totals, _ := r.cluster.Partition(f.id).Totals() // it exists
	p.Acked, p.Failed, p.Lost, p.Duplicated, p.Diverged = totals.Acked, totals.Failed, totals.Lost, totals.Duplicated, totals.Diverged
	before := f.shown
	if before == nil {
		before = &Partition{}
	}
	if p.Lost > before.Lost && (frame.Weight == Notable || frame.Weight == Step && before.Lost == 0) {
		frame.Weight = Damage
	}
	p.Findings = r.diagnose(frame, f, p, before.Findings)
	p.LostRecords = before.LostRecords
	if p.Lost == before.Lost && len(p.Consumers) == 0 {
		return
	}
	report := r.cluster.Report()
	p.LostRecords = lostRecords(report.Losses, f.id)
	f.keepSome(p.LostRecords, 2*maxRecords)
	for _, counts := range report.Consumers {
		if at := slices.IndexFunc(p.Consumers, func(c Consumer) bool { return c.Group == counts.Group }); at >= 0 && counts.Partition == f.id {
			p.Consumers[at].Skipped, p.Consumers[at].Repeated = counts.Skipped, counts.Repeated
		}
	}
}

func lostRecords(losses []outcome.Loss, tp kafka.TopicPartition) (runs []Run) {
	for _, loss := range losses {
		for _, lost := range loss.Records {
			if loss.Partition == tp && len(runs) < maxRuns {
				runs = append(runs, Run{Offset: lost.Offset, Count: lost.Count, Epoch: kafka.NoEpoch, First: lost.First})
			}
		}
	}
	return runs
}
