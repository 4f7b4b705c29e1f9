package group

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// consumers is the members of a KIP-848 group. Each change of the members or their topics raises the
// group's epoch. The coordinator then works out a target for every member, and reconcile.go takes each there.
type consumers struct {
	*group
	epoch, targetEpoch int32
	targetedAt         time.Duration
	byID, byInstance   map[string]*consumer
	// owners has the member that holds each partition, which it does until it confirms that it has given it up.
	owners map[kafka.TopicPartition]*consumer

	// topics is the subscribed topics that exist, as of image, and hash stands for them in the log.
	topics map[string]*metadata.Topic
	image  *metadata.Image
	hash   int64

	// records is what the present operation has to write.
	records     []log.Record
	rebalancing bool
}

type consumer struct {
	id, instance string
	subscription
	// reads is the topics that its names and its regex stand for, in order.
	reads []string

	epoch, previousEpoch int32
	progress             progress
	// assigned and revoking have the epoch in which the member got each partition.
	assigned, revoking map[kafka.TopicPartition]int32
	target             []kafka.TopicPartition
	// news means that the member has not been sent its assignment as it is now.
	news bool

	session, revocation *deadline
}

type subscription struct {
	client           protocol.Client
	rack, assignor   string
	names            []string
	regex            string
	rebalanceTimeout time.Duration
}

func newConsumers(g *group) *consumers {
	return &consumers{group: g, byID: map[string]*consumer{}, byInstance: map[string]*consumer{}, owners: map[kafka.TopicPartition]*consumer{}}
}

func (c *Coordinator) consumerHeartbeat(r *protocol.ConsumerGroupHeartbeat, answer reply) {
	r.Interval, r.Assignment = c.config.ConsumerHeartbeatInterval, nil
	if r.Err, r.Message = c.checkHeartbeat(r); r.Err != kafka.NoError {
		answer(r)
		return
	}
	c.route(r.Group, r, &r.Err, answer, func(s *shard) {
		var g *consumers
		if g, r.Err, r.Message = s.consumerGroup(r); g != nil {
			r.Err, r.Message = g.heartbeat(r)
		}
		if r.Err != kafka.NoError {
			answer(r)
			return
		}
		s.writeThenAnswer(g.takeRecords(), r, &r.Err, answer)
	})
}

func (c *Coordinator) checkHeartbeat(r *protocol.ConsumerGroupHeartbeat) (kafka.Error, string) {
	joins := r.Generation == protocol.JoinEpoch
	switch {
	case !c.has(rule.ConsumerProtocol):
		return kafka.ErrUnsupportedVersion, fmt.Sprintf("Kafka %v has no group.protocol=consumer: use group.protocol=classic, or Kafka 4.0 or later", c.host.Profile.Version())
	case r.Group == "" || r.MemberID == "" && !joins || len(r.MemberID) > maxText:
		return kafka.ErrInvalidRequest, "a heartbeat needs a group id and a member id"
	case r.Generation < protocol.PauseEpoch || r.Generation == protocol.PauseEpoch && r.InstanceID == "":
		return kafka.ErrInvalidRequest, fmt.Sprintf("this member cannot have epoch %d", r.Generation)
	case joins && (r.RebalanceTimeout <= 0 || r.Owned == nil || len(r.Owned) > 0 || r.Topics == nil && r.Regex == nil):
		return kafka.ErrInvalidRequest, "a member that joins must give a rebalance timeout, a subscription and an empty list of partitions"
	case r.Assignor != "" && assignors[r.Assignor] == nil:
		return kafka.ErrUnsupportedAssignor, fmt.Sprintf("the assignor must be uniform or range, not %.40q", r.Assignor)
	case r.Regex != nil:
		if _, err := regexp.Compile(*r.Regex); err != nil {
			return kafka.ErrInvalidRegularExpression, err.Error()
		}
	}
	return kafka.NoError, ""
}

