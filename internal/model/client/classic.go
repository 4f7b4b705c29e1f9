package client

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// joinGrace is how much longer than the coordinator a member waits for a rebalance.
const joinGrace = 5 * time.Second

// classicMember is a member of a classic group. All members join each generation together, and one of them assigns.
type classicMember struct {
	c     *Consumer
	as    protocol.Member
	state memberState

	rejoin     bool // the next poll must join again
	prepared   bool // it has committed, and given up what it must, for that
	asking     bool // a JoinGroup or a SyncGroup is outstanding
	lost       bool // it has been thrown out, and still holds partitions
	assignment []kafka.TopicPartition
	assigned   bool // no poll has taken up the assignment yet

	// What a leader keeps: the answer to its join until it has assigned, and then the sizes of the topics.
	joined *protocol.JoinGroup
	sizes  map[string]int
	image  *metadata.Image

	beat, session    node.Timer
	beatDue, beating bool
}

type memberState int

const (
	unjoined memberState = iota
	rebalancing
	stable
)

func newClassicMember(c *Consumer) *classicMember {
	m := &classicMember{c: c, as: c.outsider(), rejoin: true}
	m.as.InstanceID = c.config.InstanceID
	m.beat = c.env.NewTimer(func() {
		m.beatDue = true
		m.tick()
	})
	m.session = c.env.NewTimer(func() { c.coordinator.lose(kafka.ErrRequestTimedOut) })
	return m
}

func (m *classicMember) poll() bool {
	c := m.c
	// The heartbeat thread rests while a join is outstanding, so the answer waits for a poll, and the session runs meanwhile.
	if m.joined != nil {
		m.sync()
	}
	if m.assigned {
		m.takeAssignment()
	}
	m.rejoin = m.rejoin || m.topicsGrew()
	known := c.coordinator.ready()
	if m.rejoin && m.state != rebalancing && known && !m.asking {
		if !m.prepared {
			m.prepare()
		}
		if m.prepared {
			m.join()
		}
	}
	if m.beatDue {
		m.heartbeat()
	}
	return !m.lost && (known && !m.rejoin || c.profile.Has(rule.PollsThroughRebalance))
}

// prepare commits. Then an eager member gives up all its partitions, and a cooperative one keeps them.
func (m *classicMember) prepare() {
	c := m.c
	revoke := func() {
		if m.lost || !cooperates(c.config.Assignors) {
			c.revoke(nil, m.lost)
		}
		if m.lost {
			m.assignment = nil
		}
		m.prepared, m.lost, m.sizes = true, false, nil
	}
	if m.lost || cooperates(c.config.Assignors) && !c.config.AutoCommit {
		revoke()
	} else {
		c.commitBeforeRevoking(revoke)
	}
}

func (m *classicMember) join() {
	c := m.c
	request := &protocol.JoinGroup{
		Member: m.as, Client: c.identity(), ProtocolType: protocol.ConsumerProtocol,
		SessionTimeout: c.config.SessionTimeout, RebalanceTimeout: c.config.SessionTimeout, TwoSteps: c.profile.Has(rule.JoinInTwoSteps),
	}
	if c.profile.Has(rule.HeartbeatThread) {
		request.RebalanceTimeout = c.config.MaxPollInterval
	}
	for _, a := range c.config.Assignors {
		subscription := protocol.Subscription{Topics: []string{c.topic}, Owned: c.owned()}
		if a == Sticky {
			subscription.Owned = m.assignment
		}
		request.Protocols = append(request.Protocols, protocol.Protocol{Name: string(a), Metadata: subscription.Encode()})
	}
	timeout := c.requestTimeout
	if c.profile.Has(rule.CommitTimeout) {
		timeout = max(timeout, request.RebalanceTimeout+joinGrace)
	}
	m.state = rebalancing
	m.session.Stop()
	m.ask(request, &request.Err, timeout, func(err kafka.Error) {
		if err == kafka.NoError || err == kafka.ErrMemberIDRequired {
			m.as.MemberID = request.MemberID
		}
		if err == kafka.NoError {
			m.as.Generation, m.joined, m.image = request.Generation, request, nil
		}
	})
}

// ask sends one step of a rebalance. If that fails, the next poll begins again.
func (m *classicMember) ask(request node.Message, code *kafka.Error, timeout time.Duration, done func(kafka.Error)) {
	m.asking = true
	m.c.coordinator.call(request, code, timeout, func(err kafka.Error) {
		if m.asking = false; m.state != rebalancing {
			return // it has left meanwhile
		}
		if done(err); err != kafka.NoError {
			m.state = unjoined
			m.refused(m.as, err)
			if !err.Retriable() && !rejoins(err) {
				m.c.fail(fmt.Sprintf("it cannot join its group: %v", err))
			}
		}
	})
}

