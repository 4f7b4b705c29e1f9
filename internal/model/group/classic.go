package group

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// classic is the members of a group that uses JoinGroup and SyncGroup.
//
//	Empty → PreparingRebalance → CompletingRebalance → Stable
//	        all join             the leader assigns
//
// Any change of the members leads back to PreparingRebalance.
type classic struct {
	*group
	state kafka.GroupState
	since time.Duration // when it entered that state, or unknownTime

	generation             int32
	protocolType, protocol string
	leader                 string
	// subscribed is the topics that the generation's members read, or nil if they are not consumers.
	subscribed map[string]bool
	inLog      bool

	joined     []*member // in the order of their first join
	byID       map[string]*member
	byInstance map[string]*member
	// promised has the ids that were given out, and that nobody has joined with yet.
	promised map[string]*deadline
	// supporters counts the members that support each protocol, and waiting those whose JoinGroup is parked.
	supporters map[string]int
	waiting    int

	// rebalance is the time left to join, and then to sync.
	rebalance *deadline
	delay     initialDelay
}

const unknownTime time.Duration = -1

type member struct {
	id, instance                     string
	client                           protocol.Client
	sessionTimeout, rebalanceTimeout time.Duration
	protocols                        []protocol.Protocol
	assignment                       []byte

	session *deadline
	// isNew lasts until the member's first generation begins, and mustSync from each beginning until its SyncGroup.
	isNew, mustSync bool
	join            parked[protocol.JoinGroup]
	sync            parked[protocol.SyncGroup]
}

// parked is a request that waits for the other members, if request is not nil.
type parked[R any] struct {
	request *R
	reply   reply
}

func (p *parked[R]) release() {
	was := *p
	*p = parked[R]{}
	was.reply(was.request)
}

func newClassic(g *group) *classic {
	return &classic{group: g, state: kafka.GroupEmpty, since: g.host.Now()}
}

// classicGroup returns a group's classic members, or nil.
func (s *shard) classicGroup(name string) *classic {
	if g := s.groups[name]; g != nil {
		c, _ := g.members.(*classic)
		return c
	}
	return nil
}

func (c *classic) enter(state kafka.GroupState) {
	c.state, c.since = state, c.host.Now().Truncate(time.Millisecond)
	c.checkSoon()
}

func (c *classic) add(m *member) {
	if c.byID == nil {
		c.byID, c.byInstance, c.supporters = map[string]*member{}, map[string]*member{}, map[string]int{}
	}
	c.joined, c.byID[m.id] = append(c.joined, m), m
	if m.instance != "" {
		c.byInstance[m.instance] = m
	}
	c.support(m, +1)
}

func (c *classic) support(m *member, change int) {
	for i, p := range m.protocols {
		if !slices.ContainsFunc(m.protocols[:i], func(earlier protocol.Protocol) bool { return earlier.Name == p.Name }) {
			c.supporters[p.Name] += change
		}
	}
}

// takeOut removes a member. The caller sees to the rebalance.
func (c *classic) takeOut(m *member, cause event.GroupChange, reason string) {
	c.emitLeft(m.id, m.client, cause, reason)
	c.refuse(m, kafka.ErrUnknownMemberID)
	m.session.stop()
	c.joined = slices.DeleteFunc(c.joined, func(other *member) bool { return other == m })
	delete(c.byID, m.id)
	delete(c.byInstance, m.instance)
	c.support(m, -1)
}

// evict removes a member, and has the others share its work.
func (c *classic) evict(m *member, cause event.GroupChange, reason string) {
	c.takeOut(m, cause, reason)
	c.prepare(m.id, cause)
	c.completeIfAllJoined()
}

// refuse answers whatever a member has parked.
func (c *classic) refuse(m *member, err kafka.Error) {
	if m.join.request != nil {
		m.join.request.Err = err
		c.releaseJoin(m)
	}
	if m.sync.request != nil {
		m.sync.request.Err = err
		m.sync.release()
	}
}

func (c *classic) heardFrom(m *member) { c.expectWithin(m, m.sessionTimeout) }

func (c *classic) expectWithin(m *member, timeout time.Duration) {
	if m.session == nil {
		m.session = newDeadline(c.host, func() {
			// A member cannot send heartbeats while its request is parked. Its session starts again with the answer.
			if m.isNew || m.join.request == nil && m.sync.request == nil {
				c.evict(m, event.SessionTimedOut, "")
			}
		})
	}
	m.session.set(timeout, m.client.Real)
}

// find returns the member that a request is from.
func (c *classic) find(id, instance string) (*member, kafka.Error) {
	m := c.byID[id]
	switch holder := c.byInstance[instance]; {
	case holder != nil && holder != m:
		return nil, kafka.ErrFencedInstanceID
	case m == nil || instance != "" && holder == nil:
		return nil, kafka.ErrUnknownMemberID
	}
	return m, kafka.NoError
}

