package check

import (
	"context"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// harm is what a failure does to a partition, from the least to the worst.
type harm uint8

const (
	unharmed harm = iota
	refusing
	offline
	lost
)

func (h harm) cause() string { return [...]string{"", "under-min-isr", "offline", "lost"}[h] }

// outage is brokers that shut down, and others that then die with their disks.
type outage struct{ stop, lose brokerList }

func (o outage) struck() brokerList { return brokers.Sorted(o.stop, o.lose) }

func (o outage) role(id kafka.BrokerID) byte {
	switch {
	case slices.Contains(o.lose, id):
		return 'l'
	case slices.Contains(o.stop, id):
		return 's'
	}
	return '-'
}

func (o outage) touches(p *partition) bool {
	return slices.ContainsFunc(p.Replicas, func(id kafka.BrokerID) bool { return o.role(id) != '-' })
}

// look is what the engine has of one partition at one moment.
type look struct {
	// state is unharmed, refusing or offline.
	state harm
	isr   brokerList
	// committed and held are the HW and the log end of the leader or, without one, the highest of any replica.
	committed, held int64
	lost            int64
}

// fate is what an outage did to one partition.
type fate struct {
	before, during look
	lost           bool
	// doubtful is set if the run did not have the partition as the input does.
	doubtful bool
}

// outage returns the state that the outage put the partition in, or made worse.
func (f fate) outage() harm {
	if f.during.state > f.before.state || f.during.state == refusing && len(f.during.isr) < len(f.before.isr) {
		return f.during.state
	}
	return unharmed
}

func (f fate) worst() harm {
	if f.lost {
		return lost
	}
	return f.outage()
}

// try plays an outage on a sample, among some brokers. It returns the fate of each partition that the sample stands for.
func (c *cluster) try(ctx context.Context, s sample, ids brokerList, o outage) ([]fate, *script.Scenario, error) {
	b, err := c.rebuild(ctx, s, ids)
	if err != nil {
		return nil, nil, err
	}
	defer b.close()
	b.section("Each partition that is concerned and takes writes gets a record with acks=all.")
	for i, l := range b.look() {
		if l.state == unharmed && o.touches(s.members[i]) {
			b.do(ctx, &script.Produce{Partition: b.names[i]})
		}
	}
	before := b.look()
	c.strike(ctx, b, ids, o)
	during := b.look()
	b.noteOutage(ctx, before, during)
	after := during
	if o.lose != nil {
		b.section("The lost brokers come back with blank disks.")
		b.do(ctx, fault(event.Start, o.lose), b.notice())
		after = b.look()
	}
	members := make([]fate, len(s.members))
	for i, name := range b.names {
		members[i] = fate{
			before: before[i], during: during[i],
			lost:     o.touches(s.members[i]) && (after[i].lost > before[i].lost || min(during[i].held, after[i].held) < before[i].committed),
			doubtful: b.unlike[name] || during[i].state != offline && len(during[i].isr) > 1 && !brokers.Subset(during[i].isr, before[i].isr),
		}
		if members[i].lost {
			b.comment("%v had committed up to offset %d.", name, before[i].committed)
			b.note(script.Subject{Kind: script.OfPartition, Partition: name}, "leader", "leo", "lost")
		}
	}
	b.note(script.Subject{}, "lost")
	fates := make([]fate, len(s.of))
	for i, member := range s.of {
		fates[i] = members[member]
	}
	return fates, b.scenario, b.failure(ctx)
}

func (c *cluster) strike(ctx context.Context, b *bench, ids brokerList, o outage) {
	if stop := brokers.Without(o.stop, c.down...); stop != nil {
		b.section("A controlled shutdown of %s.", phrase.Brokers(stop))
		b.do(ctx, fault(event.Stop, stop), b.notice())
	}
	if o.lose == nil {
		return
	}
	b.section("The loss of %s, with all that is on disk.", phrase.Brokers(o.lose))
	// An old controller that takes over leaves the dead in the ISRs until the next write, which would hide the harm.
	if left := brokers.Without(ids, slices.Concat(c.down, o.struck())...); left != nil && snapshot.OnZooKeeper(c.profile) && !c.profile.Has(rule.FailoverDropsDeadReplicas) {
		if controller, _ := b.session.Cluster().Controller(); slices.Contains(o.lose, controller) {
			b.do(ctx, &script.Failover{To: &left[0]})
		}
	}
	if up := brokers.Without(o.lose, c.down...); up != nil {
		b.do(ctx, fault(event.Crash, up))
	}
	for _, id := range o.lose {
		b.do(ctx, &script.Disk{Broker: id, Wipe: true})
	}
	b.do(ctx, b.notice())
}

func fault(kind event.FaultKind, ids brokerList) *script.Fault {
	return &script.Fault{Kind: kind, Nodes: script.Nodes{IDs: ids}}
}

// notice waits until the controller has noticed a broker's coming or going, and every broker has heard.
func (b *bench) notice() *script.Wait {
	config := b.engine().Setup().Broker
	return &script.Wait{Duration: max(config.BrokerSessionTimeout, config.ZooKeeperSessionTimeout)*5/4/time.Second*time.Second + 10*time.Second}
}

func (b *bench) look() []look {
	cluster, states := b.session.Cluster(), map[kafka.TopicPartition]harm{}
	health := cluster.Health()
	for state, ids := range map[harm][]kafka.TopicPartition{offline: health.Offline, refusing: health.UnderMinISR} {
		for _, id := range ids {
			states[id] = state
		}
	}
	looks := make([]look, len(b.names))
	for i, name := range b.names {
		p := cluster.Partition(name)
		state, err := p.State()
		totals, _ := p.Totals() // it fails only where State does
		if b.err == nil {
			b.err = err
		}
		l := look{state: states[name], isr: state.ISR, committed: state.HW, held: state.LEO, lost: totals.Lost}
		if l.state == offline {
			l.committed, l.held = 0, 0
			for _, id := range state.Replicas {
				if r, err := p.Replica(id); err == nil { // a blank disk has none
					l.committed, l.held = max(l.committed, r.HW), max(l.held, r.LEO)
				}
			}
		}
		looks[i] = l
	}
	return looks
}

// noteOutage expects the partitions that were harmed to be so, and shows one refusal.
func (b *bench) noteOutage(ctx context.Context, before, during []look) {
	b.note(script.Subject{}, "offline", "under-min-isr")
	shown := false
	for i, name := range b.names {
		harmed := fate{before: before[i], during: during[i]}.outage()
		if harmed != unharmed {
			b.note(script.Subject{Kind: script.OfPartition, Partition: name}, "leader", "isr")
		}
		if harmed == refusing && !shown {
			b.do(ctx, &script.Produce{Partition: name})
			b.note(script.Subject{}, "error")
			shown = true
		}
	}
}
