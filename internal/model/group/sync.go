package group

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// memberOf returns the classic group and the member of its present generation that a request is from.
func (c *Coordinator) memberOf(from protocol.Member) (*classic, *member, kafka.Error) {
	if from.Group == "" {
		return nil, nil, kafka.ErrInvalidGroupID
	}
	s, err := c.shardOf(from.Group)
	if s == nil {
		return nil, nil, err
	}
	g := s.classicGroup(from.Group)
	if g == nil {
		return nil, nil, kafka.ErrUnknownMemberID
	}
	m, err := g.current(from)
	return g, m, err
}

func (c *Coordinator) sync(r *protocol.SyncGroup, answer reply) {
	g, m, err := c.memberOf(r.Member)
	switch r.Err, r.Assignment = err, nil; {
	case err == kafka.ErrCoordinatorLoadInProgress: // the rebalance that it belongs to was not in the log
		r.Err = kafka.ErrRebalanceInProgress
	case m == nil:
	case r.ProtocolType != "" && r.ProtocolType != g.protocolType, r.Protocol != "" && r.Protocol != g.protocol:
		r.Err = kafka.ErrInconsistentGroupProtocol
	case g.state == kafka.GroupPreparingRebalance:
		r.Err = kafka.ErrRebalanceInProgress
	default:
		g.sync(m, parked[protocol.SyncGroup]{r, answer})
		return
	}
	answer(r)
}

func (c *classic) sync(m *member, waiter parked[protocol.SyncGroup]) {
	if m.sync.request != nil {
		c.answerSync(m, kafka.ErrRebalanceInProgress) // its client has given up on that one
	}
	m.sync, m.mustSync = waiter, false
	switch {
	case c.state == kafka.GroupStable:
		c.answerSync(m, kafka.NoError)
	case m.id == c.leader:
		c.assign(waiter.request.Assignments)
	}
}

// assign writes the leader's assignment to the log. No member hears of it before the followers have it.
func (c *classic) assign(assignments map[string][]byte) {
	generation := c.generation
	c.store(func(m *member) []byte { return assignments[m.id] }, func(err kafka.Error) {
		switch {
		case c.state != kafka.GroupCompletingRebalance || c.generation != generation:
		case err != kafka.NoError:
			c.answerSyncs(err)
			c.prepare("", event.AssignmentNotStored)
		default:
			for _, m := range c.joined {
				m.assignment = assignments[m.id]
			}
			c.enter(kafka.GroupStable)
			c.emitEnded()
			c.answerSyncs(kafka.NoError)
		}
	})
}

func (c *classic) answerSyncs(err kafka.Error) {
	for _, m := range c.joined {
		if m.sync.request != nil {
			c.answerSync(m, err)
		}
	}
}

func (c *classic) answerSync(m *member, err kafka.Error) {
	r := m.sync.request
	if r.Err = err; err == kafka.NoError {
		r.ProtocolType, r.Protocol, r.Assignment = c.protocolType, c.protocol, m.assignment
	}
	m.sync.release()
	c.heardFrom(m)
}

// evictUnsynced removes the members that joined a generation and never asked for their work.
func (c *classic) evictUnsynced() {
	late := slices.DeleteFunc(slices.Clone(c.joined), func(m *member) bool { return !m.mustSync })
	for _, m := range late {
		c.takeOut(m, event.RebalanceTimedOut, "")
	}
	if len(late) > 0 {
		c.prepare(late[0].id, event.RebalanceTimedOut)
		c.completeIfAllJoined()
	}
}

func (c *Coordinator) heartbeat(r *protocol.Heartbeat) kafka.Error {
	g, m, err := c.memberOf(r.Member)
	switch {
	case err == kafka.ErrCoordinatorLoadInProgress: // its session starts afresh once the group is loaded
		return kafka.NoError
	case m == nil:
		return err
	}
	if g.heardFrom(m); g.state == kafka.GroupPreparingRebalance {
		return kafka.ErrRebalanceInProgress
	}
	return kafka.NoError
}

// leave also serves an operator, who names a static member of either kind of group by its instance id alone.
func (s *shard) leave(r *protocol.LeaveGroup, answer reply) {
	for i := range r.Members {
		leaver := &r.Members[i]
		if leaver.Err = kafka.ErrUnknownMemberID; s.groups[r.Group] != nil {
			leaver.Err = s.groups[r.Group].members.leave(*leaver)
		}
	}
	answer(r)
}

func (c *classic) leave(leaver protocol.Leaver) kafka.Error {
	if c.promised[leaver.MemberID] != nil {
		c.withdraw(leaver.MemberID)
		return kafka.NoError
	}
	if holder := c.byInstance[leaver.InstanceID]; holder != nil && leaver.MemberID == "" {
		leaver.MemberID = holder.id
	}
	m, err := c.find(leaver.MemberID, leaver.InstanceID)
	if m != nil {
		c.evict(m, event.MemberQuit, leaver.Reason)
	}
	return err
}
