package client

import (
	"math"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/fifo"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const (
	// handoffLimit is how many records the workers' queue takes before the polling thread pauses its partitions.
	handoffLimit = 10_000
	// CloseTimeout is how long a consumer that is stopped tries to commit and to leave its group.
	CloseTimeout = 30 * time.Second
)

// ConsumerConfig describes a background consumer. Without AutoCommit it commits
// after it has processed what a poll returned.
type ConsumerConfig struct {
	kafka.ConsumerConfig
	Group string
	Topic string
	// FirstOffset is the reset policy for a partition without a committed offset.
	FirstOffset string
	Processing  time.Duration // of one record
	// Handoff has other threads do the processing, while the polling thread polls on.
	Handoff bool
	// Output, unless nil, is where the processing writes.
	Output *Output

	// Member names a consumer that joins its group, which gives it partitions.
	Member    string
	Assignors []Assignor
	// InZooKeeper has it join through ZooKeeper, and not through a coordinator.
	InZooKeeper bool

	// Partitions is what a consumer that is no member reads. If Grows is set it also reads those that the topic gains.
	Partitions []int32
	Grows      bool
	// Linger is how long a commit that such a consumer has begun may take, and still survive its crash.
	// So processing and committing are one step while the coordinator is well.
	Linger time.Duration
}

// Start is what a consumer's process finds as it starts.
type Start struct {
	Restart bool
	// NewGroup means that the group has never committed, so a consumer that is no member need not ask.
	NewGroup bool
	// After has the processes that must finish closing first.
	After []*Consumer
}

// Consumer is one run of a process that reads with Kafka's consumer. This file is the application's loop.
type Consumer struct {
	*router
	config         ConsumerConfig
	host           process
	job            *job // or nil
	commitsOnTimer bool
	running        bool // the application's loop is; the process may go on closing
	restarted      bool
	predecessors   int // that are still closing
	successors     []*Consumer
	closeTimer     node.Timer

	partitions []*inbox
	inboxes    map[int32]*inbox // the same, by number
	turn       int              // which partition a poll looks at first
	drained    bool             // none has anything in its buffer

	work    fifo.Queue[task] // returned by a poll, and not yet processed
	workLen int              // in records
	polled  int              // how many the last poll returned
	worker  node.Timer

	group       membership
	coordinator *coordinator
	zooKeeper   *zooKeeper // or nil
	pollTimer   node.Timer // of max.poll.interval.ms, or nil
	away        bool       // that timer is running

	store           offsetStore
	commits         commits
	unplaced        []*inbox // whose committed offsets must be fetched
	fetchingOffsets bool

	alarm        node.Timer // for the next backoff
	spareFetches []*fetchRequest
}

// position is the next offset to read, and the leader epoch of the record before it.
type position struct {
	offset int64
	epoch  int32
}

var noPosition = position{-1, kafka.NoEpoch}

