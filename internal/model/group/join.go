package group

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// newMemberTimeout is how long a member may wait for its first generation. Until then its client cannot leave, since it has no id.
const newMemberTimeout = 5 * time.Minute

// initialDelay holds back an empty group's rebalance, so that members that start together cause only one.
type initialDelay struct {
	running bool
	// extend means that a member has joined since the delay last began. left is how long it may yet go on.
	extend     bool
	step, left time.Duration
}

func (c *Coordinator) joinConfig(isReal bool) kafka.JoinConfig {
	if isReal {
		return c.config.Real
	}
	return c.config.Simulated
}

func (s *shard) join(r *protocol.JoinGroup, answer reply) {
	var c *classic
	if c, r.Err = s.admitJoin(r); c == nil {
		answer(r)
		return
	}
	waiter := parked[protocol.JoinGroup]{r, answer}
	switch promise := c.promised[r.MemberID]; {
	case r.MemberID == "" && c.byInstance[r.InstanceID] != nil:
		c.replace(c.byInstance[r.InstanceID], waiter)
	case r.MemberID == "" && r.TwoSteps && r.InstanceID == "":
		c.promise(r)
		answer(r)
	case r.MemberID == "":
		r.MemberID = c.newMemberID(cmp.Or(r.InstanceID, r.Client.ID))
		c.welcome(waiter)
	case promise != nil && r.InstanceID == "":
		promise.stop()
		delete(c.promised, r.MemberID)
		c.welcome(waiter)
	default:
		c.rejoin(waiter)
	}
	c.completeIfAllJoined()
}

// admitJoin returns the group that a client may join, which it makes if need be.
func (s *shard) admitJoin(r *protocol.JoinGroup) (*classic, kafka.Error) {
	tooLong := func(p protocol.Protocol) bool { return len(p.Name) > maxText }
	switch g, config := s.groups[r.Group], s.joinConfig(r.Client.Real); {
	case r.SessionTimeout < config.MinSessionTimeout || r.SessionTimeout > config.MaxSessionTimeout:
		return nil, kafka.ErrInvalidSessionTimeout
	case max(len(r.InstanceID), len(r.ProtocolType), len(r.Client.ID)) > maxText || slices.ContainsFunc(r.Protocols, tooLong):
		return nil, kafka.ErrInvalidRequest
	case g == nil && r.MemberID != "":
		return nil, kafka.ErrUnknownMemberID
	case g != nil && s.classicGroup(r.Group) == nil:
		if g.members.size() > 0 {
			return nil, kafka.ErrInconsistentGroupProtocol
		}
		s.log.WriteAndForget(g.members.tombstones())
		g.members = newClassic(g)
	}
	s.findOrAdd(r.Group).checkSoon()
	c := s.classicGroup(r.Group)
	shared := func(p protocol.Protocol) bool { return c.supporters[p.Name] == len(c.joined) }
	switch {
	case !c.hasRoomFor(c.byID[r.MemberID], r.InstanceID):
		return nil, kafka.ErrGroupMaxSizeReached
	case r.ProtocolType == "" || len(r.Protocols) == 0, len(c.joined) > 0 && (r.ProtocolType != c.protocolType || !slices.ContainsFunc(r.Protocols, shared)):
		return nil, kafka.ErrInconsistentGroupProtocol
	}
	return c, kafka.NoError
}

// hasRoomFor applies group.max.size. During a rebalance the places go to those who join first.
func (c *classic) hasRoomFor(m *member, instance string) bool {
	if c.state == kafka.GroupPreparingRebalance {
		return m != nil && m.join.request != nil || c.waiting < c.config.MaxSize
	}
	return m != nil || c.byInstance[instance] != nil || len(c.joined) < c.config.MaxSize
}

// promise gives out an id to join with. A client that gives up and tries again then adds no second member.
func (c *classic) promise(r *protocol.JoinGroup) {
	id := c.newMemberID(r.Client.ID)
	if c.promised == nil {
		c.promised = map[string]*deadline{}
	}
	c.promised[id] = newDeadline(c.host, func() { c.withdraw(id) })
	c.promised[id].set(r.SessionTimeout, r.Client.Real)
	r.MemberID, r.Err = id, kafka.ErrMemberIDRequired
}

func (c *classic) withdraw(id string) {
	c.promised[id].stop()
	delete(c.promised, id)
	c.completeIfAllJoined()
}

