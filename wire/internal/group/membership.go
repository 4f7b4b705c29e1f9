package group

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
)

// maxSessionTimeout is Kafka's group.max.session.timeout.ms. There is no least, so that tests can be quick.
const maxSessionTimeout = 30 * time.Minute

// The versions of JoinGroup that changed its rules.
const (
	memberIDRequiredSince = 4 // KIP-394
	skipAssignmentSince   = 9 // KIP-814
)

func millis(n int32) time.Duration { return time.Duration(n) * time.Millisecond }

// RefuseJoin returns the answer to a JoinGroup that went to the wrong broker.
func RefuseJoin(r *kmsg.JoinGroupRequest, err *kerr.Error) *kmsg.JoinGroupResponse {
	return refusedJoin(r.MemberID, err)
}

// Join returns a channel that gets the answer, once the rebalance that the request starts or joins is over.
func (c *Coordinator) Join(from Caller, r *kmsg.JoinGroupRequest) <-chan *kmsg.JoinGroupResponse {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := make(chan *kmsg.JoinGroupResponse, 1)
	if now := c.join(from, r, answer); now != nil {
		answer <- now
	}
	return answer
}

// join returns nil if the answer has to wait.
func (c *Coordinator) join(from Caller, r *kmsg.JoinGroupRequest, later chan *kmsg.JoinGroupResponse) *kmsg.JoinGroupResponse {
	switch session := millis(r.SessionTimeoutMillis); {
	case r.Group == "":
		return RefuseJoin(r, kerr.InvalidGroupID)
	case session <= 0 || session > maxSessionTimeout:
		return RefuseJoin(r, kerr.InvalidSessionTimeout)
	case r.MemberID != "" && c.groups[r.Group] == nil:
		return RefuseJoin(r, kerr.UnknownMemberID)
	}
	g := c.findOrAdd(r.Group, from.Broker)
	m, err := g.joiner(r)
	switch {
	case err != nil:
		return RefuseJoin(r, err)
	case !g.accepts(r, m):
		return RefuseJoin(r, kerr.InconsistentGroupProtocol)
	}

	known, unchanged, oldLeader := slices.Contains(g.members, m), m.offers(r.Protocols), ""
	if known {
		oldLeader = g.members[0].id
	}
	m.Caller, m.instance, m.protocols = from, r.InstanceID, r.Protocols
	m.sessionTimeout, m.rebalanceTimeout = millis(r.SessionTimeoutMillis), millis(r.RebalanceTimeoutMillis)
	if m.rebalanceTimeout < 0 {
		m.rebalanceTimeout = m.sessionTimeout
	}
	if r.MemberID == "" {
		m.answer(kerr.FencedInstanceID) // the last process of a static member may be waiting
		c.members++
		m.id = fmt.Sprintf("%.200s-%d", from.ClientID, c.members)
		if r.InstanceID == nil && r.Version >= memberIDRequiredSince {
			g.promise(m)
			return refusedJoin(m.id, kerr.MemberIDRequired)
		}
	}
	g.heardFrom(m)

	switch restarted := known && r.MemberID == ""; {
	case !known:
		delete(g.promised, m.id)
		g.members, g.protocolType = append(g.members, m), r.ProtocolType
	case restarted && g.state == stable && g.vote() == g.protocol:
		return g.rejoined(m, r, oldLeader)
	case !restarted && unchanged && (g.state == completing || g.state == stable && m != g.members[0]):
		return g.joined(m) // it missed the answer
	}
	m.answer(kerr.RebalanceInProgress)
	m.joining = later
	g.prepare()
	g.completeIfJoined()
	return nil
}

// joiner returns the member that asks to join, which may be new.
func (g *group) joiner(r *kmsg.JoinGroupRequest) (*member, *kerr.Error) {
	switch static := g.static(r.InstanceID); {
	case r.MemberID == "" && static != nil:
		return static, nil
	case r.MemberID == "":
		return &member{}, nil
	case g.promised[r.MemberID] != nil && static == nil:
		return g.promised[r.MemberID], nil
	}
	return g.member(r.MemberID, r.InstanceID)
}

