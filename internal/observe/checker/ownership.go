package checker

import (
	"fmt"
	"maps"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// ownership is who reads each partition, among the simulated members that are sure to be in their group.
//
// Kafka lets a member read on once the group has gone on without it, and a new coordinator may
// never have heard of one. So a member counts only from its joining until anything casts doubt on that.
type ownership struct {
	joined map[string]kafka.BrokerID // by name, with the coordinator that took it in
	owners map[kafka.TopicPartition]string
}

func (c *Checker) observeOwnership(e event.Event) {
	switch e := e.(type) {
	case *event.MemberJoined:
		if o := &c.group(e.Group).ownership; !e.Real && e.Broker != kafka.NoBroker {
			o.forget(e.ClientID)
			put(&o.joined, e.ClientID, e.Broker)
		}
	case *event.MemberLeft:
		c.group(e.Group).ownership.forget(e.ClientID)
	case *event.ConsumerStopped:
		c.group(e.Consumer).ownership.forget(e.Member)
	case *event.CoordinatorLoaded:
		for _, g := range c.offsetsLog(e.Log).groups {
			g.ownership = ownership{}
		}
	case *event.ConsumerUnassigned:
		if o := &c.group(e.Consumer).ownership; o.owners[e.Partition] == e.Member {
			delete(o.owners, e.Partition)
		}
	}
}

func (o *ownership) forget(name string) {
	delete(o.joined, name)
	maps.DeleteFunc(o.owners, func(_ kafka.TopicPartition, owner string) bool { return owner == name })
}

// checkOwner looks for a member that starts to read what another has not given up.
func (l *ledger) checkOwner(o *ownership, e *event.ConsumerPositioned) {
	coordinator, sure := o.joined[e.Member]
	if !sure {
		return
	}
	if other, owned := o.owners[e.Partition]; owned && other != e.Member && o.joined[other] == coordinator {
		l.raise(e.Time, outcome.PartitionShared, nil,
			fmt.Sprintf("member %s of group %s starts to read %v, which member %s still has", e.Member, e.Consumer, l.name, other), "")
	}
	put(&o.owners, e.Partition, e.Member)
}
