// Package ledger gives real clients' records their ids, and tells the cluster's
// checker what became of them. All of it is used only while the world is stopped.
//
// A client does not say that a batch is a retry, nor that it has given one up. So a batch
// whose attempt failed stays open, and a later one with the same bytes is that batch again.
package ledger

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/wire/internal/batch"
)

const (
	// maxOpen is how many failed batches of a partition may yet be retried. Older ones count as given up.
	maxOpen = 256
	// maxRecent is how many batches of an idempotent producer are recognised. It is more than a broker remembers.
	maxRecent = 16
	// maxIdle is how long an idempotent producer is remembered. No release of Kafka does for longer by default.
	maxIdle = 7 * 24 * time.Hour
)

// Ledger follows the batches of all real clients.
type Ledger struct {
	// Distinct means that no client writes the same records twice on purpose, so their timestamps need not match.
	Distinct bool

	clients   *client.Node
	env       node.Env
	profile   *kafka.Profile
	open      map[kafka.TopicPartition][]*Batch // oldest first
	producers map[producerKey]*producer
	sweptAt   time.Duration // when idle producers were last forgotten

	// The frequent events are reused.
	sent  event.Sent
	acked event.Acked
}

// Batch is one batch, over all its attempts.
type Batch struct {
	event.Batch
	mark     mark
	records  *log.Batch // kept only if they may have to be compared
	since    time.Duration
	attempts int
	reported bool // Acked or Failed has been emitted

	// The last attempt that failed.
	broker kafka.BrokerID
	err    kafka.Error
}

// mark is what tells a batch from others. The CRC covers its timestamps, and its producer's stamp.
type mark struct {
	crc, count, length int32
	timestamp          int64
}

type producerKey struct {
	partition kafka.TopicPartition
	id        int64
}

// producer is an idempotent producer of one partition.
type producer struct {
	source   client.Source
	expected log.Producer // the stamp of its next new batch
	recent   []*Batch
	lastSent time.Duration
}

// Connection numbers the records that one connection sends without idempotence. The zero Connection is ready.
type Connection struct {
	id      int32
	sources map[kafka.TopicPartition]*client.Source
}

// New returns a ledger that emits its events from the clients' node.
func New(clients *client.Node, profile *kafka.Profile) *Ledger {
	return &Ledger{
		clients: clients, env: clients.Env(), profile: profile,
		open: map[kafka.TopicPartition][]*Batch{}, producers: map[producerKey]*producer{},
	}
}

// Send begins an attempt, and returns the one copy of the client's bytes that the logs will share.
// oldest and newest are as in [log.Batch.WithOwnTimestamps].
func (l *Ledger) Send(
	conn *Connection, tp kafka.TopicPartition, acks ack.Level, transactionalID string,
	header *kmsg.RecordBatch, wire []byte, oldest, newest time.Duration,
) (*Batch, *log.Batch) {
	var stamp log.Producer
	var p *producer
	if header.ProducerID > 0 {
		stamp = log.Producer{ID: header.ProducerID, Epoch: header.ProducerEpoch, Sequence: header.FirstSequence}
		p = l.producer(producerKey{tp, stamp.ID})
		p.lastSent = l.env.Now()
	}
	transactional := batch.IsTransactional(header) && p != nil // without a producer, Kafka takes it as any other batch
	if transactional && stamp.Sequence == 0 && p.expected.ID > 0 && stamp.Epoch > p.expected.Epoch {
		p.expected = stamp // no break: each transaction may have an epoch of its own
	}
	m := mark{header.CRC, header.NumRecords, header.Length, header.FirstTimestamp}
	b := l.retried(tp, p, m)
	if b == nil && l.Distinct && p == nil {
		b = l.rebuilt(tp, int(m.count), wire)
	}
	if b == nil {
		b = &Batch{Batch: event.Batch{Partition: tp, Count: int(m.count), Acks: acks}, mark: m, since: l.env.Now()}
		b.Idempotent, b.reported = p != nil && l.profile.Has(rule.Idempotence), acks == ack.None
		if p != nil {
			b.First = l.number(p, stamp, b)
		} else {
			b.First = l.connectionSource(conn, tp).Take(b.Count)
		}
	}
	records := log.NewOpaqueBatch(b.First, b.Count, wire, batch.Decode).WithOwnTimestamps(oldest, newest)
	*records = *records.WithProducer(stamp) // nobody shares it yet, and this saves keeping two
	if transactional {
		*records = *records.WithTransaction()
	}
	if l.Distinct && p == nil {
		b.records = records
	}
	if b.attempts++; b.attempts == 1 {
		l.sent = event.Sent{Batch: b.Batch, Payload: records}
		l.env.Emit(&l.sent)
		if transactional {
			l.env.Emit(&event.TxnSent{TxnProducer: event.TxnProducer{TransactionalID: transactionalID, ProducerID: stamp.ID, ProducerEpoch: stamp.Epoch}, Batch: b.Batch})
		}
	} else if b.err != kafka.NoError {
		l.env.Emit(&event.Retried{Batch: b.Batch, Broker: b.broker, Attempt: b.attempts - 1, Err: b.err})
	}
	return b, records
}

