package client

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Node is the process of the node [kafka.Clients].
type Node struct {
	env       node.Env
	profile   *kafka.Profile
	bootstrap []kafka.BrokerID

	idle    map[kafka.BrokerID]*pool // of single calls
	singles partmap.Map[sources]

	// What routers have learnt lately.
	updates     map[update][]leader
	lastLeaders []leader

	lastSource     int32 // 0 is for single produces, unless they overlap
	lastProducerID int64
	lastMember     int // makes the ids that members choose for themselves unique

	// The frequent events are reused.
	sent      event.Sent
	acked     event.Acked
	read      event.Read
	processed event.Processed
	committed event.OffsetCommitted
}

// New returns the clients' process.
func New(env node.Env, profile *kafka.Profile) *Node {
	return &Node{
		env:     env,
		profile: profile,
		idle:    map[kafka.BrokerID]*pool{},
	}
}

// Accept implements [node.Process]. Nobody calls a client.
func (*Node) Accept(node.Conn) node.Handler { return nil }

// AddBootstrap adds a broker to every client's bootstrap.servers.
func (n *Node) AddBootstrap(id kafka.BrokerID) { n.bootstrap = append(n.bootstrap, id) }

// NewProducerID returns an id that no idempotent producer has had.
func (n *Node) NewProducerID() int64 {
	n.lastProducerID++
	return n.lastProducerID
}

// Source numbers the records that one producer sends to one partition.
type Source struct {
	ID   int32
	next int64
}

// Take returns the first of count new ids.
func (s *Source) Take(count int) kafka.RecordID {
	first := kafka.NewRecordID(s.ID, s.next)
	s.next += int64(count)
	return first
}

// Payload is some records: real ones, or only a count and the size of each value.
type Payload struct {
	Records     []log.Record
	Count, Size int     // used if Records is nil
	Traits      *Traits // usually nil
}

// Len returns the number of records.
func (p Payload) Len() int {
	if p.Records != nil {
		return len(p.Records)
	}
	return p.Count
}

// Clone returns a payload that shares no memory with p.
func (p Payload) Clone() Payload {
	p.Records = slices.Clone(p.Records)
	for i, r := range p.Records {
		r.Key, r.Value, r.Headers = slices.Clone(r.Key), slices.Clone(r.Value), slices.Clone(r.Headers)
		for j := range r.Headers {
			r.Headers[j].Value = slices.Clone(r.Headers[j].Value)
		}
		p.Records[i] = r
	}
	return p
}

// Split cuts the payload into some of at most so many records. Adding to one leaves the others alone.
func (p Payload) Split(most int) (parts []Payload) {
	for from, count := 0, p.Len(); from < count; from += most {
		part, to := p, min(from+most, count)
		if part.Count = to - from; p.Records != nil {
			part.Records = p.Records[from:to:to]
		}
		parts = append(parts, part)
	}
	return parts
}

// Bytes returns the size of the keys, values and headers.
func (p Payload) Bytes() int64 {
	if p.Records == nil {
		return int64(p.Count) * int64(p.Size)
	}
	var bytes int64
	for i := range p.Records {
		r := &p.Records[i]
		bytes += int64(len(r.Key) + len(r.Value))
		for j := range r.Headers {
			bytes += int64(len(r.Headers[j].Key) + len(r.Headers[j].Value))
		}
	}
	return bytes
}

func (n *Node) emitSent(b event.Batch, payload *log.Batch) {
	n.sent = event.Sent{Batch: b, Payload: payload}
	n.env.Emit(&n.sent)
}

func (n *Node) emitAcked(b event.Batch, broker kafka.BrokerID, offset int64, since time.Duration) {
	n.acked = event.Acked{Batch: b, Broker: broker, Offset: offset, Latency: n.env.Now() - since}
	n.env.Emit(&n.acked)
}

// emitFailed says nothing about acks=0, whose producer expects no outcome.
func (n *Node) emitFailed(b event.Batch, broker kafka.BrokerID, err kafka.Error) {
	if b.Acks != ack.None {
		n.env.Emit(&event.Failed{Batch: b, Broker: broker, Err: err})
	}
}

// batch returns the records as a batch, whose ids count up from first.
func (p Payload) batch(first kafka.RecordID) *log.Batch {
	if p.Records != nil {
		return p.Traits.apply(log.NewBatch(first, p.Records), p.Records)
	}
	return p.Traits.apply(log.NewSizedBatch(first, p.Count, p.Size), nil)
}