// accepts reports whether m would have a protocol in common with all the others.
func (g *group) accepts(r *kmsg.JoinGroupRequest, m *member) bool {
	return r.ProtocolType != "" && (len(g.members) == 0 || r.ProtocolType == g.protocolType) &&
		slices.ContainsFunc(r.Protocols, func(p kmsg.JoinGroupRequestProtocol) bool { return g.shared(p.Name, m) })
}

// promise keeps an id for a session, and rebalances wait for its owner meanwhile.
func (g *group) promise(m *member) {
	g.promised[m.id] = m
	g.set(&m.session, m.sessionTimeout, func() { g.withdraw(m) })
}

func (g *group) withdraw(m *member) {
	m.session.stop()
	delete(g.promised, m.id)
	g.completeIfJoined()
}

// rejoined gives a static member's new process the old one's place without a rebalance, so a leader must not assign.
func (g *group) rejoined(m *member, r *kmsg.JoinGroupRequest, oldLeader string) *kmsg.JoinGroupResponse {
	answer := g.joined(m)
	if r.Version >= skipAssignmentSince {
		answer.SkipAssignment = m == g.members[0]
	} else {
		answer.LeaderID, answer.Members = oldLeader, nil
	}
	return answer
}

// Sync returns a channel that gets the member's assignment, once the leader has sent it.
func (c *Coordinator) Sync(broker kafka.BrokerID, r *kmsg.SyncGroupRequest) <-chan *kmsg.SyncGroupResponse {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := make(chan *kmsg.SyncGroupResponse, 1)
	g := c.find(r.Group, broker)
	m, err := g.current(r.MemberID, r.InstanceID, r.Generation)
	switch {
	case err != nil:
		answer <- &kmsg.SyncGroupResponse{ErrorCode: err.Code}
	case r.ProtocolType != nil && *r.ProtocolType != g.protocolType, r.Protocol != nil && *r.Protocol != g.protocol:
		answer <- &kmsg.SyncGroupResponse{ErrorCode: kerr.InconsistentGroupProtocol.Code}
	case g.state == preparing:
		answer <- &kmsg.SyncGroupResponse{ErrorCode: kerr.RebalanceInProgress.Code}
	case g.state == stable:
		g.heardFrom(m)
		answer <- g.assigned(m)
	default:
		m.answer(kerr.RebalanceInProgress)
		if m.syncing = answer; m == g.members[0] {
			g.assign(r.GroupAssignment)
		}
	}
	return answer
}

func (g *group) assign(assignments []kmsg.SyncGroupRequestGroupAssignment) {
	g.state = stable
	g.rebalance.stop()
	for _, a := range assignments {
		if m, err := g.member(a.MemberID, nil); err == nil {
			m.assignment = a.MemberAssignment
		}
	}
	for _, m := range g.members {
		if m.syncing != nil {
			m.syncing <- g.assigned(m)
			m.syncing = nil
			g.heardFrom(m)
		}
	}
}

// Heartbeat keeps a member's session, and tells it of a rebalance.
func (c *Coordinator) Heartbeat(broker kafka.BrokerID, r *kmsg.HeartbeatRequest) *kerr.Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.find(r.Group, broker)
	m, err := g.current(r.MemberID, r.InstanceID, r.Generation)
	if err != nil {
		return err
	}
	if g.heardFrom(m); g.state == preparing {
		return kerr.RebalanceInProgress
	}
	return nil
}

// Leave removes a member. A static one can be named by its instance alone.
func (c *Coordinator) Leave(broker kafka.BrokerID, name, id string, instance *string) *kerr.Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.find(name, broker)
	if g == nil {
		return kerr.UnknownMemberID
	}
	if m := g.promised[id]; m != nil {
		g.withdraw(m)
		return nil
	}
	if m := g.static(instance); m != nil && id == "" {
		id = m.id
	}
	m, err := g.member(id, instance)
	if err == nil {
		g.remove(m)
	}
	return err
}
