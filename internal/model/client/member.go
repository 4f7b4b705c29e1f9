package client

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// membership is how a consumer comes by its partitions.
type membership interface {
	// poll does what Kafka does only inside poll, on the application's thread, and reports whether that poll may return records.
	poll() bool
	// tick sends what is due, whatever the application is doing.
	tick()
	// signature returns whom a commit is from, or the error with which it fails without being sent.
	signature() (protocol.Member, kafka.Error)
	// refused hears that a commit with that signature has failed for good.
	refused(as protocol.Member, err kafka.Error)
	// leave gives up the place in the group. It calls done, perhaps at once, when there is nothing more to wait for.
	leave(reason string, done func())
	// close stops the timers.
	close()
}

func (c *Consumer) newMembership() membership {
	switch {
	case c.config.Member == "":
		return assigned{c}
	case c.config.InZooKeeper:
		return newZooKeeperMember(c)
	case c.config.GroupProtocol == "consumer":
		return newEpochMember(c)
	}
	return newClassicMember(c)
}

// assigned is a consumer that called assign. It uses its group only to keep offsets.
type assigned struct{ c *Consumer }

func (a assigned) tick() {
	for c := a.c; c.config.Grows && len(c.partitions) < len(c.leaders); {
		c.assign(kafka.TopicPartition{Topic: c.topic, Partition: int32(len(c.partitions))})
	}
}

func (a assigned) signature() (protocol.Member, kafka.Error) { return a.c.outsider(), kafka.NoError }
func (assigned) poll() bool                                  { return true }
func (assigned) refused(protocol.Member, kafka.Error)        {}
func (assigned) leave(_ string, done func())                 { done() }
func (assigned) close()                                      {}

// assign takes a partition, which has no position until its committed offset has been fetched.
func (c *Consumer) assign(tp kafka.TopicPartition) {
	in := &inbox{tp: tp, position: noPosition, committed: -1}
	in.checkedWith, in.restarting, in.busy = noLeader, c.restarted, true
	c.partitions, c.unplaced = append(c.partitions, in), append(c.unplaced, in)
	c.inboxes[tp.Partition] = in
}

// inbox returns nil for a partition that the consumer does not have.
func (c *Consumer) inbox(tp kafka.TopicPartition) *inbox { return c.inboxes[tp.Partition] }

// owned returns the consumer's partitions in order, and never nil.
func (c *Consumer) owned() []kafka.TopicPartition {
	owned := make([]kafka.TopicPartition, len(c.partitions))
	for i, in := range c.partitions {
		owned[i] = in.tp
	}
	return owned
}

// loses reports whether an assignment, which is in order, leaves out a partition that the consumer has.
func (c *Consumer) loses(assignment []kafka.TopicPartition) bool {
	return slices.ContainsFunc(c.partitions, func(in *inbox) bool { return !among(assignment, in.tp) })
}

func among(sorted []kafka.TopicPartition, tp kafka.TopicPartition) bool {
	_, found := slices.BinarySearchFunc(sorted, tp, kafka.TopicPartition.Compare)
	return found
}

// reassign makes an assignment, which is in order, the consumer's own.
func (c *Consumer) reassign(assignment []kafka.TopicPartition) {
	c.revoke(assignment, false)
	for _, tp := range assignment {
		if tp.Topic == c.topic && c.inbox(tp) == nil {
			c.assign(tp)
		}
	}
	slices.SortFunc(c.partitions, func(a, b *inbox) int { return cmp.Compare(a.tp.Partition, b.tp.Partition) })
	c.restarted = false
	c.restartAutoCommit()
}

// revoke gives up all partitions but some, and what has been fetched from them. What a poll has returned is still processed.
// lost says that the group has gone on without this member.
func (c *Consumer) revoke(keep []kafka.TopicPartition, lost bool) {
	var kept []*inbox
	for _, in := range c.partitions {
		if among(keep, in.tp) {
			kept = append(kept, in)
			continue
		}
		in.revoked = true
		delete(c.inboxes, in.tp.Partition)
		c.env.Emit(&event.ConsumerUnassigned{Consumer: c.config.Group, Member: c.config.Member, Partition: in.tp, Offset: in.position.offset, Lost: lost})
	}
	c.partitions = kept
	c.unplaced = slices.DeleteFunc(c.unplaced, func(in *inbox) bool { return in.revoked })
}

// commitBeforeRevoking is auto-commit's last commit, or that of the application's rebalance listener.
func (c *Consumer) commitBeforeRevoking(then func()) {
	timeout := c.config.APITimeout
	if c.config.AutoCommit {
		timeout = c.config.MaxPollInterval
	}
	c.commitSync(timeout, then)
}

// watchPolls has the heartbeat thread give up on an application that stays away from poll.
func (c *Consumer) watchPolls() {
	switch away := !c.polling(); {
	case c.pollTimer == nil || away == c.away:
	case away:
		c.away = true
		c.pollTimer.Reset(c.config.MaxPollInterval)
	default:
		c.away = false
		c.pollTimer.Stop()
	}
}

func (c *Consumer) pollTimedOut() {
	c.env.Emit(&event.PollTimedOut{
		Consumer: c.config.Group, Member: c.config.Member, Limit: c.config.MaxPollInterval, Records: c.polled, Left: c.workLen,
	})
	c.group.leave("consumer poll timeout has expired", func() {})
	c.changed()
}
