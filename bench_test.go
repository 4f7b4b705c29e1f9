package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

// BenchmarkRoundTrip is one 100-byte record with acks=all on three replicas, with the checker on.
func BenchmarkRoundTrip(b *testing.B) {
	r := newRig(b, isrsim.Config{})
	ctx := b.Context()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := r.p.Produce(ctx, isrsim.Produce{}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "records/s")
}

// BenchmarkSleepAndWake is a quiet minute of three brokers that each lead a partition, and then a record.
func BenchmarkSleepAndWake(b *testing.B) {
	for _, version := range []string{"2.8", "4.4"} {
		b.Run(version, func(b *testing.B) {
			r := newRig(b, isrsim.Config{Kafka: version})
			r.must(r.topic.Grow(b.Context(), 3, []kafka.BrokerID{2, 3, 1}, []kafka.BrokerID{3, 1, 2}))
			b.ReportAllocs()
			for b.Loop() {
				r.wait(time.Minute)
				r.produce(isrsim.Produce{})
			}
		})
	}
}

// BenchmarkLoad is a second of a background producer at 100 records a second.
func BenchmarkLoad(b *testing.B) {
	r := newRig(b, isrsim.Config{Settings: kafka.Settings{"log.retention.ms": "600000", "log.roll.ms": "60000"}})
	r.load(100, nil)
	b.ReportAllocs()
	for b.Loop() {
		r.wait(time.Second)
	}
}

func TestRoundTripAllocatesOnlyItsBatch(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	ctx := t.Context()
	allocations := testing.AllocsPerRun(2000, func() { _, _ = r.p.Produce(ctx, isrsim.Produce{}) })
	assert.EqualValues(t, 2001, r.Totals().Acked)
	assert.LessOrEqual(t, allocations, 1.0)
}
