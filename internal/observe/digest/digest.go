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
	topic     string
	topicHash hash
}

// New returns the digest of no events.
func New() *Digest { return &Digest{topicHash: hash(0).text("")} }

// Sum returns the digest.
func (d *Digest) Sum() uint64 { return uint64(d.sum.with(0).with(0)) }

// String returns the digest as 16 hexadecimal digits.
func (d *Digest) String() string { return fmt.Sprintf("%016x", d.Sum()) }

// Observe takes the next event, and does not keep it. It covers the event's type
// and every field, but not payloads. The frequent events are spelled out for speed.
func (d *Digest) Observe(e event.Event) {
	var h hash
	switch e := e.(type) {
	case *event.Appended:
		h = d.partition(1, e.At, e.Partition).with(pack(int32(e.Broker), e.Epoch)).flag(e.Leader).
			with(e.Offset).with(int64(e.Count)).with(int64(e.Bytes)).with(int64(e.First))
	case *event.HighWatermarkMoved:
		h = d.partition(2, e.At, e.Partition).with(pack(int32(e.Broker), e.Epoch)).flag(e.Leader).with(e.From).with(e.To)
	case *event.Sent:
		h = d.batch(3, e.At, &e.Batch)
	case *event.Acked:
		h = d.batch(4, e.At, &e.Batch).with(int64(e.Broker)).with(e.Offset).with(int64(e.Latency))
	case *event.Read:
		h = d.partition(5, e.At, e.Partition).text(e.Consumer).with(int64(e.Broker)).
			with(e.Offset).with(int64(e.Count)).with(int64(e.First)).with(e.HW)
	case *event.Processed:
		h = d.partition(6, e.At, e.Partition).text(e.Consumer).with(e.Offset).with(int64(e.Count)).with(int64(e.First))
	case *event.Compacted:
		h = d.partition(7, e.At, e.Partition).with(int64(e.Broker)).with(e.Below).value(reflect.ValueOf(e.Removed))
	default:
		v := reflect.ValueOf(e)
		h = h.text(v.Type().String()).value(v)
	}
	d.sum = d.sum.with(int64(h))
}

func (d *Digest) partition(kind int32, at event.At, tp kafka.TopicPartition) hash {
	if tp.Topic != d.topic {
		d.topic, d.topicHash = tp.Topic, hash(0).text(tp.Topic)
	}
	return d.topicHash.with(pack(kind, tp.Partition)).with(int64(at.Time))
}

func (d *Digest) batch(kind int32, at event.At, b *event.Batch) hash {
	return d.partition(kind, at, b.Partition).with(int64(b.First)).with(int64(b.Count)).with(int64(b.Acks.Wire())).flag(b.Idempotent)
}

func pack(a, b int32) int64 { return int64(a)<<32 | int64(uint32(b)) }

type hash uint64

// with mixes in a word. It is one to one in both h and x, so two streams that
// differ in a single word never collide.
func (h hash) with(x int64) hash {
	const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	return hash(bits.RotateLeft64((uint64(h)^uint64(x)+1)*odd, 29))
}

func (h hash) flag(b bool) hash {
	if b {
		return h.with(1)
	}
	return h.with(0)
}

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
