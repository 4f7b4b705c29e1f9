package group

import (
	"bytes"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
)

type state string

const (
	empty      state = "Empty"
	preparing  state = "PreparingRebalance"  // waiting for every member to join again
	completing state = "CompletingRebalance" // waiting for the leader's assignment
	stable     state = "Stable"
)

type group struct {
	c      *Coordinator
	broker kafka.BrokerID

	state                  state
	generation             int32
	protocolType, protocol string
	members                []*member          // the leader first
	promised               map[string]*member // given an id, and yet to join with it
	rebalance              timer

	offsets map[kafka.TopicPartition]Offset
}

type member struct {
	Caller
	id                               string
	instance                         *string // set for a static member
	protocols                        []kmsg.JoinGroupRequestProtocol
	sessionTimeout, rebalanceTimeout time.Duration
	assignment                       []byte

	session timer
	// A request that waits has a channel with room for its answer.
	joining chan *kmsg.JoinGroupResponse
	syncing chan *kmsg.SyncGroupResponse
}

func (m *member) speaks(protocol string) bool {
	return slices.ContainsFunc(m.protocols, func(p kmsg.JoinGroupRequestProtocol) bool { return p.Name == protocol })
}

func (m *member) metadata(protocol string) []byte {
	for _, p := range m.protocols {
		if p.Name == protocol {
			return p.Metadata
		}
	}
	return nil
}

func (m *member) offers(protocols []kmsg.JoinGroupRequestProtocol) bool {
	return slices.EqualFunc(m.protocols, protocols, func(a, b kmsg.JoinGroupRequestProtocol) bool {
		return a.Name == b.Name && bytes.Equal(a.Metadata, b.Metadata)
	})
}

// answer refuses whatever the member is waiting for.
func (m *member) answer(err *kerr.Error) {
	if m.joining != nil {
		m.joining <- refusedJoin(m.id, err)
	}
	if m.syncing != nil {
		m.syncing <- &kmsg.SyncGroupResponse{ErrorCode: err.Code}
	}
	m.joining, m.syncing = nil, nil
}

func (g *group) static(instance *string) *member {
	for _, m := range g.members {
		if instance != nil && m.instance != nil && *m.instance == *instance {
			return m
		}
	}
	return nil
}

// member returns the member that a request names. g may be nil.
func (g *group) member(id string, instance *string) (*member, *kerr.Error) {
	if g == nil {
		return nil, kerr.UnknownMemberID
	}
	if m := g.static(instance); m != nil && m.id != id {
		return nil, kerr.FencedInstanceID
	}
	if at := slices.IndexFunc(g.members, func(m *member) bool { return m.id == id }); at >= 0 {
		return g.members[at], nil
	}
	return nil, kerr.UnknownMemberID
}

// current is member for a request that must be of this generation.
func (g *group) current(id string, instance *string, generation int32) (*member, *kerr.Error) {
	m, err := g.member(id, instance)
	if err == nil && generation != g.generation {
		return nil, kerr.IllegalGeneration
	}
	return m, err
}

// heardFrom restarts a member's session. One that waits for an answer cannot send heartbeats, and so stays.
func (g *group) heardFrom(m *member) {
	g.set(&m.session, m.sessionTimeout, func() {
		if m.joining != nil || m.syncing != nil {
			g.heardFrom(m)
		} else {
			g.remove(m)
		}
	})
}

func (g *group) remove(gone ...*member) {
	for _, m := range gone {
		g.drop(m)
	}
	g.prepare()
	g.completeIfJoined()
}

func (g *group) drop(m *member) {
	m.answer(kerr.UnknownMemberID)
	m.session.stop()
	g.members = slices.DeleteFunc(g.members, func(other *member) bool { return other == m })
}

func (g *group) rebalanceTimeout() (longest time.Duration) {
	for _, m := range g.members {
		longest = max(longest, m.rebalanceTimeout)
	}
	return longest
}

// prepare starts a rebalance, unless one is waiting for members. They hear of it with their next heartbeat.
func (g *group) prepare() {
	if g.state == preparing {
		return
	}
	g.state = preparing
	for _, m := range g.members {
		if m.syncing != nil {
			m.answer(kerr.RebalanceInProgress)
		}
	}
	g.set(&g.rebalance, g.rebalanceTimeout(), g.complete)
}

func (g *group) completeIfJoined() {
	if g.state == preparing && len(g.promised) == 0 && !slices.ContainsFunc(g.members, func(m *member) bool { return m.joining == nil }) {
		g.complete()
	}
}

// complete starts a generation with the members that have joined.
func (g *group) complete() {
	for _, m := range slices.Clone(g.members) {
		if m.joining == nil {
			g.drop(m)
		}
	}
	g.generation++
	g.rebalance.stop()
	if len(g.members) == 0 {
		g.state, g.protocol = empty, ""
		return
	}
	g.state, g.protocol = completing, g.vote()
	for _, m := range g.members {
		m.joining <- g.joined(m)
		m.joining, m.assignment = nil, nil
		g.heardFrom(m)
	}
	g.set(&g.rebalance, g.rebalanceTimeout(), func() {
		g.remove(slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool { return m.syncing != nil })...)
	})
}

// shared reports whether every member but one speaks a protocol.
func (g *group) shared(protocol string, but *member) bool {
	return !slices.ContainsFunc(g.members, func(m *member) bool { return m != but && !m.speaks(protocol) })
}

// vote returns the protocol that most members put first among those that all speak.
func (g *group) vote() (winner string) {
	votes, most := map[string]int{}, 0
	for _, m := range g.members {
		for _, p := range m.protocols {
			if g.shared(p.Name, nil) {
				if votes[p.Name]++; votes[p.Name] > most {
					winner, most = p.Name, votes[p.Name]
				}
				break
			}
		}
	}
	return winner
}

// joined tells a member of this generation. Only the leader learns of the others.
func (g *group) joined(m *member) *kmsg.JoinGroupResponse {
	r := &kmsg.JoinGroupResponse{
		Generation: g.generation, ProtocolType: new(g.protocolType), Protocol: new(g.protocol), LeaderID: g.members[0].id, MemberID: m.id,
	}
	if m == g.members[0] {
		for _, m := range g.members {
			r.Members = append(r.Members, kmsg.JoinGroupResponseMember{MemberID: m.id, InstanceID: m.instance, ProtocolMetadata: m.metadata(g.protocol)})
		}
	}
	return r
}

func (g *group) assigned(m *member) *kmsg.SyncGroupResponse {
	return &kmsg.SyncGroupResponse{ProtocolType: new(g.protocolType), Protocol: new(g.protocol), MemberAssignment: m.assignment}
}

func refusedJoin(id string, err *kerr.Error) *kmsg.JoinGroupResponse {
	return &kmsg.JoinGroupResponse{ErrorCode: err.Code, Generation: -1, Protocol: new(""), MemberID: id}
}