// welcome adds a new member.
func (c *classic) welcome(waiter parked[protocol.JoinGroup]) {
	r := waiter.request
	m := &member{id: r.MemberID, instance: r.InstanceID, client: r.Client, isNew: true}
	if len(c.joined) == 0 {
		c.protocolType = r.ProtocolType
	}
	c.add(m)
	c.park(m, waiter)
	c.expectWithin(m, newMemberTimeout)
	c.emitJoined(m.id, m.instance, m.client)
	c.delay.extend = c.generation == 0
	c.prepare(m.id, event.MemberAdded)
}

// park takes a member's new settings, and holds its request until the next generation.
func (c *classic) park(m *member, waiter parked[protocol.JoinGroup]) {
	c.refuse(m, kafka.ErrRebalanceInProgress) // its client has given up on those
	r := waiter.request
	c.setProtocols(m, r.Protocols)
	m.sessionTimeout, m.rebalanceTimeout, m.join = r.SessionTimeout, r.RebalanceTimeout, waiter
	if m.rebalanceTimeout <= 0 {
		m.rebalanceTimeout = m.sessionTimeout
	}
	c.waiting++
}

func (c *classic) setProtocols(m *member, protocols []protocol.Protocol) {
	c.support(m, -1)
	m.protocols = protocols
	c.support(m, +1)
}

func (c *classic) releaseJoin(m *member) {
	c.waiting--
	m.join.release()
}

// rejoin takes a member that joins again. If it brings no news it has only missed the answer, and gets that again.
// A leader cannot show its news, which may be that a topic has grown, so it starts a rebalance by joining.
func (c *classic) rejoin(waiter parked[protocol.JoinGroup]) {
	r := waiter.request
	var m *member
	if m, r.Err = c.find(r.MemberID, r.InstanceID); m == nil {
		waiter.release()
		return
	}
	same := slices.EqualFunc(m.protocols, r.Protocols, func(a, b protocol.Protocol) bool { return a.Name == b.Name && bytes.Equal(a.Metadata, b.Metadata) })
	switch {
	case same && (c.state == kafka.GroupCompletingRebalance || c.state == kafka.GroupStable && m.id != c.leader):
		c.describeGeneration(r, c.leader)
		waiter.release()
	case same:
		c.park(m, waiter)
		c.prepare(m.id, event.MemberRejoined)
	default:
		c.park(m, waiter)
		c.prepare(m.id, event.SubscriptionChanged)
	}
}

// replace gives a static member's place to a new process, and fences the old one. A stable group need not rebalance for that.
func (c *classic) replace(m *member, waiter parked[protocol.JoinGroup]) {
	r, old, oldLeader := waiter.request, *m, c.leader
	r.MemberID = c.newMemberID(r.InstanceID)
	c.rename(m, r.MemberID, r.Client)
	c.park(m, waiter)
	if c.state != kafka.GroupStable || c.vote() != c.protocol {
		c.prepare(old.id, event.MemberReplaced)
		return
	}
	id := m.id
	answer := func(err kafka.Error) {
		if c.state != kafka.GroupStable || m.join.request != r || m.id != id {
			return // a rebalance or yet another process has taken over the answer
		}
		if r.Err = err; err != kafka.NoError {
			r.MemberID = ""
			c.releaseJoin(m)
			c.setProtocols(m, old.protocols)
			c.rename(m, old.id, old.client)
			return
		}
		// An older client would assign if it were told that it leads, and the group would ignore the result.
		if r.SkipAssignment = r.CanSkipAssignment && c.leader == id; r.SkipAssignment {
			oldLeader = id
		}
		c.describeGeneration(r, oldLeader)
		c.releaseJoin(m)
		c.heardFrom(m)
	}
	if c.has(rule.StaticIDStored) {
		c.store(assigned, answer)
	} else {
		answer(kafka.NoError)
	}
}

func (c *classic) rename(m *member, id string, client protocol.Client) {
	c.emitLeft(m.id, m.client, event.MemberReplaced, "")
	c.refuse(m, kafka.ErrFencedInstanceID)
	if delete(c.byID, m.id); c.leader == m.id {
		c.leader = id
	}
	m.id, m.client, c.byID[id] = id, client, m
	c.emitJoined(m.id, m.instance, m.client)
	c.heardFrom(m)
}

