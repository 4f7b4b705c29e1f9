package client

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Produce is records for one broker, to be sent a request at a time and never retried.
type Produce struct {
	Partition kafka.TopicPartition
	Broker    kafka.BrokerID // with NoBroker the first batch fails at once
	Payload   Payload
	Batch     int // records in a request
	Acks      ack.Level
	Timeout   time.Duration
	// Packed is the records of a Payload that has only their count, as [Node.Produce] once packed them.
	Packed []*log.Batch
}

// Produced is how a [Produce] went.
type Produced struct {
	Offset      int64 // of the first record, or -1
	Sent, Acked int
	Latency     time.Duration
	Err         kafka.Error
}

// ProduceCall is a running [Produce]. Once it has ended it can run another, and
// then a round trip allocates nothing but its batch.
type ProduceCall struct {
	// Ended is called at the last answer or the first failure, which may be before Produce returns.
	Ended  func()
	Result Produced

	node    *Node
	rest    Produce // what has not been sent
	source  *Source
	sources *sources // where it goes back to
	conn    *connection
	request *protocol.Produce
	batch   event.Batch // the one in flight
	started time.Duration
	sentAt  time.Duration
}

// unansweredBurst is how many acks=0 requests are written in one instant. It stands
// for the socket buffer, without which any number of them would be in memory at once.
const unansweredBurst = 1024

// Produce starts a call. If it has real records, they are all copied into batches at once.
// Those are the only copy, so they are also appended to packed, for a caller that may repeat the call.
func (n *Node) Produce(call *ProduceCall, p *Produce, packed []*log.Batch) []*log.Batch {
	call.node, call.rest, call.sources = n, *p, n.sourcesOf(p.Partition)
	call.source = n.borrowSource(call.sources)
	if records := p.Payload.Records; records != nil {
		from, ids := len(packed), *call.source
		for batch := range slices.Chunk(records, p.Batch) {
			packed = append(packed, p.Payload.Traits.apply(log.NewBatch(ids.Take(len(batch)), batch), batch))
		}
		call.rest.Payload, call.rest.Packed = Payload{Count: len(records)}, packed[from:]
	}
	call.started, call.Result = n.env.Now(), Produced{Offset: -1}
	if p.Broker == kafka.NoBroker {
		call.nextBatch()
		call.fail(kafka.ErrLeaderNotAvailable)
		return packed
	}
	call.conn = n.borrow(p.Broker)
	call.send()
	return packed
}

// sources has those of one partition that no single produce is using.
type sources struct{ idle []*Source }

func (n *Node) sourcesOf(tp kafka.TopicPartition) *sources {
	s := n.singles.Get(tp)
	if s == nil {
		s = &sources{idle: []*Source{{}}}
		n.singles.Set(tp, s)
	}
	return s
}

// borrowSource gives calls that follow one another the same source, so that their ids
// form one range. Calls that overlap promise no order, and so count as different producers.
func (n *Node) borrowSource(s *sources) *Source {
	if len(s.idle) == 0 {
		return &Source{ID: n.NewSource()}
	}
	return reuse(&s.idle)
}

// Abandon sends no more batches. The batch in flight runs its course.
func (c *ProduceCall) Abandon() { c.rest.Payload, c.rest.Packed = Payload{}, nil }

func (c *ProduceCall) nextBatch() (batch *log.Batch) {
	rest := &c.rest
	count := min(rest.Batch, rest.Payload.Count)
	rest.Payload.Count -= count
	c.batch = event.Batch{Partition: rest.Partition, First: c.source.Take(count), Count: count, Acks: rest.Acks}
	if len(rest.Packed) > 0 {
		batch, rest.Packed = rest.Packed[0], rest.Packed[1:]
	} else {
		batch = rest.Payload.Traits.apply(log.NewSizedBatch(c.batch.First, count, rest.Payload.Size), nil)
	}
	c.Result.Sent += count
	c.sentAt = c.node.env.Now()
	c.node.emitSent(c.batch, batch)
	return batch
}

func (c *ProduceCall) send() {
	for burst := 0; c.rest.Payload.Len() > 0; burst++ {
		if burst == unansweredBurst {
			node.After(c.node.env, node.MinRetry, c.send)
			return
		}
		if c.request == nil {
			c.request = &protocol.Produce{Partitions: make([]protocol.ProducePartition, 1)}
		}
		c.request.Acks, c.request.Timeout, c.request.Answered = c.rest.Acks, c.rest.Timeout, false
		c.request.Partitions[0] = protocol.ProducePartition{Partition: c.rest.Partition, Batch: c.nextBatch()}
		if c.rest.Acks != ack.None {
			c.conn.call(c.request, c.rest.Timeout+Grace, c)
			return
		}
		c.conn.write(c.request)
		c.request = nil // it is the broker's now
	}
	c.end()
}

// finish implements waiter: the request has come back with its answer filled in, or never will.
func (c *ProduceCall) finish(err kafka.Error) {
	if err != kafka.NoError {
		c.request = nil // the broker may still hold it
		c.fail(err)
		return
	}
	answer := &c.request.Partitions[0]
	if answer.Err != kafka.NoError {
		c.fail(answer.Err)
		return
	}
	if c.Result.Acked == 0 {
		c.Result.Offset = answer.Offset
	}
	c.Result.Acked += c.batch.Count
	c.node.emitAcked(c.batch, c.rest.Broker, answer.Offset, c.sentAt)
	c.send()
}

func (c *ProduceCall) fail(err kafka.Error) {
	c.Result.Err = err
	c.node.emitFailed(c.batch, c.rest.Broker, err)
	c.end()
}

func (c *ProduceCall) end() {
	if c.conn != nil {
		c.conn.giveBack()
		c.conn = nil
	}
	c.sources.idle = append(c.sources.idle, c.source)
	c.Abandon()
	c.Result.Latency = c.node.env.Now() - c.started
	c.Ended()
}
