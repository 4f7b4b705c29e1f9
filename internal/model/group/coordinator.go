package group

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Coordinator is one broker's part in coordinating groups.
type Coordinator struct {
	*coordinator.Runtime[*shard]
	host   *coordinator.Host
	config kafka.GroupConfig
	// partitions is how many the offsets topic is taken to have, or 0 until the broker has started.
	partitions int
	// topics has the id of each topic that groups have offsets for, to notice its deletion.
	topics  map[string]int64
	members int // how many ids have been given out
}

// reply sends a request back as its answer.
type reply = func(node.Message)

// New returns a coordinator that has no groups yet.
func New(host *coordinator.Host) *Coordinator {
	c := &Coordinator{host: host, config: host.Config().Groups, topics: map[string]int64{}}
	c.Runtime = coordinator.New(host, coordinator.Options{
		Topic: kafka.OffsetsTopic, LoadBytes: c.config.LoadBufferSize, WriteTimeout: c.config.CommitTimeout,
		LoadsToHW: !c.has(rule.LoadsPastHW), AppendsAlways: c.has(rule.NewGroupCoordinator),
	}, func(p *coordinator.Partition) *shard { return &shard{Coordinator: c, log: p} })
	return c
}

func (c *Coordinator) has(r kafka.Rule) bool { return c.host.Profile.Has(r) }

// ImageChanged follows each change of the broker's metadata, once it has started.
func (c *Coordinator) ImageChanged() {
	if c.partitions == 0 {
		c.partitions = coordinator.CountPartitions(c.host.Image(), kafka.OffsetsTopic, c.config.TopicPartitions)
	}
	c.forgetDeletedTopics()
}

// Partitions returns over how many partitions this broker spreads the groups.
func (c *Coordinator) Partitions() int { return cmp.Or(c.partitions, c.config.TopicPartitions) }

func (c *Coordinator) partitionOf(group string) int32 {
	return kafka.OffsetsPartition(group, c.Partitions()).Partition
}

// Serve takes a request if it is about groups, and reports whether it was. It calls answer once, now or later.
func (c *Coordinator) Serve(m node.Message, answer func(node.Message)) bool {
	switch r := m.(type) {
	case *protocol.OffsetCommit:
		c.commit(r, protocol.Identity{}, answer)
	case *protocol.OffsetFetch:
		c.route(r.Group, r, &r.Err, answer, func(s *shard) { s.fetch(r, answer) })
	case *protocol.Heartbeat:
		r.Err = c.heartbeat(r)
		answer(r)
	case *protocol.JoinGroup:
		r.Generation, r.Protocol, r.Leader, r.SkipAssignment, r.Members = protocol.NoGeneration, "", "", false, nil
		c.routeMember(r.Group, r, &r.Err, answer, func(s *shard) { s.join(r, answer) })
	case *protocol.SyncGroup:
		c.sync(r, answer)
	case *protocol.LeaveGroup:
		c.routeMember(r.Group, r, &r.Err, answer, func(s *shard) { s.leave(r, answer) })
	case *protocol.ConsumerGroupHeartbeat:
		c.consumerHeartbeat(r, answer)
	case *protocol.OffsetDelete:
		c.routeMember(r.Group, r, &r.Err, answer, func(s *shard) { s.deleteOffsets(r, answer) })
	case *protocol.DeleteGroup:
		c.route(r.Group, r, &r.Err, answer, func(s *shard) { s.deleteGroup(r, answer) })
	case *protocol.FindCoordinator:
		r.Coordinator, r.Err = c.Find(c.partitionOf(r.Group), c.shape)
		answer(r)
	case *protocol.DescribeGroup:
		r.Description, r.Err = c.Describe(r.Group, nil, true)
		answer(r)
	case *protocol.ListGroups:
		if r.Groups, r.Err = c.List(nil), kafka.NoError; c.Loading() {
			r.Err = kafka.ErrCoordinatorLoadInProgress
		}
		answer(r)
	default:
		return false
	}
	return true
}

// shardOf returns the shard that has a group, or the error that sends its client elsewhere.
func (c *Coordinator) shardOf(group string) (*shard, kafka.Error) {
	if len(group) > maxText {
		return nil, kafka.ErrInvalidGroupID
	}
	return c.Shard(c.partitionOf(group))
}

