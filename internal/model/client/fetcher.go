package client

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const fetchMaxBytes = 50 << 20 // fetch.max.bytes

// fetchState is what a consumer must do before it can fetch a partition again.
type fetchState struct {
	busy        bool          // a request about it is outstanding
	notBefore   time.Duration // the end of a backoff
	checkedWith leader        // whose log is known to lead up to the position
	restarting  bool          // it has had no position since a restart

	// resetTo is the auto.offset.reset policy that must give it a position, or empty.
	resetTo, resetBecause string
	replica               readReplica
}

// fetchRequest is one fetch, of all the partitions that a broker serves and whose buffers are empty.
type fetchRequest struct {
	consumer *Consumer
	peer     *peer
	message  protocol.Fetch
	inboxes  []*inbox
	sentAt   time.Duration
}

// fetch sends whatever request each partition with an empty buffer needs next.
func (c *Consumer) fetch() {
	now, next := c.env.Now(), kafka.Never
	drafts := make([]*fetchRequest, 0, 8)
	for _, in := range c.partitions {
		if r := &in.replica; r.peer != nil && r.expires > now {
			next = min(next, r.expires) // so that a fetch that sleeps is woken
		}
		if in.busy || in.fetched.Len() > 0 {
			continue
		}
		if in.resetTo == "none" {
			c.fail(fmt.Sprintf("for %v %s, and auto.offset.reset is none", in.tp, in.resetBecause))
			return
		}
		if in.notBefore > now {
			next = min(next, in.notBefore)
			continue
		}
		to := c.leader(in.tp.Partition)
		switch peer := c.ready(c.brokerToFetch(in, to)); {
		case in.notBefore > now:
			next = min(next, in.notBefore)
		case peer == nil:
		case in.resetTo != "":
			c.reset(peer, in, to)
		case in.checkedWith != to && in.position.epoch != kafka.NoEpoch && c.detectsTruncation():
			c.checkPosition(peer, in, to)
		case !peer.fetching:
			in.checkedWith = to
			drafts = c.addToFetch(drafts, peer, in, to)
		}
	}
	for _, r := range drafts {
		r.peer.fetching = true
		r.peer.call(&r.message, c.requestTimeout, r)
	}
	c.noteIdle(drafts)
	if next < kafka.Never {
		c.alarm.Reset(next - now)
	}
}

func (c *Consumer) detectsTruncation() bool {
	return c.profile.Has(rule.ConsumerDetectsTruncation) && c.profile.Has(rule.LeaderEpochs)
}

// quoted returns the leader epoch that a request carries, so that a broker with another refuses it.
func (c *Consumer) quoted(to leader) int32 {
	if c.profile.Has(rule.ClientLeaderEpochs) {
		return to.epoch
	}
	return kafka.NoEpoch
}

func (c *Consumer) addToFetch(drafts []*fetchRequest, peer *peer, in *inbox, to leader) []*fetchRequest {
	at := 0
	for at < len(drafts) && drafts[at].peer != peer {
		at++
	}
	if at == len(drafts) {
		r := reuse(&c.spareFetches)
		*r = fetchRequest{consumer: c, peer: peer, inboxes: r.inboxes[:0], sentAt: c.env.Now(), message: protocol.Fetch{
			MaxWait: c.config.FetchMaxWait, MinBytes: c.config.FetchMinBytes, MaxBytes: fetchMaxBytes, ReadCommitted: c.readsCommitted(),
			Partitions: r.message.Partitions[:0], AnyReplica: c.profile.Has(rule.FollowerReads), Rack: c.config.Rack,
		}}
		drafts = append(drafts, r)
	}
	r := drafts[at]
	in.busy, in.replica.asked, r.inboxes = true, peer, append(r.inboxes, in)
	r.message.Partitions = append(r.message.Partitions, protocol.FetchPartition{
		Partition: in.tp, Offset: in.position.offset, MaxBytes: c.config.PartitionFetchBytes,
		LeaderEpoch: c.quoted(to), LastFetchedEpoch: kafka.NoEpoch,
	})
	return drafts
}