// consumerGroup returns the group of a heartbeat. A member that joins makes one, or takes over a classic group that has no members.
func (s *shard) consumerGroup(r *protocol.ConsumerGroupHeartbeat) (*consumers, kafka.Error, string) {
	g := s.groups[r.Group]
	if g != nil {
		if c, ok := g.members.(*consumers); ok {
			return c, kafka.NoError, ""
		}
	}
	switch {
	case r.Generation != protocol.JoinEpoch:
		return nil, kafka.ErrGroupIDNotFound, fmt.Sprintf("there is no group %.200q with group.protocol=consumer", r.Group)
	case g != nil && g.members.size() > 0:
		return nil, kafka.ErrGroupIDNotFound, fmt.Sprintf("group %.200q has classic members, and isrsim does not mix the two protocols: stop them first", r.Group)
	}
	g = s.findOrAdd(r.Group)
	c := newConsumers(g)
	if g.members.end(); s.has(rule.GroupEpochFromOne) {
		c.epoch = 1
	}
	c.records, g.members = g.members.tombstones(), c
	c.resolveTopics()
	return c, kafka.NoError, ""
}

func (c *consumers) heartbeat(r *protocol.ConsumerGroupHeartbeat) (kafka.Error, string) {
	m, err, why := c.sender(r)
	if r.Generation < 0 {
		r.Interval = 0 // there is no next heartbeat
	}
	switch {
	case m == nil:
		return err, why
	case r.Generation == protocol.LeaveEpoch:
		c.fence(m, event.MemberQuit, "")
		return kafka.NoError, ""
	case r.Generation == protocol.PauseEpoch:
		c.pause(m)
		return kafka.NoError, ""
	}
	c.heardFrom(m)
	resubscribed := c.subscribe(m, r)
	if c.image != c.host.Image() && c.resolveTopics() {
		c.raiseEpoch("", event.TopicsChanged)
	}
	if c.targetEpoch < c.epoch && (c.targetEpoch == 0 || c.host.Now() >= c.targetedAt+c.config.ConsumerAssignmentInterval) {
		c.retarget()
	}
	c.reconcile(m, r.Owned, resubscribed)
	// A client sends every field after an error, in which it may have missed its assignment.
	if full := r.RebalanceTimeout > 0 && r.Owned != nil && (r.Topics != nil || r.Regex != nil); full || m.news {
		r.Assignment, m.news = append([]kafka.TopicPartition{}, sortedPartitions(m.assigned)...), false
	}
	r.MemberID, r.Generation = m.id, m.epoch
	return kafka.NoError, ""
}

// sender returns the member that a heartbeat is from, and adds it if it is joining.
func (c *consumers) sender(r *protocol.ConsumerGroupHeartbeat) (*consumer, kafka.Error, string) {
	m, holder := c.byID[r.MemberID], c.byInstance[r.InstanceID]
	switch joins := r.Generation == protocol.JoinEpoch; {
	case joins && holder != nil && holder.epoch != protocol.PauseEpoch: // even if that is the sender itself
		return nil, kafka.ErrUnreleasedInstanceID, fmt.Sprintf("member %s still has group.instance.id %.200q", holder.id, r.InstanceID)
	case joins && m == nil && holder == nil && len(c.byID) >= c.config.ConsumerMaxSize:
		return nil, kafka.ErrGroupMaxSizeReached, fmt.Sprintf("the group has its limit of %d members", c.config.ConsumerMaxSize)
	case joins && m == nil:
		return c.welcome(r, holder), kafka.NoError, ""
	case holder != nil && holder != m:
		return nil, kafka.ErrFencedInstanceID, fmt.Sprintf("member %s has taken group.instance.id %.200q", holder.id, r.InstanceID)
	case m == nil || r.InstanceID != m.instance && r.InstanceID != "":
		return nil, kafka.ErrUnknownMemberID, fmt.Sprintf("the group has no member %.200q", r.MemberID)
	case r.Generation > 0 && r.Generation != m.epoch && !m.missedAnswer(r):
		return nil, kafka.ErrFencedMemberEpoch, fmt.Sprintf("the member's epoch is %d and not %d, so it must give up its partitions and join again", m.epoch, r.Generation)
	}
	return m, kafka.NoError, ""
}

// missedAnswer reports whether a member is only one lost answer behind, and reads nothing that it should not.
func (m *consumer) missedAnswer(r *protocol.ConsumerGroupHeartbeat) bool {
	foreign := func(tp kafka.TopicPartition) bool { _, ok := m.assigned[tp]; return !ok }
	return r.Generation < m.epoch && r.Generation == m.previousEpoch && r.Owned != nil && !slices.ContainsFunc(r.Owned, foreign)
}

