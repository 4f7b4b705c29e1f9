package explore

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/kafka"
)

// An occasion is a step of the protocol: what kind of step it was, and who took part.
type occasion struct {
	kind
	partition   kafka.TopicPartition // or none, if it concerns a whole broker
	actor, peer kafka.BrokerID
}

// A kind is an occasion without its ids, offsets and times, so that runs can be compared.
type kind struct {
	step, how string
	standing  standing // of the actor
	shape     shape    // of the partition
}

// standing is what a broker is to a partition.
type standing uint8

const (
	outsider standing = iota
	eligible
	inSync
	leading
	deposed // it only believes that it leads
)

// shape is the state of a partition, as far as the protocol's rules tell states apart.
type shape struct {
	isr                                int8 // members, of which three stand for more
	internal, leaderless, elr, moving  bool
	proposing, uncommitted, staleEpoch bool // of the leader. The last is a HW below the start of its epoch
}

// storeStep is a change of a partition in the metadata store.
const storeStep = "store"

// occasions makes occasions of a run's events.
type occasions struct{ partitions partmap.Map[course] }

// course is what the events have told of one partition.
type course struct {
	state *kafka.PartitionState
	terms []term // of the brokers that believe that they lead
}

type term struct {
	leader         kafka.BrokerID
	start, hw, leo int64
	proposing      bool
}

func newOccasions(r *Run) *occasions {
	o := &occasions{}
	for _, topic := range r.Cluster().Topics() {
		for _, p := range topic.Partitions {
			*o.course(p.Partition) = course{&kafka.PartitionState{Leader: p.Leader, Replicas: p.Replicas, ISR: p.ISR}, []term{{leader: p.Leader, hw: p.HW, leo: p.LEO}}}
		}
	}
	return o
}

func (o *occasions) course(tp kafka.TopicPartition) *course {
	if o.partitions.Get(tp) == nil {
		o.partitions.Set(tp, &course{})
	}
	return o.partitions.Get(tp)
}

// term returns nil for a broker that does not believe that it leads.
func (c *course) term(id kafka.BrokerID) *term {
	for i := range c.terms {
		if c.terms[i].leader == id {
			return &c.terms[i]
		}
	}
	return nil
}

// of returns the occasion of an event. Its step is empty if the event is of no interest.
func (o *occasions) of(e event.Event) occasion {
	o.follow(e)
	switch e := e.(type) {
	case *event.Appended:
		return o.at(e.Replica, "append", "")
	case *event.HighWatermarkMoved:
		if e.Leader {
			return o.at(e.Replica, "commit", "")
		}
	case *event.Truncated:
		return o.at(e.Replica, "truncate", string(e.Cause))
	case *event.RoleChanged:
		return o.at(e.Replica, "role", "")
	case *event.FetchFailed:
		return o.at(e.Replica, "fetch", e.Err.Error())
	case *event.ISRProposed:
		return o.at(e.Replica, "propose", growth(e.From, e.To)).with(e.From, e.To)
	case *event.ISRConfirmed:
		return o.at(e.Replica, "confirm", growth(e.From, e.To)).with(e.From, e.To)
	case *event.ISRRejected:
		return o.at(e.Replica, "reject", e.Err.Error())
	case *event.PartitionChanged:
		if e.Old != nil {
			leader := event.Replica{Partition: e.Partition, Broker: e.New.Leader}
			return o.at(leader, storeStep, cmp.Or(string(e.Election), growth(e.Old.ISR, e.New.ISR))).with(e.Old.ISR, e.New.ISR)
		}
	case *event.MembershipChanged:
		return ofBroker(e.Broker, "membership", string(e.Membership))
	case *event.SessionChanged:
		return ofBroker(e.Broker, "session", string(e.State))
	case *event.ControllerElected:
		return ofBroker(e.Controller, "controller", "")
	}
	return o.ofCoordinator(e)
}