func (r *fetchRequest) finish(err kafka.Error) {
	if r.replayed() {
		return
	}
	c := r.consumer
	r.peer.fetching = false
	for _, in := range r.inboxes {
		in.busy = false
	}
	if err != kafka.NoError {
		return // the router wakes the consumer
	}
	empty := r.message.Size() == 0
	for i, in := range r.inboxes {
		if in.revoked || !c.running {
			continue
		}
		switch answer := &r.message.Partitions[i]; answer.Err {
		case kafka.NoError:
			if answer.Redirected {
				c.redirected(in, answer.ReadReplica)
			} else {
				c.answeredBy(in, r.peer)
			}
			for entry := range answer.Delivered() {
				for records := range runsOf(entry, in.position.offset) {
					c.emitRead(c.config.Group, c.config.Member, c.readsCommitted(), r.peer.broker, answer, records)
					in.fetched.Push(records)
					c.drained = false
				}
			}
			in.passOver(answer)
			if empty {
				in.notBefore = r.sentAt + node.MinRetry
			}
		case kafka.ErrOffsetOutOfRange:
			if in.replica.peer != nil { // only the leader's word is a reason to reset
				in.replica.end(fmt.Sprintf("offset %d is out of the range of follower %v", in.position.offset, r.peer.broker))
				continue
			}
			in.resetTo, in.resetBecause = c.config.AutoOffsetReset, fmt.Sprintf("offset %d is out of range", in.position.offset)
		default:
			c.refusedByFollower(in, answer.Err)
			c.backOff(in)
		}
	}
	c.spareFetches = append(c.spareFetches, r)
	c.changed()
}

// passOver moves a consumer past the end of an answer that has no records there: compaction has taken them, or they are aborted or markers.
func (in *inbox) passOver(answer *protocol.FetchPartition) {
	if len(answer.Entries) == 0 {
		return
	}
	switch last := answer.Entries[len(answer.Entries)-1]; {
	case in.fetched.Len() == 0:
		in.position = position{last.End(), last.Epoch}
	case !answer.Delivers(last):
		in.fetched.Push(run{offset: last.End(), epoch: last.Epoch})
	}
}

func (c *Consumer) readsCommitted() bool { return c.config.IsolationLevel == kafka.ReadCommitted }

func (c *Consumer) backOff(in *inbox) {
	c.stale = true
	in.notBefore = c.env.Now() + max(c.retryBackoff, node.MinRetry)
}

// ask sends a request about one partition. Once it is answered without an error, which code returns, it calls then.
func (c *Consumer) ask(peer *peer, in *inbox, request node.Message, code func() kafka.Error, then func()) {
	in.busy = true
	peer.call(request, c.requestTimeout, waiterFunc(func(err kafka.Error) {
		in.busy = false
		if err != kafka.NoError || in.revoked || !c.running {
			return
		}
		if code() == kafka.NoError {
			then()
		} else {
			c.backOff(in)
		}
		c.changed()
	}))
}

// reset asks the leader for its first or its latest offset.
func (c *Consumer) reset(peer *peer, in *inbox, to leader) {
	at := protocol.Latest
	if in.resetTo == "earliest" {
		at = protocol.Earliest
	}
	request := &protocol.ListOffsets{Partitions: []protocol.ListOffsetsPartition{{Partition: in.tp, Time: at, LeaderEpoch: c.quoted(to)}}}
	request.ReadCommitted = c.readsCommitted()
	answer := &request.Partitions[0]
	c.ask(peer, in, request, func() kafka.Error { return answer.Err }, func() {
		if !request.ReadCommitted { // the LSO is not the latest offset
			c.emitListed(peer.broker, answer, at)
		}
		c.seek(in, position{answer.Offset, kafka.NoEpoch}, fmt.Sprintf("%s, so it takes the %s", in.resetBecause, in.resetTo))
	})
}

// checkPosition asks a new leader where the epoch of the last record read ended in its log (KIP-320).
func (c *Consumer) checkPosition(peer *peer, in *inbox, to leader) {
	request := &protocol.OffsetForLeaderEpoch{Partitions: []protocol.EpochPartition{{
		Partition: in.tp, Epoch: in.position.epoch, LeaderEpoch: c.quoted(to),
	}}}
	answer := &request.Partitions[0]
	c.ask(peer, in, request, func() kafka.Error { return answer.Err }, func() {
		in.checkedWith = to
		switch end := answer.End; {
		case end.Offset < 0 || end.Epoch == kafka.NoEpoch:
			in.resetTo = c.config.AutoOffsetReset
			in.resetBecause = fmt.Sprintf("leader %v knows nothing of epoch %d", to.id, in.position.epoch)
		case end.Offset >= in.position.offset:
		case c.config.AutoOffsetReset == "none":
			in.resetTo, in.resetBecause = "none", fmt.Sprintf("the log was truncated to offset %d", end.Offset)
		default:
			c.seek(in, position{end.Offset, end.Epoch}, fmt.Sprintf("leader %v lacks what it had read from there on", to.id))
		}
	})
}

func (c *Consumer) seek(in *inbox, to position, reason string) {
	c.env.Emit(&event.ConsumerPositioned{
		Consumer: c.config.Group, Member: c.config.Member, Partition: in.tp, Offset: to.offset,
		Restarted: in.restarting, Reset: in.resetTo != "", Reason: reason,
	})
	in.position, in.resetTo, in.restarting = to, "", false
}