// prepare begins a rebalance, unless one is being prepared. The members hear of it with their next heartbeats.
func (c *classic) prepare(by string, cause event.GroupChange) {
	if c.state == kafka.GroupPreparingRebalance {
		return
	}
	c.emitStarted(c.generation, by, cause)
	c.answerSyncs(kafka.ErrRebalanceInProgress)
	for i := 0; c.state == kafka.GroupCompletingRebalance && i < len(c.joined); i++ {
		c.joined[i].assignment = nil
	}
	if c.rebalance == nil {
		c.rebalance = newDeadline(c.host, c.timeIsUp)
	}
	timeout, anyReal := c.rebalanceTimeout()
	if delay := c.joinConfig(anyReal).InitialRebalanceDelay; c.state == kafka.GroupEmpty && delay > 0 {
		c.delay = initialDelay{running: true, step: delay, left: max(timeout-delay, 0)}
		timeout, anyReal = delay, false
	}
	c.rebalance.set(timeout, anyReal)
	c.enter(kafka.GroupPreparingRebalance)
}

func (c *classic) rebalanceTimeout() (longest time.Duration, anyReal bool) {
	for _, m := range c.joined {
		longest, anyReal = max(longest, m.rebalanceTimeout), anyReal || m.client.Real
	}
	return longest, anyReal
}

func (c *classic) timeIsUp() {
	switch d := &c.delay; {
	case c.state != kafka.GroupPreparingRebalance:
		c.evictUnsynced()
	case d.running && d.extend && d.left > 0:
		more := min(d.step, d.left)
		d.extend, d.left = false, d.left-more
		c.rebalance.set(more, false)
	default:
		c.complete()
	}
}

func (c *classic) completeIfAllJoined() {
	if c.state == kafka.GroupPreparingRebalance && !c.delay.running && c.waiting == len(c.joined) && len(c.promised) == 0 {
		c.complete()
	}
}

// complete begins the next generation with those who have joined. A static member keeps its place until its session ends.
func (c *classic) complete() {
	c.delay.running = false
	for _, m := range slices.Clone(c.joined) {
		if m.join.request == nil && m.instance == "" {
			c.takeOut(m, event.RebalanceTimedOut, "")
		}
	}
	if len(c.joined) == 0 {
		c.becomeEmpty()
		return
	}
	c.rebalance.set(c.rebalanceTimeout())
	if c.waiting == 0 {
		return // nobody could assign
	}
	if leader := c.byID[c.leader]; leader == nil || leader.join.request == nil {
		c.leader = c.joined[slices.IndexFunc(c.joined, func(m *member) bool { return m.join.request != nil })].id
	}
	c.generation, c.protocol = c.generation+1, c.vote()
	c.noteSubscriptions()
	c.enter(kafka.GroupCompletingRebalance)
	for _, m := range c.joined {
		if m.isNew, m.mustSync = false, true; m.join.request != nil {
			c.describeGeneration(m.join.request, c.leader)
			c.releaseJoin(m)
		}
		c.heardFrom(m)
	}
}

func (c *classic) becomeEmpty() {
	c.rebalance.stop()
	c.generation, c.protocol, c.leader = c.generation+1, "", ""
	c.noteSubscriptions()
	c.enter(kafka.GroupEmpty)
	c.emitEnded()
	// If this write is lost, the next coordinator finds the old members, and waits for their sessions to end.
	c.store(assigned, func(kafka.Error) {})
}

// vote returns the protocol that most members prefer, among those that all support.
func (c *classic) vote() (winner string) {
	votes := map[string]int{}
	for _, m := range c.joined {
		for _, p := range m.protocols {
			if c.supporters[p.Name] != len(c.joined) {
				continue
			}
			if votes[p.Name]++; votes[p.Name] > votes[winner] {
				winner = p.Name
			}
			break
		}
	}
	return winner
}

// describeGeneration fills in the answer to a join.
func (c *classic) describeGeneration(r *protocol.JoinGroup, leader string) {
	r.Generation, r.Protocol, r.Leader = c.generation, c.protocol, leader
	for i := 0; r.MemberID == leader && i < len(c.joined); i++ {
		m := c.joined[i]
		r.Members = append(r.Members, protocol.JoinedMember{MemberID: m.id, InstanceID: m.instance, Metadata: m.metadata(c.protocol)})
	}
}