func (o *occasions) ofCoordinator(e event.Event) occasion {
	at := func(log kafka.TopicPartition, id kafka.BrokerID, step, how string) occasion {
		return o.at(event.Replica{Partition: log, Broker: id}, step, how)
	}
	switch e := e.(type) {
	case *event.CommitAnswered:
		return at(e.Log, e.Broker, "offsets", e.Err.Error())
	case *event.RebalanceStarted:
		return at(e.Log, e.Broker, "rebalance", string(e.Cause))
	case *event.RebalanceEnded:
		return at(e.Log, e.Broker, "assign", "")
	case *event.CoordinatorLoaded:
		return at(e.Log, e.Broker, "load", "")
	case *event.TxnOffsetsAppended:
		return at(e.Log, e.Broker, "pending offsets", "")
	case *event.TxnStateChanged:
		return at(e.Log, e.Broker, string(e.State), string(e.Cause))
	case *event.TxnAppended:
		if e.Marker {
			return o.at(e.Replica, "marker", "")
		}
	}
	return occasion{}
}

func (o *occasions) follow(e event.Event) {
	update := func(r event.Replica, change func(*term)) {
		if t := o.course(r.Partition).term(r.Broker); t != nil {
			change(t)
		}
	}
	switch e := e.(type) {
	case *event.PartitionChanged:
		o.course(e.Partition).state = e.New
	case *event.RoleChanged:
		c := o.course(e.Partition)
		if c.terms = slices.DeleteFunc(c.terms, func(t term) bool { return t.leader == e.Broker }); e.Leader == e.Broker {
			c.terms = append(c.terms, term{leader: e.Broker, start: e.LEO, hw: e.HW, leo: e.LEO})
		}
	case *event.Appended:
		update(e.Replica, func(t *term) { t.leo = e.Offset + int64(e.Count) })
	case *event.HighWatermarkMoved:
		update(e.Replica, func(t *term) { t.hw = e.To })
	case *event.ISRProposed:
		update(e.Replica, func(t *term) { t.proposing = true })
	case *event.ISRConfirmed:
		update(e.Replica, func(t *term) { t.proposing = false })
	case *event.ISRRejected:
		update(e.Replica, func(t *term) { t.proposing = false })
	}
}

// at returns a replica's occasion, in which its peer is the leader.
func (o *occasions) at(r event.Replica, step, how string) occasion {
	c := o.course(r.Partition)
	state := c.state
	if state == nil {
		return occasion{}
	}
	k := kind{step: step, how: how, shape: shape{
		isr: int8(min(len(state.ISR), 3)), internal: kafka.IsInternalTopic(r.Partition.Topic),
		leaderless: state.Leader == kafka.NoBroker, elr: len(state.ELR) > 0, moving: len(state.Adding)+len(state.Removing) > 0,
	}}
	if t := c.term(state.Leader); t != nil {
		k.shape.proposing, k.shape.uncommitted, k.shape.staleEpoch = t.proposing, t.hw < t.leo, t.hw < t.start
	}
	switch {
	case r.Broker == state.Leader:
		k.standing = leading
	case c.term(r.Broker) != nil:
		k.standing = deposed
	case slices.Contains(state.ISR, r.Broker):
		k.standing = inSync
	case slices.Contains(state.ELR, r.Broker):
		k.standing = eligible
	}
	return occasion{k, r.Partition, r.Broker, state.Leader}
}

func ofBroker(id kafka.BrokerID, step, how string) occasion {
	return occasion{kind: kind{step: step, how: how}, actor: id, peer: kafka.NoBroker}
}

// with makes the peer a broker that is in only one of two ISRs.
func (o occasion) with(from, to []kafka.BrokerID) occasion {
	if changed := slices.Concat(brokers.Without(to, from...), brokers.Without(from, to...)); len(changed) > 0 {
		o.peer = changed[0]
	}
	return o
}

func growth(from, to []kafka.BrokerID) string {
	return [...]string{"shrink", "keep", "expand"}[1+cmp.Compare(len(to), len(from))]
}
