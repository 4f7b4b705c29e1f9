package isrsim

import (
	"context"
	"time"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// CommitPolicy is when a consumer commits its offsets, which decides what a crash does to its records.
type CommitPolicy string

const (
	// AfterProcessing commits once all that a poll returned has been processed. A crash repeats records, and skips none.
	AfterProcessing CommitPolicy = "after"
	// AutoCommit is enable.auto.commit, with the work done on the polling thread. It commits
	// inside a poll, so a crash only repeats records. Before Kafka 0.9 a timer commits
	// instead, and a crash can skip the record that is being processed.
	AutoCommit CommitPolicy = "auto"
	// AutoCommitHandoff is enable.auto.commit, with the work handed to another thread.
	// It commits records that are still queued, so a crash skips them.
	AutoCommitHandoff CommitPolicy = "handoff"
)

// Consume describes a background consumer.
type Consume struct {
	// Group owns the committed offsets, and names the consumer in events and reports. Empty is "group".
	Group string
	Topic string
	// Partitions is what a consumer that is no member reads. Empty is all of them, and those that the topic gains.
	Partitions []int
	// Processing is the time that each record takes.
	Processing time.Duration
	// Commit defaults to [AfterProcessing], or to [AutoCommit] if Settings has enable.auto.commit=true.
	Commit CommitPolicy
	// Settings are the consumer's, such as "auto.commit.interval.ms". Unless they have
	// auto.offset.reset, a group with no committed offset starts at the earliest,
	// and one that finds itself out of range goes to the latest.
	Settings kafka.Settings
	// Member names a consumer that joins its group, and shares the topic's partitions with the other members.
	// Without it the consumer takes its partitions, as with assign, and uses the group only to keep offsets.
	Member string
	// Output names a topic, and makes the consumer a job that writes a copy of each record there as it processes it.
	// Settings may then have those of its producer too.
	Output string
	// TransactionalID has a job write the output and the offsets of each poll in one transaction, and read with read_committed.
	TransactionalID string
}

// Consumer runs in the background, and behaves as the consumer of the cluster's release.
// [Cluster.Report] tells what it skipped and repeated, and what it read that was later lost.
type Consumer engine.Consumer

func (c *Consumer) engine() *engine.Consumer { return (*engine.Consumer)(c) }

// ConsumerState is a consumer at one moment.
type ConsumerState struct {
	Running    bool
	Partitions []ConsumerPartition
	// Closing means that it has ended, and is still committing or leaving its group.
	Closing bool
	Paused  bool
}

// ConsumerPartition is a consumer's place in one partition.
type ConsumerPartition struct {
	Partition kafka.TopicPartition
	// Position follows the last record that a poll returned, and Committed is
	// where a restart would begin. Each is -1 until there is one.
	Position, Committed int64
}

// StartConsumer starts a background consumer on a topic that exists. One that
// is no member may not share a partition with another such consumer of its group.
func (c *Cluster) StartConsumer(consume Consume) (*Consumer, error) {
	consumer, err := c.engine().StartConsumer(engine.Consume{
		Group: consume.Group, Member: consume.Member, Topic: consume.Topic, Partitions: consume.Partitions,
		Processing: consume.Processing, Commit: string(consume.Commit), Settings: consume.Settings,
		Output: consume.Output, TransactionalID: consume.TransactionalID,
	})
	return (*Consumer)(consumer), err
}

// Consumers returns every background consumer, in the order started. That is how to reach those of a [Cluster.Fork].
func (c *Cluster) Consumers() (all []*Consumer) {
	for _, consumer := range c.engine().Consumers() {
		all = append(all, (*Consumer)(consumer))
	}
	return all
}

// Group returns the name of the consumer's group.
func (c *Consumer) Group() string { return c.engine().Group() }

// Member returns its name in that group, or "" if it does not join.
func (c *Consumer) Member() string { return c.engine().Member() }

// State returns the consumer's state. Of one that has ended it tells where it got to.
func (c *Consumer) State() (state ConsumerState) {
	state.Running, state.Closing = c.engine().Status()
	state.Paused = c.engine().Paused()
	for _, p := range c.engine().Progress() {
		state.Partitions = append(state.Partitions, ConsumerPartition(p))
	}
	return state
}

// Sources returns the broker that last served it, for each of its partitions that has had an answer. With client.rack that may be a follower.
func (c *Consumer) Sources() map[kafka.TopicPartition]kafka.BrokerID { return c.engine().Sources() }

// Crash ends the consumer's process, with no chance to commit. A member keeps its partitions until its session times out.
func (c *Consumer) Crash() error { return c.engine().Crash() }

// Stop closes the consumer, which commits and leaves its group as time passes. With auto-commit
// the commit includes records that a poll has returned and that have not been processed.
func (c *Consumer) Stop() error { return c.engine().Stop() }

// Pause stops the whole process, as a long garbage collection does. Its group and its transaction's coordinator go on without it.
func (c *Consumer) Pause() error { return c.engine().Pause() }

// Resume lets a paused process carry on with the records that it had. If another has taken its place meanwhile, it is a zombie.
func (c *Consumer) Resume() error { return c.engine().Resume() }

// Restart starts a consumer that has ended, from its group's committed offsets. The new process waits for the old one to close.
func (c *Consumer) Restart() error { return c.engine().Restart() }

// Commit stores the offset from which the group goes on in a partition, as kafka-consumer-groups does. It waits up to
// 30 seconds for a coordinator, and sends one commit. A group that has members refuses it with [kafka.ErrUnknownMemberID].
func (g *Group) Commit(ctx context.Context, partition kafka.TopicPartition, offset int64) error {
	return g.cluster.Commit(ctx, g.name, partition, offset)
}
