package client

import (
	"math"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// handoffLimit is how many records the workers' queue takes before the polling thread pauses its partitions.
const handoffLimit = 10_000

// ConsumerConfig describes a background consumer. Without AutoCommit it commits
// after it has processed what a poll returned.
type ConsumerConfig struct {
	kafka.ConsumerConfig
	Group string
	Topic string
	// Partitions is what it reads. If Grows is set it also reads those that the topic gains.
	Partitions []int32
	Grows      bool
	// FirstOffset is the reset policy for a partition without a committed offset.
	FirstOffset string
	Processing  time.Duration // of one record
	// Handoff has other threads do the processing, while the polling thread polls on.
	Handoff bool
}

// Consumer is one run of a process that reads with Kafka's consumer. What outlives
// it is its group's committed offsets, which the [Node] keeps.
//
// This file is the application's loop and the commits. fetcher.go fills the buffers.
type Consumer struct {
	*router
	config     ConsumerConfig
	partitions []*inbox
	restarted  bool
	turn       int // which partition a poll looks at first

	work      fifo.Queue[task] // returned by a poll, and not yet processed
	workLen   int              // in records
	worker    node.Timer
	autoTimer node.Timer
	commitDue bool

	alarm        node.Timer // for the next backoff
	spareFetches []*fetchRequest
}

// position is the next offset to read, and the leader epoch of the record before it.
type position struct {
	offset int64
	epoch  int32
}

var noPosition = position{-1, kafka.NoEpoch}

type groupPartition struct {
	group string
	tp    kafka.TopicPartition
}

// inbox is what a consumer holds for one partition.
type inbox struct {
	tp       kafka.TopicPartition
	position position        // after what polls have returned, which is what gets committed
	fetched  fifo.Queue[run] // from there on
	fetchState
}

type task struct {
	tp kafka.TopicPartition
	run
}

// Progress is how far a consumer has got in a partition. Either offset may be -1.
type Progress struct {
	Partition           kafka.TopicPartition
	Position, Committed int64
}

// StartConsumer starts a consumer from its group's committed offsets.
func (n *Node) StartConsumer(config ConsumerConfig) *Consumer { return n.startConsumer(config, false) }

// Restart returns the next run of a consumer that has ended.
func (c *Consumer) Restart() *Consumer { return c.startConsumer(c.config, true) }

func (n *Node) startConsumer(config ConsumerConfig, restarted bool) *Consumer {
	c := &Consumer{config: config, restarted: restarted}
	c.router = newRouter(n, routerConfig{
		topic: config.Topic, maxInFlight: math.MaxInt, requestTimeout: config.RequestTimeout,
		retryBackoff: config.RetryBackoff, metadataMaxAge: config.MetadataMaxAge, wake: c.poll,
	})
	c.alarm = n.env.NewTimer(c.poll)
	c.worker = n.env.NewTimer(c.processOne)
	c.autoTimer = n.env.NewTimer(c.autoCommit)
	if config.AutoCommit {
		c.autoTimer.Reset(max(config.AutoCommitInterval, node.MinRetry))
	}
	for _, partition := range config.Partitions {
		c.assign(partition)
	}
	c.refresh()
	return c
}

func (c *Consumer) assign(partition int32) {
	in := &inbox{tp: kafka.TopicPartition{Topic: c.topic, Partition: partition}, position: noPosition}
	in.checkedWith, in.restarting = noLeader, c.restarted
	c.partitions = append(c.partitions, in)
	if committed, ok := c.offsets[groupPartition{c.config.Group, in.tp}]; ok {
		c.seek(in, committed, "that is its committed offset")
	} else {
		in.resetTo, in.resetBecause = c.config.FirstOffset, "its group has no committed offset"
	}
}

// Running reports whether the process is still there.
func (c *Consumer) Running() bool { return !c.closed }

// Overlaps reports whether a consumer started with config would be given a partition that this one has.
func (c *Consumer) Overlaps(config ConsumerConfig) bool {
	if c.closed || config.Group != c.config.Group || config.Topic != c.config.Topic {
		return false
	}
	return config.Grows || c.config.Grows ||
		slices.ContainsFunc(config.Partitions, func(n int32) bool { return slices.Contains(c.config.Partitions, n) })
}

// Progress returns the consumer's place in each of its partitions.
func (c *Consumer) Progress() []Progress {
	progress := make([]Progress, len(c.partitions))
	for i, in := range c.partitions {
		progress[i] = Progress{Partition: in.tp, Position: in.position.offset, Committed: -1}
		if committed, ok := c.offsets[groupPartition{c.config.Group, in.tp}]; ok {
			progress[i].Committed = committed.offset
		}
	}
	return progress
}

// Crash ends the process with no chance to commit.
func (c *Consumer) Crash() { c.end(true, "") }

// Stop closes the consumer in the middle of its work. With auto-commit that commits
// all that polls have returned, processed or not; otherwise it commits what is processed.
func (c *Consumer) Stop() {
	if !c.config.AutoCommit {
		for i := range c.work.Len() {
			t := c.work.At(i)
			in := c.partitions[slices.IndexFunc(c.partitions, func(in *inbox) bool { return in.tp == t.tp })]
			if t.offset < in.position.offset {
				in.position = position{t.offset, kafka.NoEpoch}
			}
		}
	}
	c.commit()
	c.end(false, "")
}

func (c *Consumer) end(crashed bool, reason string) {
	c.close()
	c.alarm.Stop()
	c.worker.Stop()
	c.autoTimer.Stop()
	c.env.Emit(&event.ConsumerStopped{Consumer: c.config.Group, Crashed: crashed, Reason: reason})
}

// polling reports whether the application is inside poll, and not busy with records.
func (c *Consumer) polling() bool { return c.config.Handoff || c.workLen == 0 }

// poll is the application's loop. It returns when there is nothing to do but wait.
func (c *Consumer) poll() {
	for c.polling() {
		// Auto-commit trusts that what the last poll returned has been dealt with.
		if c.commitDue {
			c.commit()
		}
		idle := c.workLen == 0
		if !c.takeRecords() {
			break
		}
		switch {
		case c.config.Processing == 0:
			c.process(c.workLen)
		case idle:
			c.worker.Reset(c.config.Processing)
		}
	}
	c.fetch()
}

// takeRecords moves one poll's worth from the buffers to the application, and reports whether there was any.
func (c *Consumer) takeRecords() bool {
	limit := c.config.MaxPollRecords
	switch {
	case c.config.Handoff:
		limit = min(limit, handoffLimit-c.workLen)
	case c.profile.Has(rule.AutoCommitTimer) && c.config.Processing > 0:
		limit = 1 // that consumer is an iterator, whose position moves with each record
	}
	taken := 0
	for range c.partitions {
		in := c.partitions[c.turn%len(c.partitions)]
		for in.fetched.Len() > 0 && taken < limit {
			r := in.fetched.Front().take(limit - taken)
			if in.fetched.Front().count == 0 {
				in.fetched.Pop()
			}
			in.position = r.after()
			c.work.Push(task{in.tp, r})
			taken += r.count
		}
		if in.fetched.Len() > 0 {
			break
		}
		c.turn++
	}
	c.workLen += taken
	return taken > 0
}

func (c *Consumer) processOne() {
	c.process(1)
	if c.workLen > 0 {
		c.worker.Reset(c.config.Processing)
	}
	if c.polling() {
		c.poll()
	}
}

func (c *Consumer) process(count int) {
	for count > 0 {
		t := c.work.Front()
		done := t.take(count)
		c.processed = event.Processed{Consumer: c.config.Group, Partition: t.tp, Offset: done.offset, Count: done.count, First: done.first}
		c.env.Emit(&c.processed)
		if t.count == 0 {
			c.work.Pop()
		}
		count, c.workLen = count-done.count, c.workLen-done.count
	}
	if c.workLen == 0 && !c.config.AutoCommit {
		c.commit()
	}
}

// autoCommit is the interval running out. Only a timer thread can act on that while the application is busy.
func (c *Consumer) autoCommit() {
	c.commitDue = true
	if c.polling() || c.profile.Has(rule.AutoCommitTimer) {
		c.commit()
	}
}

func (c *Consumer) commit() {
	if c.commitDue {
		c.commitDue = false
		c.autoTimer.Reset(max(c.config.AutoCommitInterval, node.MinRetry))
	}
	for _, in := range c.partitions {
		key := groupPartition{c.config.Group, in.tp}
		if old, ok := c.offsets[key]; in.position == noPosition || ok && old == in.position {
			continue
		}
		c.offsets[key] = in.position
		c.committed = event.OffsetCommitted{Consumer: c.config.Group, Partition: in.tp, Offset: in.position.offset}
		c.env.Emit(&c.committed)
	}
}