// current is find for a request that must be of this generation.
func (c *classic) current(from protocol.Member) (*member, kafka.Error) {
	m, err := c.find(from.MemberID, from.InstanceID)
	if m != nil && from.Generation != c.generation {
		return nil, kafka.ErrIllegalGeneration
	}
	return m, err
}

// store writes the members to the log, from which the next coordinator will take them.
func (c *classic) store(assignments func(*member) []byte, done func(kafka.Error)) {
	c.inLog = true
	c.log.Write(coordinator.Write{
		Records: []log.Record{{Key: groupKey(classicType, c.name), Value: c.value(assignments)}},
		Done: func(err kafka.Error) {
			if !c.dead {
				done(c.writeError(err, kafka.ErrRebalanceInProgress, kafka.ErrUnknownServerError))
			}
		},
	})
}

func assigned(m *member) []byte { return m.assignment }

func (m *member) metadata(name string) []byte {
	for _, p := range m.protocols {
		if p.Name == name {
			return p.Metadata
		}
	}
	return nil
}

// noteSubscriptions reads the members' topics, as each generation begins.
func (c *classic) noteSubscriptions() {
	if c.subscribed = nil; c.protocolType != protocol.ConsumerProtocol {
		return
	}
	topics := map[string]bool{}
	for _, m := range c.joined {
		subscription, ok := protocol.ParseSubscription(m.metadata(c.protocol))
		if !ok {
			return
		}
		for _, topic := range subscription.Topics {
			topics[topic] = true
		}
	}
	c.subscribed = topics
}

func (c *classic) size() int { return len(c.joined) }

func (c *classic) describe(withMembers bool) protocol.GroupDescription {
	d := protocol.GroupDescription{Name: c.name, State: c.state, ProtocolType: c.protocolType, Generation: c.generation, Size: len(c.joined)}
	if c.state == kafka.GroupStable {
		d.Protocol = c.protocol
	}
	for i := 0; withMembers && i < len(c.joined); i++ {
		m := c.joined[i]
		described := protocol.MemberDescription{MemberID: m.id, InstanceID: m.instance, Client: m.client}
		if c.state == kafka.GroupStable {
			described.Metadata, described.Assignment = m.metadata(c.protocol), m.assignment
		}
		if c.protocolType == protocol.ConsumerProtocol {
			described.Partitions = protocol.ParseAssignment(described.Assignment)
		}
		if c.has(rule.NewGroupCoordinator) { // it tells of the last assignment during a rebalance too
			described.Assignment = m.assignment
		}
		d.Members = append(d.Members, described)
	}
	return d
}

// admitCommit lets anyone commit while there are no members. A member may until the next generation has begun.
func (c *classic) admitCommit(r *protocol.OffsetCommit) kafka.Error {
	if r.Generation < 0 && c.state == kafka.GroupEmpty {
		return kafka.NoError
	}
	m, err := c.current(r.Member)
	switch {
	case m == nil:
		return err
	case c.state == kafka.GroupCompletingRebalance:
		return kafka.ErrRebalanceInProgress
	}
	c.heardFrom(m)
	return kafka.NoError
}

func (*classic) admitFetch(*protocol.OffsetFetch) kafka.Error { return kafka.NoError }

func (c *classic) guards(topic string) kafka.Error {
	switch {
	case c.state == kafka.GroupEmpty:
	case c.protocolType != protocol.ConsumerProtocol:
		return kafka.ErrNonEmptyGroup
	case c.subscribed == nil || c.subscribed[topic]:
		return kafka.ErrGroupSubscribedToTopic
	}
	return kafka.NoError
}

func (c *classic) retainedFrom(topic string, committedAt time.Duration) (time.Duration, event.OffsetRemoval) {
	switch {
	case c.protocolType == "", c.state == kafka.GroupEmpty && c.since == unknownTime:
		return committedAt, event.CommitTooOld
	case c.state == kafka.GroupEmpty:
		return c.since, event.GroupEmptyTooLong
	case !c.has(rule.UnsubscribedOffsetsExpire) || c.subscribed == nil || c.subscribed[topic]:
	// While an empty group takes its first members, subscribed is still that of the empty generation.
	case c.state == kafka.GroupStable || !c.has(rule.ExpiryWaitsForStableGroup):
		return committedAt, event.CommitTooOld
	}
	return kafka.Never, ""
}

func (c *classic) expire(id string) {
	if m := c.byID[id]; m != nil {
		c.evict(m, event.MemberExpired, "")
	}
}

func (c *classic) resume() {
	c.noteSubscriptions()
	for _, m := range c.joined {
		c.heardFrom(m)
	}
}

func (c *classic) end() {
	for _, m := range c.joined {
		c.refuse(m, kafka.ErrNotCoordinator)
		m.session.stop()
	}
	for _, promise := range c.promised {
		promise.stop()
	}
	if c.rebalance != nil {
		c.rebalance.stop()
	}
}

func (c *classic) tombstones() []log.Record {
	if !c.inLog {
		return nil
	}
	return []log.Record{{Key: groupKey(classicType, c.name)}}
}
