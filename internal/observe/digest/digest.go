// Package digest hashes a stream of events, so that two runs can be told apart
// by one number. The same events give the same digest in any process on any
// machine. It guards against accidents, and is not cryptographic.
package digest

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// Digest is the hash of the events so far. It is not safe for concurrent use.
type Digest struct {
	sum hash
	// The last topic's name is kept with its hash, because the next event most likely has it too.
	lastTopic string
	topicHash hash
}

// New returns the digest of no events.
func New() *Digest { return &Digest{topicHash: hash(0).text("")} }

// Sum returns the digest.
func (d *Digest) Sum() uint64 { return uint64(d.sum.with(0).with(0)) }

// String returns the digest as 16 hexadecimal digits.
func (d *Digest) String() string { return fmt.Sprintf("%016x", d.Sum()) }

// Observe takes the next event, and does not keep it. It covers the event's type and every
// field, but not payloads. The events that each record causes take a few multiplications.
func (d *Digest) Observe(e event.Event) {
	var topic string
	var rest int64
	switch e := e.(type) {
	case *event.Appended:
		topic, rest = e.Partition.Topic, place(1-2*int32(bit(e.Filled)), e.At, e.Partition.Partition)+
			weigh(pack(int32(e.Broker), e.Epoch), e.Offset<<1|bit(e.Leader), pack(int32(e.Count), int32(e.Bytes)), int64(e.First))
	case *event.HighWatermarkMoved:
		topic, rest = e.Partition.Topic, place(2, e.At, e.Partition.Partition)+weigh(pack(int32(e.Broker), e.Epoch), bit(e.Leader), e.From, e.To)
	case *event.Sent:
		topic, rest = e.Partition.Topic, place(3, e.At, e.Partition.Partition)+batch(&e.Batch)
	case *event.Acked:
		topic, rest = e.Partition.Topic, place(4, e.At, e.Partition.Partition)+int64(hash(batch(&e.Batch)).with(0))+weigh(int64(e.Broker), e.Offset, int64(e.Latency), 0)
	default:
		d.sum = d.sum.with(int64(d.other(e)))
		return
	}
	if d.sum = d.sum.with(rest); topic != d.lastTopic {
		d.sum = d.sum.with(int64(d.topic(topic))) // the digest so far already says what the last topic was
	}
}

// other spells out the events that a consumer or a large cluster has many of.
func (d *Digest) other(e event.Event) (h hash) {
	switch e := e.(type) {
	case *event.Read:
		h = d.topic(e.Partition.Topic).text(e.Consumer).text(e.Member).with(place(5, e.At, e.Partition.Partition) +
			weigh(pack(int32(e.Broker), int32(e.Count)), e.Offset<<2|bit(e.ReadCommitted)<<1|bit(e.Real), int64(e.First), e.HW))
	case *event.Processed:
		h = d.topic(e.Partition.Topic).text(e.Consumer).text(e.Member).with(place(6, e.At, e.Partition.Partition) + weigh(e.Offset, int64(e.Count), int64(e.First), 0))
	case *event.Compacted:
		h = d.topic(e.Partition.Topic).with(place(7, e.At, e.Partition.Partition) + weigh(int64(e.Broker), e.Below, 0, 0)).value(reflect.ValueOf(e.Removed))
	case *event.RoleChanged:
		h = d.topic(e.Partition.Topic).with(place(8, e.At, e.Partition.Partition) + weigh(pack(int32(e.Broker), e.Epoch), int64(e.Leader), e.LEO, e.HW)).brokers(e.ISR)
	case *event.PartitionChanged:
		h = d.topic(e.Partition.Topic).with(place(9, e.At, e.Partition.Partition)).state(e.Old).state(e.New).text(string(e.Election)).text(e.Reason)
	default:
		v := reflect.ValueOf(e)
		h = h.text(v.Type().String()).value(v)
	}
	return h
}

func (d *Digest) topic(name string) hash {
	if name != d.lastTopic {
		d.lastTopic, d.topicHash = name, hash(0).text(name)
	}
	return d.topicHash
}

// weigh sums four words, each times an odd number of its own, so a change in any one changes the
// sum. Unlike a chain of [hash.with], the processor can do all the multiplications at once.
func weigh(a, b, c, d int64) int64 {
	return a*0x2545f4914f6cdd1d + b*0x5851f42d4c957f2d + c*0x369dea0f31a53f85 + d*0x14057b7ef767814f
}

func place(kind int32, at event.At, partition int32) int64 {
	return pack(kind, partition)*0x27bb2ee687b0b0fd + int64(at.Time)*0x6c8e9cf570932bd5
}

func batch(b *event.Batch) int64 {
	return weigh(int64(b.First), int64(b.Count), int64(b.Acks), bit(b.Idempotent))
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func pack(a, b int32) int64 { return int64(a)<<32 | int64(uint32(b)) }

type hash uint64

// with mixes in a word. It is one to one in both h and x, so two streams that
// differ in a single word never collide.
func (h hash) with(x int64) hash {
	const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	return hash(bits.RotateLeft64((uint64(h)^uint64(x)+1)*odd, 29))
}

func (h hash) flag(b bool) hash { return h.with(bit(b)) }

func (h hash) text(s string) hash {
	h = h.with(int64(len(s)))
	for ; len(s) > 0; s = s[min(len(s), 8):] {
		var word int64
		for i := range min(len(s), 8) {
			word = word<<8 | int64(s[i])
		}
		h = h.with(word)
	}
	return h
}

func (h hash) brokers(ids []kafka.BrokerID) hash {
	for _, id := range ids {
		h = h.with(int64(id))
	}
	return h.with(int64(len(ids)) << 32) // which no id can be taken for
}

func (h hash) state(s *kafka.PartitionState) hash {
	if h = h.flag(s == nil); s == nil {
		return h
	}
	return h.with(weigh(int64(s.Leader), int64(s.LeaderEpoch), int64(s.PartitionEpoch), 0)).
		brokers(s.Replicas).brokers(s.ISR).brokers(s.ELR).brokers(s.LastKnownELR).brokers(s.Adding).brokers(s.Removing)
}

// value mixes in what v holds, and never where it is. Events have no cycles.
func (h hash) value(v reflect.Value) hash {
	switch kind := v.Kind(); {
	case v.CanInt():
		return h.with(v.Int())
	case v.CanUint() && kind != reflect.Uintptr:
		return h.with(int64(v.Uint()))
	case v.CanFloat():
		return h.with(int64(math.Float64bits(v.Float())))
	case kind == reflect.Bool:
		return h.flag(v.Bool())
	case kind == reflect.String:
		return h.text(v.String())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			h = h.value(v.Field(i))
		}
	case kind == reflect.Slice || kind == reflect.Array:
		h = h.with(int64(v.Len()))
		for i := range v.Len() {
			h = h.value(v.Index(i))
		}
	case kind == reflect.Map:
		var entries hash // a sum, so that their order does not matter
		for key, value := range v.Seq2() {
			entries += hash(0).value(key).value(value).with(0)
		}
		return h.with(int64(entries))
	case kind == reflect.Pointer || kind == reflect.Interface:
		if h = h.flag(v.IsNil()); !v.IsNil() {
			return h.value(v.Elem())
		}
	}
	return h
}
