package checker

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// roundTrips emits the eight events of an acks=all produce, reusing them as nodes do.
type roundTrips struct {
	*Checker
	offset   int64
	next     [4]int64
	sent     event.Sent
	appended event.Appended
	moved    event.HighWatermarkMoved
	acked    event.Acked
}

func (r *roundTrips) send(source int32) event.Batch {
	r.sent.Batch = event.Batch{Partition: orders, First: kafka.NewRecordID(source, r.next[source]), Count: 1, Acks: all}
	r.next[source]++
	r.Observe(&r.sent)
	return r.sent.Batch
}

func (r *roundTrips) run(source int32) {
	batch := r.send(source)
	for b := kafka.BrokerID(1); b <= 3; b++ {
		r.appended = event.Appended{Replica: on(b), Leader: b == 1, Offset: r.offset, Count: 1, First: batch.First}
		r.Observe(&r.appended)
	}
	r.offset++
	for b := kafka.BrokerID(1); b <= 3; b++ {
		r.moved = event.HighWatermarkMoved{Replica: on(b), Leader: b == 1, From: r.offset - 1, To: r.offset}
		r.Observe(&r.moved)
	}
	r.acked = event.Acked{Batch: batch, Broker: 1}
	r.Observe(&r.acked)
}

func TestARoundTripAllocatesNothing(t *testing.T) {
	r := &roundTrips{Checker: newStream().Checker}
	many := func() {
		for range 4 * window {
			r.run(0)
		}
	}
	assert.Zero(t, testing.AllocsPerRun(1, many))
}

func TestRetentionKeepsMemoryFlat(t *testing.T) {
	s := newStream()
	r := &roundTrips{Checker: s.Checker}
	// Two producers take turns, one of them fails now and then, and the ISR changes.
	heapAfter := func(segments int) int64 {
		for range segments {
			for i := range 100 {
				r.run(int32(i % 2))
				s.emit(&event.Read{Consumer: "app", Partition: orders, Offset: r.offset - 1, Count: 1, First: r.sent.First, HW: r.offset})
				s.emit(&event.Processed{Consumer: "app", Partition: orders, Offset: r.offset - 1, Count: 1, First: r.sent.First})
				if i%10 == 0 {
					s.emit(&event.Failed{Batch: r.send(0)})
				}
			}
			s.store(1, 1, 2, 3)
			for b := kafka.BrokerID(1); b <= 3; b++ {
				s.emit(&event.LogStartMoved{Replica: on(b), To: r.offset - 50})
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	early, late := heapAfter(100), heapAfter(1000)
	assert.Less(t, late-early, int64(16<<10), "bytes kept for 100,000 more records")
	assert.Empty(t, s.Violations())
	assert.Equal(t, []outcome.Consumer{{Group: "app", Partition: orders, Read: 110_000, Processed: 110_000}}, s.Consumers())
}

func BenchmarkRoundTrip(b *testing.B) {
	for _, c := range []struct {
		name    string
		sources int
	}{{"one producer", 1}, {"four producers", 4}} {
		b.Run(c.name, func(b *testing.B) {
			r := &roundTrips{Checker: newStream().Checker}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				r.run(int32(i % c.sources))
			}
		})
	}
}
