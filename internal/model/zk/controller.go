package zk

import (
	"path"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// firstRebalance is how long a new controller waits before it first looks at the balance of leaders.
const firstRebalance = 5 * time.Second

// controller is one broker's term as the controller. All that it knows is what it
// last read: leaders change ISRs behind its back, and it may have been replaced.
type controller struct {
	*thread
	cache
	agent *agent

	epoch        int32
	epochVersion int32 // of /controller_epoch, when this controller wrote it

	channels  map[kafka.BrokerID]*channel
	rebalance node.Timer
}

func newController(c *candidate, epoch, epochVersion int32) *controller {
	return &controller{
		thread: &c.thread, cache: newCache(), agent: c.agent, epoch: epoch, epochVersion: epochVersion,
		channels:  map[kafka.BrokerID]*channel{},
		rebalance: c.agent.env.NewTimer(func() { c.whileActive((*controller).onRebalanceDue) }),
	}
}

func (c *controller) has(rule kafka.Rule) bool { return c.agent.has(rule) }

func (c *controller) close() {
	c.rebalance.Stop()
	for _, b := range c.image.Brokers() {
		c.channels[b.ID].close()
	}
}

// fenced makes a write fail if a later controller has been elected, where Kafka does that.
func (c *controller) fenced(write server.Op) server.Op {
	if !c.has(rule.ControllerWritesFenced) {
		return write
	}
	return server.Multi(server.Check(controllerEpochPath, c.epochVersion), write)
}

// takeOver loads the cluster from ZooKeeper, and finishes whatever the last controller left undone.
func (c *controller) takeOver() {
	c.readBrokers(true, func(brokers []metadata.Broker) { c.addBrokers(brokers) })
	c.readNewTopics(func(partitions []*partition) { c.refresh(partitions) })
	c.readDeletions()
	c.then(c.resumeDeletions)
	c.then(func() {
		// Brokers must know who is alive before they are told whom to follow.
		c.sendMetadata()
		c.sendRoles(c.partitions(), c.onlineReplicas)
		if c.has(rule.FailoverDropsDeadReplicas) {
			for _, id := range c.offlineHosts() {
				c.takeOffline(id, c.partitionsOn(id), because("the new controller finds broker %v dead", id))
			}
		}
	})
	c.then(func() { c.electWhereLeaderless(c.partitions()) })
	c.then(c.resumeAllReassignments)
	c.then(c.onISRNotifications)
	c.then(c.onDirEvents)
	c.then(func() {
		if c.agent.broker.Config().AutoLeaderRebalance {
			c.rebalance.Reset(firstRebalance)
		}
	})
}

// onWatch handles a watch that fired. A watch says only where to look: each handler reads ZooKeeper again.
func (c *controller) onWatch(what server.Notification) {
	switch p := what.Path; {
	case p == brokersPath:
		c.readBrokers(true, c.onBrokerChange)
	case p == topicsPath:
		c.readNewTopics(c.electWhereLeaderless)
	case p == deletionsPath:
		c.readDeletions()
		c.then(c.resumeDeletions)
	case p == isrChangesPath:
		c.onISRNotifications()
	case p == dirEventsPath:
		c.onDirEvents()
	case p == PlanPath:
		c.onPlanChange(what.Change)
	case path.Dir(p) == topicsPath:
		c.onTopicChange(path.Base(p))
	default:
		c.finishIfCaughtUp(c.moving[stateOwner(p)])
	}
}

// readBrokers adds the steps that list the registered brokers, by id.
func (t *thread) readBrokers(watch bool, use func([]metadata.Broker)) {
	list := server.Children(brokersPath)
	if watch {
		list = list.Watched()
	}
	t.ask(list, func(ids server.Result) {
		t.call(gets(brokersPath, ids.Children()), func(found []server.Result) {
			var brokers []metadata.Broker
			for _, r := range found {
				if b := value[brokerNode](r); r.Err == nil {
					brokers = append(brokers, metadata.Broker{ID: b.id, Rack: b.rack, Epoch: r.Created})
				}
			}
			slices.SortFunc(brokers, func(a, b metadata.Broker) int { return int(a.ID) - int(b.ID) })
			use(brokers)
		})
	})
}

// onBrokerChange compares the registered brokers with those in the cache. Without
// broker epochs, one that left and came back between two readings goes unnoticed.
func (c *controller) onBrokerChange(registered []metadata.Broker) {
	epochs := c.has(rule.ControlRequestBrokerEpoch)
	var started, bounced []metadata.Broker
	for _, b := range registered {
		if known, ok := c.image.Broker(b.ID); !ok {
			started = append(started, b)
		} else if epochs && b.Epoch > known.Epoch {
			bounced = append(bounced, b)
		}
	}
	dead := brokers.Without(brokerIDs(c.image.Brokers()), brokerIDs(registered)...)
	for _, id := range slices.Concat(dead, brokerIDs(bounced)) {
		c.closeChannel(id)
	}
	c.then(func() {
		if !epochs {
			c.removeBrokers(dead)
		}
		c.onBrokerStartup(started)
	})
	c.then(func() { c.onBrokerFailure(brokerIDs(bounced)) })
	c.then(func() { c.onBrokerStartup(bounced) })
	c.then(func() { c.onBrokerFailure(dead) })
}

// onBrokerStartup tells new brokers their roles, and tries again what was waiting for them.
func (c *controller) onBrokerStartup(started []metadata.Broker) {
	if len(started) == 0 {
		return
	}
	ids := brokerIDs(started)
	c.addBrokers(started)
	c.sendMetadata()
	c.sendRolesTo(ids)
	c.electWhereLeaderless(c.partitions())
	c.then(func() {
		c.resumeReassignments(func(p *partition) bool { return len(brokers.Within(p.target, ids)) > 0 })
	})
	c.then(c.resumeDeletions)
}

// onBrokerFailure elects new leaders first, and then takes the dead out of the ISRs that still have them.
func (c *controller) onBrokerFailure(dead []kafka.BrokerID) {
	if len(dead) == 0 {
		return
	}
	c.removeBrokers(dead)
	c.electWhereLeaderless(c.partitions())
	for _, id := range dead {
		c.takeOffline(id, c.partitionsOn(id), because("broker %v is no longer registered", id))
	}
	c.then(c.sendMetadata)
}

func (c *controller) addBrokers(brokers []metadata.Broker) {
	for _, b := range brokers {
		c.image.SetBroker(b)
		c.channels[b.ID] = newChannel(c, b)
	}
}

func (c *controller) removeBrokers(ids []kafka.BrokerID) {
	for _, id := range ids {
		c.image.RemoveBroker(id)
		delete(c.shuttingDown, id)
		delete(c.channels, id)
	}
}

func brokerIDs(brokers []metadata.Broker) []kafka.BrokerID {
	ids := make([]kafka.BrokerID, len(brokers))
	for i, b := range brokers {
		ids[i] = b.ID
	}
	return ids
}