func rejoins(err kafka.Error) bool {
	return err == kafka.ErrUnknownMemberID || err == kafka.ErrIllegalGeneration || err == kafka.ErrRebalanceInProgress || err == kafka.ErrMemberIDRequired
}

// sync fetches the member's assignment. The leader assigns for everyone, after a look at the metadata if it lacks a topic.
func (m *classicMember) sync() {
	c, joined := m.c, m.joined
	if !c.coordinator.ready() {
		return
	}
	request := &protocol.SyncGroup{Member: m.as}
	if joined.Leader == joined.MemberID {
		members := subscribers(joined.Members)
		var known bool
		if m.sizes, known = topicSizes(members, c.image); !known && m.image == nil {
			m.image = c.image
			c.refresh()
		}
		if !known && c.stale {
			return
		}
		request.Assignments = Assignor(joined.Protocol).assign(members, m.sizes)
	}
	m.joined = nil
	m.ask(request, &request.Err, c.requestTimeout, func(err kafka.Error) {
		if err == kafka.NoError {
			m.state, m.rejoin, m.prepared = stable, false, false
			m.assignment, m.assigned = protocol.ParseAssignment(request.Assignment), true
			m.beatDue = false
			m.beat.Reset(m.interval())
		}
	})
}

// takeAssignment ends a rebalance. A cooperative member that gives up partitions starts a second one, which hands them on.
func (m *classicMember) takeAssignment() {
	c := m.c
	m.assigned = false
	if !c.loses(m.assignment) {
		c.reassign(m.assignment)
		return
	}
	c.commitBeforeRevoking(func() {
		if m.rejoin = true; !m.lost {
			c.reassign(m.assignment)
		}
	})
}

// topicsGrew reports whether the leader has heard of partitions that it did not assign.
func (m *classicMember) topicsGrew() (grew bool) {
	if m.state != stable || m.image == m.c.image {
		return false
	}
	m.image = m.c.image
	for topic, size := range m.sizes {
		grew = grew || topicSize(m.image, topic) != size
	}
	return grew
}

func (m *classicMember) tick() {
	if m.c.leaders == nil {
		m.c.refresh() // its topic is missing
	}
	if m.beatDue && (m.c.profile.Has(rule.HeartbeatThread) || m.c.polling()) {
		m.heartbeat()
	}
}

func (m *classicMember) interval() time.Duration {
	return max(m.c.config.HeartbeatInterval, node.MinRetry)
}

// heartbeat also doubts a coordinator that stays silent for as long as the session has left.
func (m *classicMember) heartbeat() {
	c := m.c
	if m.state != stable || m.beating || !c.coordinator.ready() {
		return
	}
	m.beatDue, m.beating = false, true
	m.beat.Reset(m.interval())
	m.session.Reset(c.config.SessionTimeout - c.config.HeartbeatInterval)
	as := m.as
	request := &protocol.Heartbeat{Member: as}
	c.coordinator.call(request, &request.Err, c.requestTimeout, func(err kafka.Error) {
		m.beating, m.beatDue = false, m.beatDue || err.Retriable()
		if m.session.Stop(); m.state == stable {
			m.refused(as, err)
		}
	})
}

func (m *classicMember) signature() (protocol.Member, kafka.Error) {
	switch m.state {
	case rebalancing:
		return m.as, kafka.ErrRebalanceInProgress
	case unjoined:
		return m.as, kafka.ErrUnknownMemberID
	}
	return m.as, kafka.NoError
}

func (m *classicMember) refused(as protocol.Member, err kafka.Error) {
	switch {
	case as != m.as:
	case err == kafka.ErrRebalanceInProgress:
		m.rejoin = true
	case err == kafka.ErrUnknownMemberID:
		m.as.MemberID = ""
		m.dropOut()
	case err == kafka.ErrIllegalGeneration:
		m.dropOut()
	case err == kafka.ErrFencedInstanceID:
		m.c.fail("another process has taken its group.instance.id")
	}
}

func (m *classicMember) dropOut() {
	m.as.Generation, m.state, m.joined = protocol.NoGeneration, unjoined, nil
	m.rejoin, m.lost, m.prepared, m.assigned = true, true, false, false
	m.close()
}

// leave says nothing for a static member, which keeps its partitions until its session ends.
func (m *classicMember) leave(reason string, done func()) {
	c, id := m.c, m.as.MemberID
	m.as.MemberID = ""
	m.dropOut()
	if id == "" || m.as.InstanceID != "" || c.coordinator.conn == nil {
		done()
		return
	}
	request := &protocol.LeaveGroup{Group: m.as.Group, Members: []protocol.Leaver{{MemberID: id, Reason: reason}}}
	c.coordinator.call(request, &request.Err, c.requestTimeout, func(kafka.Error) { done() })
}

func (m *classicMember) close() {
	m.beatDue = false
	m.beat.Stop()
	m.session.Stop()
}