// welcome adds a member, or gives it the place of a static member that has paused.
func (c *consumers) welcome(r *protocol.ConsumerGroupHeartbeat, paused *consumer) *consumer {
	m := &consumer{instance: r.InstanceID, subscription: subscription{client: r.Client}, assigned: map[kafka.TopicPartition]int32{}}
	if paused != nil {
		m = paused
		c.emitLeft(m.id, m.client, event.MemberReplaced, "")
		c.erase(m)
		m.epoch, m.previousEpoch = 0, 0
	}
	if m.id = r.MemberID; m.id == "" {
		m.id = c.newMemberID(r.Client.ID)
	}
	if c.byID[m.id] = m; m.instance != "" {
		c.byInstance[m.instance] = m
	}
	c.emitJoined(m.id, m.instance, r.Client)
	switch {
	case paused != nil:
		c.writeMember(m)
		c.writeTarget(m)
	case c.epoch > 0 && len(r.Topics) == 0 && (r.Regex == nil || *r.Regex == ""): // it changes nobody's share
		c.writeEpoch()
	default:
		c.raiseEpoch(m.id, event.MemberAdded)
	}
	return m
}

// subscribe takes what a heartbeat says of its member, and reports whether its topics have changed.
func (c *consumers) subscribe(m *consumer, r *protocol.ConsumerGroupHeartbeat) bool {
	old := m.subscription
	m.client = r.Client
	if r.Rack != "" {
		m.rack = r.Rack
	}
	if r.Assignor != "" {
		m.assignor = r.Assignor
	}
	if r.RebalanceTimeout > 0 {
		m.rebalanceTimeout = r.RebalanceTimeout
	}
	if r.Topics != nil {
		m.names = slices.Compact(slices.Sorted(slices.Values(r.Topics)))
	}
	if r.Regex != nil {
		m.regex = *r.Regex
	}
	changed := m.regex != old.regex || !slices.Equal(m.names, old.names)
	if changed || m.client != old.client || m.rack != old.rack || m.assignor != old.assignor || m.rebalanceTimeout != old.rebalanceTimeout {
		c.writeMember(m)
	}
	if !changed {
		return false
	}
	if c.resolveTopics(); old.rebalanceTimeout != 0 { // a new member has raised the epoch already
		c.raiseEpoch(m.id, event.SubscriptionChanged)
	} else {
		c.writeEpoch()
	}
	return true
}

func (c *consumers) raiseEpoch(by string, cause event.GroupChange) {
	c.emitStarted(c.epoch, by, cause)
	c.epoch, c.rebalancing = c.epoch+1, true
	c.writeEpoch()
	c.checkSoon()
}

func (c *consumers) heardFrom(m *consumer) {
	if m.session == nil {
		m.session = newDeadline(c.host, func() { c.evict(m, event.SessionTimedOut, "") })
		m.revocation = newDeadline(c.host, func() { c.evict(m, event.RebalanceTimedOut, "") })
	}
	m.session.set(c.config.ConsumerSessionTimeout, m.client.Real)
}

// pause keeps a static member's partitions for the process that will take its place.
func (c *consumers) pause(m *consumer) {
	c.release(m, m.revoking)
	m.revocation.stop()
	m.epoch, m.revoking = protocol.PauseEpoch, nil
	for tp := range m.assigned {
		m.assigned[tp] = 0
	}
	c.writeAssignment(m)
}

// fence removes a member, whose partitions are free at once.
func (c *consumers) fence(m *consumer, cause event.GroupChange, reason string) {
	c.emitLeft(m.id, m.client, cause, reason)
	m.session.stop()
	m.revocation.stop()
	c.release(m, m.assigned)
	c.release(m, m.revoking)
	c.erase(m)
	c.resolveTopics()
	c.raiseEpoch(m.id, cause)
	c.noteIfSettled()
}

// evict is fence outside a heartbeat, when nobody waits for the write.
func (c *consumers) evict(m *consumer, cause event.GroupChange, reason string) {
	c.fence(m, cause, reason)
	c.log.Write(coordinator.Write{Records: c.takeRecords()})
}

func (c *consumers) erase(m *consumer) {
	delete(c.byID, m.id)
	delete(c.byInstance, m.instance)
	for _, kind := range []int16{assignmentType, targetType, memberType} {
		c.records = append(c.records, log.Record{Key: memberKey(kind, c.name, m.id)})
	}
}

func (c *consumers) takeRecords() (records []log.Record) {
	records, c.records = c.records, nil
	return records
}