func (c *Coordinator) route(group string, r node.Message, err *kafka.Error, answer reply, serve func(*shard)) {
	var s *shard
	if s, *err = c.shardOf(group); s == nil {
		answer(r)
		return
	}
	serve(s)
}

// routeMember is route for a request that a group without a name cannot make. Such a group may only commit and fetch.
func (c *Coordinator) routeMember(group string, r node.Message, err *kafka.Error, answer reply, serve func(*shard)) {
	if group == "" {
		*err = kafka.ErrInvalidGroupID
		answer(r)
		return
	}
	c.route(group, r, err, answer, serve)
}

func (c *Coordinator) shape() coordinator.Shape {
	return coordinator.Shape{
		Partitions: c.config.TopicPartitions, ReplicationFactor: c.config.TopicReplicationFactor,
		Settings: kafka.Settings{"cleanup.policy": "compact", "segment.bytes": strconv.Itoa(c.config.TopicSegmentBytes)},
		Fit:      !c.config.ReplicationFactorGiven || !c.has(rule.OffsetsTopicWaitsForBrokers),
	}
}

// Offsets returns a group's committed offsets in no order, for the user looking in.
func (c *Coordinator) Offsets(name string, known CommittedEnd) (offsets []protocol.Offset) {
	if s, _ := c.shardOf(name); s != nil {
		shown := s.view(known).offsets(name)
		offsets = slices.Grow(offsets, len(shown))
		for tp, offset := range shown {
			offsets = append(offsets, offset.answer(tp))
		}
	}
	return offsets
}

// Describe returns a group. For a client, known is nil.
func (c *Coordinator) Describe(name string, known CommittedEnd, withMembers bool) (protocol.GroupDescription, kafka.Error) {
	s, err := c.shardOf(name)
	if s != nil {
		if members := s.view(known).members(name); members != nil {
			return members.describe(withMembers), kafka.NoError
		}
	}
	return protocol.GroupDescription{Name: name, State: kafka.GroupDead}, err
}

// List returns the groups that the broker has, by name and without their members. For a client, known is nil.
func (c *Coordinator) List(known CommittedEnd) (groups []protocol.GroupDescription) {
	for s := range c.Shards() {
		v := s.view(known)
		for name := range v.seen.groups {
			if members := v.members(name); members != nil {
				groups = append(groups, members.describe(false))
			}
		}
	}
	slices.SortFunc(groups, func(a, b protocol.GroupDescription) int { return cmp.Compare(a.Name, b.Name) })
	return groups
}

// Expire ends a member's session now, if the broker has that member.
func (c *Coordinator) Expire(group, member string) {
	if s, _ := c.shardOf(group); s != nil && s.groups[group] != nil {
		s.groups[group].members.expire(member)
	}
}

// newMemberID returns an id that no coordinator has given out. Kafka ends one with a random UUID.
func (c *Coordinator) newMemberID(prefix string) string {
	const room = 32
	c.members++
	return prefix[:min(len(prefix), maxText-room)] + "-" + strconv.Itoa(int(c.host.Run)) + "-" + strconv.Itoa(c.members)
}

// writeError returns what a client is told when a write to the offsets topic fails.
// The older coordinator has different words for a commit and for a group's members.
func (c *Coordinator) writeError(err, timedOut, tooLarge kafka.Error) kafka.Error {
	switch err {
	case kafka.ErrUnknownTopicOrPartition, kafka.ErrNotEnoughReplicas, kafka.ErrNotEnoughReplicasAfterAppend:
		return kafka.ErrCoordinatorNotAvailable
	case kafka.ErrNotLeaderOrFollower, kafka.ErrKafkaStorageError:
		return kafka.ErrNotCoordinator
	case kafka.ErrRequestTimedOut:
		return timedOut
	case kafka.ErrMessageTooLarge, kafka.ErrRecordListTooLarge:
		return tooLarge
	}
	return err
}

// operationError is writeError as the new coordinator has it.
func (c *Coordinator) operationError(err kafka.Error) kafka.Error {
	return c.writeError(err, kafka.ErrCoordinatorNotAvailable, kafka.ErrUnknownServerError)
}