// retried returns the batch of which this is another attempt, or nil.
func (l *Ledger) retried(tp kafka.TopicPartition, p *producer, m mark) *Batch {
	same := func(b *Batch) bool { return b.mark == m }
	if at := slices.IndexFunc(l.open[tp], same); at >= 0 {
		b := l.open[tp][at]
		l.forget(b)
		return b
	}
	// A leader knows an idempotent batch that it has, even if the answer to it was lost on the way.
	if p != nil {
		if at := slices.IndexFunc(p.recent, same); at >= 0 {
			return p.recent[at]
		}
	}
	return nil
}

// rebuilt returns the open batch that has the same keys and values, or nil. Some clients stamp each attempt with its own time.
func (l *Ledger) rebuilt(tp kafka.TopicPartition, count int, wire []byte) *Batch {
	for _, b := range l.open[tp] {
		if b.records != nil && b.Count == count && slices.EqualFunc(b.records.Records(), batch.Decode(wire), func(a, b log.Record) bool {
			return bytes.Equal(a.Key, b.Key) && bytes.Equal(a.Value, b.Value)
		}) {
			l.forget(b)
			return b
		}
	}
	return nil
}

func (l *Ledger) producer(key producerKey) *producer {
	p := l.producers[key]
	if p == nil {
		l.forgetIdleProducers()
		p = &producer{}
		l.producers[key] = p
	}
	return p
}

func (l *Ledger) forgetIdleProducers() {
	if now := l.env.Now(); now-l.sweptAt > maxIdle/7 {
		l.sweptAt = now
		maps.DeleteFunc(l.producers, func(_ producerKey, p *producer) bool { return now-p.lastSent > maxIdle })
	}
}

// number returns the first id of an idempotent producer's new batch. After a break in
// the sequence the order of arrival need not be the producer's, so a new source begins.
func (l *Ledger) number(p *producer, stamp log.Producer, b *Batch) kafka.RecordID {
	if stamp != p.expected {
		p.source = client.Source{ID: l.clients.NewSource()}
	}
	p.expected = stamp
	p.expected.Sequence = (stamp.Sequence + int32(b.Count)) & math.MaxInt32
	if len(p.recent) == maxRecent {
		p.recent = slices.Delete(p.recent, 0, 1)
	}
	p.recent = append(p.recent, b)
	return p.source.Take(b.Count)
}

func (l *Ledger) connectionSource(conn *Connection, tp kafka.TopicPartition) *client.Source {
	if conn.sources == nil {
		conn.id, conn.sources = l.clients.NewSource(), map[kafka.TopicPartition]*client.Source{}
	}
	if conn.sources[tp] == nil {
		conn.sources[tp] = &client.Source{ID: conn.id}
	}
	return conn.sources[tp]
}

// Answer ends an attempt.
func (l *Ledger) Answer(b *Batch, broker kafka.BrokerID, offset int64, err kafka.Error) {
	if b.reported {
		return
	}
	l.forget(b) // an attempt on another connection may have failed meanwhile
	if err == kafka.NoError {
		b.reported = true
		l.acked = event.Acked{Batch: b.Batch, Broker: broker, Offset: offset, Latency: l.env.Now() - b.since}
		l.env.Emit(&l.acked)
		return
	}
	b.broker, b.err = broker, err
	// A batch that overtook one that failed is refused for its sequence, and sent again as it is.
	if !err.Retriable() && err != kafka.ErrOutOfOrderSequenceNumber {
		l.giveUp(b)
		return
	}
	if open := l.open[b.Partition]; len(open) == maxOpen {
		l.giveUp(open[0])
	}
	l.open[b.Partition] = append(l.open[b.Partition], b)
}

func (l *Ledger) forget(b *Batch) {
	if at := slices.Index(l.open[b.Partition], b); at >= 0 {
		l.open[b.Partition] = slices.Delete(l.open[b.Partition], at, at+1)
	}
}

func (l *Ledger) giveUp(b *Batch) {
	l.forget(b)
	b.reported = true
	l.env.Emit(&event.Failed{Batch: b.Batch, Broker: b.broker, Err: b.err})
}

// Close counts every batch that was never retried as given up.
func (l *Ledger) Close() {
	for _, tp := range slices.SortedFunc(maps.Keys(l.open), kafka.TopicPartition.Compare) {
		for _, b := range slices.Clone(l.open[tp]) {
			l.giveUp(b)
		}
	}
}
