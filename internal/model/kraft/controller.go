package kraft

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// controller is the process of the node [kafka.Quorum]: Kafka's QuorumController.
// It handles one request or timer at a time, and commits what that decided as a whole.
type controller struct {
	env     node.Env
	profile *kafka.Profile
	static  kafka.Settings
	config  *kafka.BrokerConfig // with the defaults for all brokers

	// What the metadata log holds, and so survives a failover.
	log          *metadataLog
	index        index
	incarnations map[kafka.BrokerID]uint64
	topicConfigs map[string]topicConfig
	recoveries   map[kafka.TopicPartition]*uncleanRecovery

	// What lives only in the memory of the quorum's leader.
	epoch       int32
	active      bool // false while the quorum has no leader
	sessions    map[kafka.BrokerID]*session
	tasks       []*task // the first checks the sessions
	sessionWoke func()  // bound once
}

func newController(env node.Env, config control.Config) *controller {
	c := &controller{
		env: env, profile: config.Profile, static: config.Settings, config: config.Broker,
		log:          newMetadataLog(env, config.Profile),
		index:        newIndex(),
		incarnations: map[kafka.BrokerID]uint64{},
		topicConfigs: map[string]topicConfig{},
		recoveries:   map[kafka.TopicPartition]*uncleanRecovery{},
	}
	c.addTasks()
	c.activate()
	return c
}

// Image implements [control.Store].
func (c *controller) Image() *metadata.Image { return c.log.image.Publish() }

// BrokerSettings implements [control.Store].
func (c *controller) BrokerSettings(id kafka.BrokerID) kafka.Settings {
	return c.log.brokerSettings[id]
}

// Controller implements [control.Store].
func (c *controller) Controller() (kafka.BrokerID, int32) {
	if !c.active {
		return kafka.NoBroker, c.epoch
	}
	return kafka.Quorum, c.epoch
}

// Accept implements [node.Process].
func (c *controller) Accept(node.Conn) node.Handler { return &connection{controller: c} }

// connection is the controller's end of one.
type connection struct {
	controller *controller
	poll       *poll // nil until it has carried a fetch
}

// Closed implements [node.Handler]. A lost connection says nothing about a broker's life.
func (c *connection) Closed(node.Conn) {
	if c.poll != nil {
		c.poll.end()
	}
}

// Receive implements [node.Handler].
func (c *connection) Receive(conn node.Conn, m node.Message) {
	fetch, ok := m.(*metadataFetch)
	if !ok {
		c.controller.receive(conn, m)
		return
	}
	if c.poll == nil {
		c.poll = c.controller.log.newPoll(conn)
	}
	c.poll.fetch(fetch.offset)
}

func (c *controller) receive(conn node.Conn, m node.Message) {
	if _, ok := m.(*apiVersions); ok {
		conn.Send(m)
		return
	}
	if !c.active {
		conn.Send(&notController{})
		return
	}
	if _, ok := m.(*failover); ok {
		c.failOver(func() { conn.Send(outcome(nil)) })
		return
	}
	end := c.log.end()
	conn.Send(c.handle(conn.Peer(), m))
	if h, ok := m.(*heartbeat); !ok || c.log.end() != end || !c.noteIdle(conn, h) {
		c.commit()
	}
}

func (c *controller) handle(from kafka.BrokerID, m node.Message) node.Message {
	switch m := m.(type) {
	case *registration:
		c.sessions[from].wake()
		return c.register(from, m)
	case *heartbeat:
		c.sessions[from].wake()
		return c.heartbeat(from, m)
	case *alterPartition:
		return c.alterPartition(from, m)
	case *assignReplicasToDirs:
		return c.assignReplicasToDirs(from, m)
	case *logReport:
		return c.reportLog(from, m)
	case *createTopic:
		return outcome(c.createTopic(m.topic))
	case *createPartitions:
		return outcome(c.createPartitions(m.topic, m.count, m.replicas))
	case *deleteTopic:
		return outcome(c.deleteTopic(m.topic))
	case *alterTopicSettings:
		return outcome(c.alterTopicSettings(m.topic, m.changes))
	case *alterBrokerSettings:
		return outcome(c.alterBrokerSettings(m.broker, m.changes))
	case *electLeader:
		return outcome(c.electLeader(m.partition, m.unclean))
	case *electAllPreferred:
		return outcome(c.electAllPreferred())
	case *survey:
		return &control.Layout{Image: c.log.image.Publish()}
	case *alterReassignments:
		return outcome(c.alterReassignments(m.moves)...)
	}
	return outcome(kafka.ErrInvalidRequest)
}

// commit lets the brokers see what has been appended to the log.
func (c *controller) commit() {
	if c.log.committed != c.log.end() {
		c.wakeTasks()
	}
	c.log.commit(c.index.partitions)
	for _, t := range c.tasks {
		t.schedule()
	}
}

// failOver loses the quorum's leader. The other voters notice when their fetches
// time out and elect one of themselves, which has the same log.
func (c *controller) failOver(done func()) {
	c.env.WakeAll()
	c.active = false
	for _, t := range c.tasks {
		t.cancel()
	}
	voting := time.Duration(c.env.Rand().Int64N(int64(c.config.QuorumElectionTimeout) + 1))
	node.After(c.env, c.config.QuorumFetchTimeout+voting, func() {
		c.activate()
		done()
	})
}

// activate starts an epoch. Heartbeats are not in the log, so the new controller
// gives every unfenced broker a whole session, even one that is long dead.
func (c *controller) activate() {
	c.active = true
	c.epoch++
	c.sessions = map[kafka.BrokerID]*session{}
	for _, b := range c.log.image.Brokers() {
		s := &session{}
		if !b.Fenced {
			s.renew(c.env.Now() + c.config.BrokerSessionTimeout)
		}
		c.sessions[b.ID] = s
	}
	c.env.Emit(&event.ControllerElected{Controller: kafka.Quorum, Epoch: c.epoch})
	c.commit()
}

// setPartition appends a partition's new state to the log.
func (c *controller) setPartition(tp kafka.TopicPartition, old, state *kafka.PartitionState, how event.Election, reason string) {
	c.log.setPartition(tp, old, state)
	c.index.update(tp, old, state)
	if c.profile.Has(rule.CureLastKnownLeader) {
		c.noteHolders(tp, old, state, how)
	}
	c.env.Emit(&event.PartitionChanged{Partition: tp, Old: old, New: state, Election: how, Reason: reason})
}

// setBroker appends a broker's new registration to the log.
func (c *controller) setBroker(b metadata.Broker, m event.Membership, reason string) {
	c.log.setBroker(b)
	c.env.Emit(&event.MembershipChanged{Broker: b.ID, Membership: m, Reason: reason})
}
