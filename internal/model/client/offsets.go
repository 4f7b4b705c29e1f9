package client

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// offsetStore keeps a group's committed offsets. It is the [coordinator], or [zooKeeper].
type offsetStore interface {
	// ready reports whether it can be sent a request now. If not, the consumer is woken when that may have changed.
	ready() bool
	commit(as protocol.Member, offsets []protocol.Offset, done func(kafka.Error))
	fetch(offsets []protocol.Offset, done func([]protocol.Offset, kafka.Error))
}

// commits is what a consumer is committing. One request is outstanding at a time, so that none
// overtakes another, and a newer commit takes the place of one that has not been sent.
type commits struct {
	unsent, sent []protocol.Offset
	begunAt      time.Duration // when the oldest of those was asked for

	due       bool // auto.commit.interval.ms has passed
	autoTimer node.Timer

	// awaited is what to do once the commit has succeeded or failed. Until then the application does not poll.
	awaited  func()
	deadline node.Timer
}

func (s *commits) idle() bool { return s.unsent == nil && s.sent == nil }

// outsider is how a consumer that is no member signs its requests.
func (c *Consumer) outsider() protocol.Member {
	return protocol.Member{Group: c.config.Group, Generation: protocol.NoGeneration}
}

// autoCommit is the interval running out. Only a timer thread can act on that while the application is busy.
func (c *Consumer) autoCommit() {
	if c.commits.due = true; c.commitsOnTimer {
		c.commitAsync()
	}
	c.poll()
}

func (c *Consumer) restartAutoCommit() {
	if c.commits.due = false; c.config.AutoCommit {
		c.commits.autoTimer.Reset(max(c.config.AutoCommitInterval, node.MinRetry))
	}
}

// commitAsync commits the positions, and does not wait. Auto-commit sends them even if they have not
// moved, which keeps them from expiring. An application that commits for itself sends those that have.
func (c *Consumer) commitAsync() {
	s := &c.commits
	if s.due {
		c.restartAutoCommit()
	}
	if s.idle() {
		s.begunAt = c.env.Now()
	}
	if s.unsent = nil; !c.job.transactional() {
		s.unsent = c.positions(c.config.AutoCommit && c.config.OffsetsStorage == "kafka")
	}
	c.sendCommit()
}

// positions returns those that have moved since they were committed, or else all.
func (c *Consumer) positions(all bool) (offsets []protocol.Offset) {
	for _, in := range c.partitions {
		if in.position != noPosition && in.resetTo == "" && (all || in.position.offset != in.committed) {
			offsets = append(offsets, protocol.Offset{Partition: in.tp, Offset: in.position.offset, LeaderEpoch: in.position.epoch})
		}
	}
	return offsets
}

// commitSync commits the positions, and keeps the application waiting until that has succeeded, failed or timed out.
func (c *Consumer) commitSync(timeout time.Duration, then func()) {
	c.commits.awaited = nil
	c.commitAsync()
	c.awaitCommit(timeout, then)
}

func (c *Consumer) awaitCommit(timeout time.Duration, then func()) {
	c.commits.awaited = then
	c.commits.deadline.Reset(timeout)
	c.settleCommit()
}

func (c *Consumer) settleCommit() {
	s := &c.commits
	if then := s.awaited; then != nil && s.idle() {
		s.awaited = nil
		s.deadline.Stop()
		then()
	}
}

func (c *Consumer) commitTimedOut() {
	s := &c.commits
	then := s.awaited
	s.unsent, s.awaited = nil, nil
	c.emitCommitFailed(kafka.ErrRequestTimedOut)
	then()
	c.changed()
}

func (c *Consumer) sendCommit() {
	s := &c.commits
	if s.unsent == nil || s.sent != nil {
		return
	}
	as, err := c.group.signature()
	if err != kafka.NoError {
		s.unsent = nil
		c.emitCommitFailed(err)
		c.settleCommit()
		return
	}
	if !c.store.ready() {
		return
	}
	s.sent, s.unsent = s.unsent, nil
	// A request that times out stays with the broker, so it gets a list of its own.
	c.store.commit(as, slices.Clone(s.sent), func(err kafka.Error) { c.commitAnswered(as, err) })
}

func (c *Consumer) commitAnswered(as protocol.Member, err kafka.Error) {
	s := &c.commits
	offsets := s.sent
	s.sent = nil
	now, _ := c.group.signature()
	switch {
	case err == kafka.NoError:
		s.begunAt = c.env.Now()
		c.noteCommitted(offsets)
	case !err.Retriable() && (err != kafka.ErrStaleMemberEpoch || now == as):
		c.emitCommitFailed(err)
		c.group.refused(as, err)
	case s.unsent != nil:
	case s.awaited != nil || c.config.Member == "" && !c.config.AutoCommit:
		s.unsent = offsets
	default:
		s.due = c.config.AutoCommit
	}
	c.settleCommit()
}

func (c *Consumer) noteCommitted(offsets []protocol.Offset) {
	for _, o := range offsets {
		if in := c.inbox(o.Partition); in != nil && in.committed != o.Offset {
			in.committed = o.Offset
			c.committed = event.OffsetCommitted{Consumer: c.config.Group, Member: c.config.Member, Partition: in.tp, Offset: o.Offset}
			c.env.Emit(&c.committed)
		}
	}
}

func (c *Consumer) emitCommitFailed(err kafka.Error) {
	c.env.Emit(&event.CommitFailed{Consumer: c.config.Group, Member: c.config.Member, Err: err})
}

// fetchOffsets asks where to start in the partitions that the consumer has just been given.
func (c *Consumer) fetchOffsets() {
	if len(c.unplaced) == 0 || c.fetchingOffsets || !c.store.ready() {
		return
	}
	asked := c.unplaced
	offsets := make([]protocol.Offset, len(asked))
	for i, in := range asked {
		offsets[i].Partition = in.tp
	}
	c.unplaced, c.fetchingOffsets = nil, true
	c.store.fetch(offsets, func(offsets []protocol.Offset, err kafka.Error) {
		c.fetchingOffsets = false
		for i, in := range asked {
			switch {
			case in.revoked || !c.running:
			case err == kafka.NoError:
				c.place(in, position{offsets[i].Offset, offsets[i].LeaderEpoch})
			case err.Retriable():
				c.unplaced = append(c.unplaced, in)
			default:
				c.fail(fmt.Sprintf("it cannot fetch its group's offsets: %v", err))
			}
		}
	})
}

// place starts a partition at its committed offset, or else as the reset policy says.
func (c *Consumer) place(in *inbox, committed position) {
	if in.busy = false; committed.offset < 0 {
		in.resetTo, in.resetBecause = c.config.FirstOffset, "its group has no committed offset"
		return
	}
	in.committed = committed.offset
	c.sawEpoch(in.tp.Partition, committed.epoch)
	c.seek(in, committed, "that is its committed offset")
}
