package client

import (
	"iter"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Grace is how much longer than the broker a single call waits, so that the
// broker's own timeout is the answer whenever the broker can give one.
const Grace = time.Second

// borrow returns a connection that no other single call is using. It is the one used
// last, so that a call never overtakes the unanswered produce that came before it.
func (n *Node) borrow(broker kafka.BrokerID) *connection {
	idle := n.idle[broker]
	if idle == nil {
		idle = new(pool)
		n.idle[broker] = idle
	}
	if len(*idle) > 0 {
		return reuse((*[]*connection)(idle))
	}
	c := newConnection(n.env, broker)
	c.pool = idle
	return c
}

// pool has the connections to one broker that no single call is using, with the last used last.
type pool []*connection

func (c *connection) giveBack() { *c.pool = append(*c.pool, c) }

// Request sends one request of package protocol. done gets [kafka.NoError] once the answer
// is in it, or else [kafka.ErrRequestTimedOut] or [kafka.ErrNetworkException].
func (n *Node) Request(broker kafka.BrokerID, request node.Message, timeout time.Duration, done func(kafka.Error)) {
	c := n.borrow(broker)
	c.call(request, timeout, waiterFunc(func(err kafka.Error) {
		c.giveBack()
		done(err)
	}))
}

// Fetch reads one partition once. The broker may wait maxWait for a record, and
// the client waits timeout longer. The answer's Err is also the connection's.
func (n *Node) Fetch(broker kafka.BrokerID, tp kafka.TopicPartition, offset int64, maxBytes int, readCommitted bool,
	maxWait, timeout time.Duration, done func(protocol.FetchPartition),
) {
	request := &protocol.Fetch{MaxWait: maxWait, MinBytes: 1, MaxBytes: maxBytes, ReadCommitted: readCommitted, Partitions: []protocol.FetchPartition{{
		Partition: tp, Offset: offset, MaxBytes: maxBytes, LeaderEpoch: kafka.NoEpoch, LastFetchedEpoch: kafka.NoEpoch,
	}}}
	n.Request(broker, request, maxWait+timeout, func(err kafka.Error) {
		if err != kafka.NoError {
			done(protocol.FetchPartition{Err: err})
			return
		}
		answer := &request.Partitions[0]
		for entry := range answer.Delivered() {
			for r := range runsOf(entry, offset) {
				n.emitRead("", "", readCommitted, broker, answer, r)
			}
		}
		done(*answer)
	})
}

// ListOffset asks for a partition's offset at a time, which may be [protocol.Latest] or [protocol.Earliest].
func (n *Node) ListOffset(broker kafka.BrokerID, tp kafka.TopicPartition, at, timeout time.Duration, done func(int64, kafka.Error)) {
	request := &protocol.ListOffsets{Partitions: []protocol.ListOffsetsPartition{{Partition: tp, Time: at, LeaderEpoch: kafka.NoEpoch}}}
	n.Request(broker, request, timeout, func(err kafka.Error) {
		if err == kafka.NoError {
			err = request.Partitions[0].Err
		}
		if err != kafka.NoError {
			done(-1, err)
			return
		}
		n.emitListed(broker, &request.Partitions[0], at)
		done(request.Partitions[0].Offset, err)
	})
}

func (n *Node) emitListed(broker kafka.BrokerID, answer *protocol.ListOffsetsPartition, asked time.Duration) {
	if asked == protocol.Latest {
		n.env.Emit(&event.LatestOffsetListed{Partition: answer.Partition, Broker: broker, Offset: answer.Offset})
	}
}

// run is consecutive records of one batch.
type run struct {
	offset int64
	count  int
	first  kafka.RecordID
	epoch  int32
	batch  *log.Batch
}

// runsOf yields an entry's records from an offset on. A fetch returns whole batches, and compaction may have left holes in them.
func runsOf(e log.Entry, from int64) iter.Seq[run] {
	return func(yield func(run) bool) {
		for offset, count := range e.Runs(from) {
			if !yield(run{offset, count, e.Batch.First() + kafka.RecordID(offset-e.Offset), e.Epoch, e.Batch}) {
				return
			}
		}
	}
}

// take removes at most count records from the front, and returns them.
func (r *run) take(count int) run {
	head := *r
	head.count = min(count, r.count)
	r.offset += int64(head.count)
	r.first += kafka.RecordID(head.count)
	r.count -= head.count
	return head
}

// after returns the position of a consumer that has read the run.
func (r run) after() position { return position{offset: r.offset + int64(r.count), epoch: r.epoch} }

func (n *Node) emitRead(group, member string, readCommitted bool, broker kafka.BrokerID, answer *protocol.FetchPartition, r run) {
	n.read = event.Read{
		Consumer: group, Member: member, Partition: answer.Partition, Broker: broker,
		Offset: r.offset, Count: r.count, First: r.first, HW: answer.HW, ReadCommitted: readCommitted,
	}
	n.env.Emit(&n.read)
}