func (c *consumers) sorted() []*consumer {
	all := make([]*consumer, 0, len(c.byID))
	for _, id := range slices.Sorted(maps.Keys(c.byID)) {
		all = append(all, c.byID[id])
	}
	return all
}

func (c *consumers) size() int { return len(c.byID) }

func (c *consumers) describe(withMembers bool) protocol.GroupDescription {
	d := protocol.GroupDescription{
		Name: c.name, State: c.state(), ServerSide: true, ProtocolType: protocol.ConsumerProtocol, Protocol: c.assignor(),
		Generation: c.epoch, TargetEpoch: c.targetEpoch, Size: len(c.byID),
	}
	if !withMembers {
		return d
	}
	for _, m := range c.sorted() {
		d.Members = append(d.Members, protocol.MemberDescription{
			MemberID: m.id, InstanceID: m.instance, Client: m.client, Partitions: sortedPartitions(m.assigned),
			Epoch: m.epoch, Rack: m.rack, Regex: m.regex, Topics: m.names, Target: m.target,
		})
	}
	return d
}

func (c *consumers) admitCommit(r *protocol.OffsetCommit) kafka.Error {
	m := c.byID[r.MemberID]
	switch {
	case r.Generation < 0 && len(c.byID) == 0:
		return kafka.NoError
	case m == nil:
		return kafka.ErrUnknownMemberID
	case r.BeforeEpochs:
		return kafka.ErrUnsupportedVersion
	case r.Generation == m.epoch:
		return kafka.NoError
	case r.Generation > m.epoch || !c.has(rule.AssignmentEpochs):
		return kafka.ErrStaleMemberEpoch
	}
	for _, o := range r.Offsets {
		since, held := m.assigned[o.Partition]
		if !held {
			since, held = m.revoking[o.Partition]
		}
		if o.Err == kafka.NoError && (!held || r.Generation < since) {
			return kafka.ErrStaleMemberEpoch
		}
	}
	return kafka.NoError
}

func (c *consumers) admitFetch(r *protocol.OffsetFetch) kafka.Error {
	switch m := c.byID[r.MemberID]; {
	case r.MemberID == "":
	case m == nil:
		return kafka.ErrUnknownMemberID
	case r.Generation != m.epoch:
		return kafka.ErrStaleMemberEpoch
	}
	return kafka.NoError
}

func (c *consumers) guards(topic string) kafka.Error {
	if c.topics[topic] != nil {
		return kafka.ErrGroupSubscribedToTopic
	}
	return kafka.NoError
}

// retainedFrom counts from the commit even in an empty group, unlike a classic group's.
func (c *consumers) retainedFrom(topic string, committedAt time.Duration) (time.Duration, event.OffsetRemoval) {
	if c.topics[topic] != nil {
		return kafka.Never, ""
	}
	return committedAt, event.CommitTooOld
}

func (c *consumers) leave(leaver protocol.Leaver) kafka.Error {
	m := c.byID[leaver.MemberID]
	if holder := c.byInstance[leaver.InstanceID]; holder != nil {
		if m = holder; leaver.MemberID != "" && leaver.MemberID != m.id {
			return kafka.ErrFencedInstanceID
		}
	}
	if m == nil {
		return kafka.ErrUnknownMemberID
	}
	c.evict(m, event.MemberQuit, leaver.Reason)
	return kafka.NoError
}

func (c *consumers) expire(id string) {
	if m := c.byID[id]; m != nil {
		c.evict(m, event.MemberExpired, "")
	}
}

func (c *consumers) resume() {
	for _, m := range c.sorted() {
		if c.heardFrom(m); m.progress == unrevoked {
			m.revocation.set(m.rebalanceTimeout, m.client.Real)
		}
		if m.news = true; m.instance != "" {
			c.byInstance[m.instance] = m
		}
		c.hold(m, m.assigned)
		c.hold(m, m.revoking)
	}
	// If the topics have changed meanwhile, the first heartbeat finds that out.
	stored := c.hash
	c.resolveTopics()
	c.hash, c.image = stored, nil
	c.rebalancing = len(c.byID) > 0 && c.state() != kafka.GroupStable
}

func (c *consumers) end() {
	for _, m := range c.byID {
		m.session.stop()
		m.revocation.stop()
	}
}

func (c *consumers) tombstones() []log.Record {
	return []log.Record{{Key: groupKey(targetEpochType, c.name)}, {Key: groupKey(epochType, c.name)}}
}