// inbox is what a consumer holds for one partition.
type inbox struct {
	tp       kafka.TopicPartition
	position position        // after what polls have returned, which is what gets committed
	fetched  fifo.Queue[run] // from there on
	// committed is the group's offset as this consumer last heard it, or -1.
	committed int64
	revoked   bool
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
func (n *Node) StartConsumer(config ConsumerConfig, start Start) *Consumer {
	c := &Consumer{
		config: config, running: true, restarted: start.Restart, inboxes: map[int32]*inbox{},
		commitsOnTimer: n.profile.Has(rule.AutoCommitTimer),
	}
	c.host.Env = n.env
	c.router = newRouter(n, &c.host, routerConfig{
		topic: config.Topic, maxInFlight: math.MaxInt, requestTimeout: config.RequestTimeout,
		retryBackoff: config.RetryBackoff, metadataMaxAge: config.MetadataMaxAge, wake: c.poll,
	})
	c.alarm, c.worker, c.closeTimer = c.env.NewTimer(c.poll), c.env.NewTimer(c.processOne), c.env.NewTimer(c.exit)
	c.commits.autoTimer, c.commits.deadline = c.env.NewTimer(c.autoCommit), c.env.NewTimer(c.commitTimedOut)
	c.coordinator = newCoordinator(c)
	if c.store = c.coordinator; config.InZooKeeper || config.OffsetsStorage == "zookeeper" {
		c.zooKeeper = newZooKeeper(c)
	}
	if config.OffsetsStorage == "zookeeper" {
		c.store = c.zooKeeper
	}
	if config.Member != "" && !config.InZooKeeper && n.profile.Has(rule.HeartbeatThread) {
		c.pollTimer = c.env.NewTimer(c.pollTimedOut)
	}
	c.group = c.newMembership()
	if config.Output != nil {
		c.job = newJob(c)
	}
	for _, before := range start.After {
		if before.Closing() {
			c.predecessors, before.successors = c.predecessors+1, append(before.successors, c)
		}
	}
	for _, partition := range config.Partitions {
		c.assign(kafka.TopicPartition{Topic: config.Topic, Partition: partition})
	}
	if start.NewGroup && c.predecessors == 0 {
		for _, in := range c.unplaced {
			c.place(in, noPosition)
		}
		c.unplaced = nil
	}
	c.restartAutoCommit()
	c.refresh()
	return c
}

func (c *Consumer) identity() protocol.Client {
	return protocol.Client{ID: c.config.Member, Host: "/simulated"}
}

// Running reports whether the application is still there.
func (c *Consumer) Running() bool { return c.running }

// Closing reports whether it has ended, and is still committing or leaving its group.
func (c *Consumer) Closing() bool { return !c.running && !c.closed }

// Progress returns the consumer's place in each of its partitions, with the committed offsets as it knows
// them. A commit that would survive a crash counts, and committing says whether there is one.
func (c *Consumer) Progress() (progress []Progress, committing bool) {
	begun := map[kafka.TopicPartition]int64{}
	if c.lingers() > 0 {
		for _, o := range slices.Concat(c.commits.sent, c.commits.unsent) {
			begun[o.Partition] = o.Offset
		}
	}
	for _, in := range c.partitions {
		committed, ok := begun[in.tp]
		if !ok {
			committed = in.committed
		}
		progress = append(progress, Progress{in.tp, in.position.offset, committed})
	}
	return progress, len(begun) > 0
}

// lingers returns how much longer the commit that is under way would survive a crash.
func (c *Consumer) lingers() time.Duration {
	if c.closed || c.commits.idle() {
		return 0
	}
	return c.commits.begunAt + c.config.Linger - c.env.Now()
}

// Crash ends the process with no chance to commit, or to leave its group.
func (c *Consumer) Crash() {
	c.host.received = nil
	c.host.resume()
	c.fail("")
}

// fail is an exception that the application does not survive.
func (c *Consumer) fail(reason string) {
	if !c.running {
		return
	}
	c.end(true, reason)
	if left := c.lingers(); left > 0 {
		c.closeTimer.Reset(left)
		c.awaitCommit(kafka.Never, c.exit)
	} else {
		c.exit()
	}
}

// Stop closes the consumer in the middle of its work. With auto-commit that commits
// all that polls have returned, processed or not; otherwise it commits what is processed.
func (c *Consumer) Stop() {
	if !c.config.AutoCommit {
		for i := range c.work.Len() {
			t := c.work.At(i)
			if in := c.inbox(t.tp); in != nil && t.offset < in.position.offset {
				in.position = position{t.offset, kafka.NoEpoch}
			}
		}
	}
	c.end(false, "")
	c.closeTimer.Reset(CloseTimeout)
	if c.job != nil {
		c.job.stop()
	} else {
		c.commitSync(kafka.Never, c.leaveAndExit)
	}
}

func (c *Consumer) leaveAndExit() { c.group.leave("the consumer is being closed", c.exit) }

// end stops the application.
func (c *Consumer) end(crashed bool, reason string) {
	c.running, c.commits.due = false, false
	c.wakePeers()
	c.alarm.Stop()
	c.worker.Stop()
	c.commits.autoTimer.Stop()
	if c.pollTimer != nil {
		c.pollTimer.Stop()
	}
	c.env.Emit(&event.ConsumerStopped{Consumer: c.config.Group, Member: c.config.Member, Crashed: crashed, Reason: reason})
}

// exit ends the process.
func (c *Consumer) exit() {
	if c.closed {
		return
	}
	if c.commits.awaited != nil {
		c.emitCommitFailed(kafka.ErrRequestTimedOut)
	}
	c.close()
	c.closeTimer.Stop()
	c.commits.deadline.Stop()
	c.group.close()
	c.coordinator.close()
	if c.job != nil {
		c.job.close()
	}
	if c.zooKeeper != nil {
		c.zooKeeper.client.Abandon()
	}
	for _, next := range c.successors {
		next.predecessors--
		next.alarm.Reset(0)
	}
	c.successors = nil
}

// polling reports whether the application is inside poll, and not busy with records or waiting for a commit.
func (c *Consumer) polling() bool {
	return c.running && (c.config.Handoff || c.workLen == 0) && c.commits.awaited == nil && !c.job.waiting()
}

// poll is the application's loop. It returns when there is nothing to do but wait.
func (c *Consumer) poll() {
	if c.closed || c.predecessors > 0 {
		return
	}
	c.sendCommit()
	for c.polling() {
		c.watchPolls()
		if !c.group.poll() || !c.polling() {
			break
		}
		// Auto-commit trusts that what the last poll returned has been dealt with.
		if c.commits.due {
			c.commitAsync()
		}
		idle := c.workLen == 0
		if !c.takeRecords() {
			break
		}
		if c.job != nil {
			c.job.polled()
		}
		switch {
		case c.config.Processing == 0:
			c.process(c.workLen)
		case idle:
			c.worker.Reset(c.config.Processing)
		}
	}
	if c.running {
		c.watchPolls()
		c.group.tick()
		c.fetchOffsets()
		c.fetch()
	}
}

// takeRecords moves one poll's worth from the buffers to the application, and reports whether there was any.
func (c *Consumer) takeRecords() bool {
	limit := c.config.MaxPollRecords
	switch {
	case c.config.Handoff:
		limit = min(limit, handoffLimit-c.workLen)
	case c.commitsOnTimer && c.config.Processing > 0:
		limit = 1 // that consumer is an iterator, whose position moves with each record
	}
	taken := 0
	if len(c.partitions) > 0 {
		c.turn %= len(c.partitions)
	}
	for left := len(c.partitions); left > 0 && !c.drained; left-- {
		in := c.partitions[c.turn]
		for in.fetched.Len() > 0 && taken < limit {
			r := in.fetched.Front().take(limit - taken)
			if in.fetched.Front().count == 0 {
				in.fetched.Pop()
			}
			if in.position = r.after(); r.count > 0 {
				c.work.Push(task{in.tp, r})
			}
			taken += r.count
		}
		if in.fetched.Len() > 0 {
			break
		}
		if c.turn++; c.turn == len(c.partitions) {
			c.turn = 0
		}
		c.drained = left == 1
	}
	c.workLen, c.polled = c.workLen+taken, taken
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
		c.processed = event.Processed{
			Consumer: c.config.Group, Member: c.config.Member, Partition: t.tp, Offset: done.offset, Count: done.count, First: done.first,
		}
		c.env.Emit(&c.processed)
		if c.job != nil {
			c.job.write(t.tp, done)
		}
		if t.count == 0 {
			c.work.Pop()
		}
		count, c.workLen = count-done.count, c.workLen-done.count
	}
	switch {
	case c.job != nil:
		if c.job.producer.send(); c.workLen == 0 {
			c.job.finish()
		}
	case c.workLen == 0 && !c.config.AutoCommit:
		c.commitProcessed()
	}
}

func (c *Consumer) commitProcessed() {
	if c.config.Member == "" {
		c.commitAsync()
	} else {
		c.commitSync(c.config.APITimeout, func() {}) // if it fails, the application polls on
	}
}
