package group

import (
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// shard is the groups of one partition of the offsets topic.
type shard struct {
	*Coordinator
	log    *coordinator.Partition
	groups map[string]*group
	// fading has the removed offsets whose tombstones are not yet committed, oldest first. The new
	// coordinator still shows them. The last unwritten of them have no write yet.
	fading    []removedOffset
	unwritten int
	// pending has the offsets of transactions that have no marker yet, in the order of the log.
	pending []*pendingOffset
	// topicNames is by topic id, and is there only while a KIP-848 group is being loaded.
	topicNames map[[16]byte]string
	// loadedTo is where the log ended when it was loaded, and the pasts serve reads while the HW is below that.
	loadedTo            int64
	forClients, forUser past
}

// group is a group's offsets, and its members under one protocol or the other.
type group struct {
	*shard
	name    string
	members membership
	offsets map[kafka.TopicPartition]committed
	// writing counts the commits of each partition whose fate is not known.
	writing map[kafka.TopicPartition]int

	check coordinator.Check // for expired offsets

	// loadedAt is the offset of the last record of its members that was loaded.
	loadedAt int64

	sealed bool // while loading: it takes no more records
	dead   bool // it was deleted or unloaded
}

// membership is what differs between a classic group and one of KIP-848.
type membership interface {
	size() int
	describe(withMembers bool) protocol.GroupDescription
	// admitCommit and admitFetch say whether the sender may.
	admitCommit(*protocol.OffsetCommit) kafka.Error
	admitFetch(*protocol.OffsetFetch) kafka.Error
	// admitTxnCommit is admitCommit for a transaction that names a member.
	admitTxnCommit(*protocol.OffsetCommit) kafka.Error
	// guards returns the error for deleting an offset of a topic that members may be reading.
	guards(topic string) kafka.Error
	// retainedFrom returns the time from which an offset's retention counts, or [kafka.Never] while it is kept.
	retainedFrom(topic string, committedAt time.Duration) (time.Duration, event.OffsetRemoval)
	leave(protocol.Leaver) kafka.Error
	// expire ends a member's session, if there is such a member.
	expire(member string)
	// resume starts the sessions of a group that was loaded, and end stops them and answers whoever waits.
	resume()
	end()
	// tombstones returns the records that remove a group with no members from the log.
	tombstones() []log.Record
}

// findOrAdd returns a group. A new one is a classic group that has never had members.
func (s *shard) findOrAdd(name string) *group {
	g := s.groups[name]
	if g == nil {
		g = &group{shard: s, name: name, loadedAt: -1, offsets: map[kafka.TopicPartition]committed{}}
		if g.members = newClassic(g); s.groups == nil {
			s.groups = map[string]*group{}
		}
		s.groups[name] = g
	}
	return g
}

// tentative reports whether the group has only a first commit that the HW has not passed.
// The new coordinator describes and lists groups as they were at the HW.
func (g *group) tentative() bool {
	return g.has(rule.NewGroupCoordinator) && len(g.writing) > 0 && len(g.offsets) == 0 && len(g.members.tombstones()) == 0
}

func (s *shard) names() []string { return slices.Sorted(maps.Keys(s.groups)) }

// EndRead implements [coordinator.Shard].
func (s *shard) EndRead() {
	for name, g := range s.groups {
		if len(g.offsets) == 0 && len(g.members.tombstones()) == 0 {
			delete(s.groups, name) // tombstones have removed all of it
		} else if !s.has(rule.LoadsWholeLog) {
			g.sealed = true
		}
	}
}

// Loaded implements [coordinator.Shard].
func (s *shard) Loaded(end int64) {
	s.topicNames, s.loadedTo = nil, end
	for _, o := range s.pending {
		s.findOrAdd(o.group)
	}
	loaded := &event.CoordinatorLoaded{Broker: s.host.ID(), Log: s.log.Name, Epoch: s.log.Epoch, End: end}
	names := s.names()
	for _, name := range names {
		g := s.groups[name]
		described := g.members.describe(true)
		found := event.LoadedGroup{Group: name, Generation: described.Generation, Offsets: g.stored(g.partitions())}
		for _, m := range described.Members {
			found.Members = append(found.Members, m.MemberID)
		}
		for _, o := range found.Offsets {
			s.watchTopic(o.Partition.Topic)
		}
		loaded.Groups = append(loaded.Groups, found)
	}
	s.host.Emit(loaded)
	for _, name := range names {
		s.groups[name].members.resume()
		s.groups[name].checkSoon()
	}
}

// Unloaded implements [coordinator.Shard].
func (s *shard) Unloaded() {
	names := s.names()
	s.pending = nil
	s.host.Emit(&event.CoordinatorUnloaded{Broker: s.host.ID(), Log: s.log.Name, Groups: names})
	for _, name := range names {
		s.groups[name].drop()
	}
}

// drop forgets a group, and leaves the log as it is.
func (g *group) drop() {
	g.dead = true
	delete(g.groups, g.name)
	g.members.end()
	g.check.Stop()
}

func (s *shard) about(group string) event.Coordinated {
	return event.Coordinated{Group: group, Broker: s.host.ID(), Log: s.log.Name}
}

// writeThenAnswer is how the new coordinator ends an operation: it answers once the
// operation's records, and all before them that it may have read, are committed.
func (s *shard) writeThenAnswer(records []log.Record, r node.Message, err *kafka.Error, answer reply) {
	if len(records) == 0 && s.log.Committed() {
		answer(r)
		return
	}
	s.log.Write(coordinator.Write{Records: records, Done: func(failure kafka.Error) {
		if failure != kafka.NoError {
			*err = s.operationError(failure)
		}
		answer(r)
	}})
}

func (g *group) emitJoined(member, instance string, client protocol.Client) {
	g.host.Emit(&event.MemberJoined{Coordinated: g.about(g.name), Member: member, InstanceID: instance, ClientID: client.ID, Real: client.Real})
}

func (g *group) emitLeft(member string, client protocol.Client, cause event.GroupChange, reason string) {
	g.host.Emit(&event.MemberLeft{Coordinated: g.about(g.name), Member: member, ClientID: client.ID, Cause: cause, Reason: reason})
}

func (g *group) emitStarted(generation int32, member string, cause event.GroupChange) {
	g.host.Emit(&event.RebalanceStarted{Coordinated: g.about(g.name), Generation: generation, Cause: cause, Member: member})
}

func (g *group) emitEnded() {
	described := g.members.describe(true)
	ended := &event.RebalanceEnded{Coordinated: g.about(g.name), Generation: described.Generation}
	for _, m := range described.Members {
		ended.Members = append(ended.Members, event.Assignment{Member: m.MemberID, ClientID: m.Client.ID, Partitions: m.Partitions})
	}
	g.host.Emit(ended)
}
