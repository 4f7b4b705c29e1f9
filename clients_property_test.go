package isrsim_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

// The faults here are those of the clients' own links, and clean changes of leader, so the cluster itself loses nothing.
func TestClientsKeepTheirPromisesUnderFaults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		version := rapid.SampledFrom([]string{"0.8.2", "0.10.2", "0.11", "1.1", "2.4", "2.8", "4.4"}).Draw(t, "version")
		r := newRig(t, isrsim.Config{Kafka: version, Seed: rapid.Uint64().Draw(t, "seed")})
		defer r.Close()
		dedupes := r.Profile().Has(rule.Idempotence) && rapid.Bool().Draw(t, "idempotent")
		producer := r.load(5, kafka.Settings{
			"acks": "all", "enable.idempotence": strconv.FormatBool(dedupes),
			"retries":            rapid.SampledFrom([]string{"1", "3", "1000"}).Draw(t, "retries"),
			"request.timeout.ms": "2000", "delivery.timeout.ms": "5000",
		})
		consumer := r.consume(isrsim.Consume{Processing: 50 * time.Millisecond})

		clients := []kafka.BrokerID{kafka.Clients}
		for range rapid.IntRange(1, 10).Draw(t, "steps") {
			id := kafka.BrokerID(rapid.IntRange(1, 2).Draw(t, "broker"))
			switch rapid.SampledFrom([]string{"cut", "deafen", "lose", "heal", "bounce", "crash consumer"}).Draw(t, "fault") {
			case "cut":
				r.must(r.Cut(id, clients...))
			case "deafen":
				r.must(r.Link(id, isrsim.Link{To: clients, Loss: 1, OneWay: true}))
			case "lose":
				r.must(r.Link(id, isrsim.Link{To: clients, Loss: 0.4}))
			case "heal":
				r.must(r.Heal())
			case "bounce":
				r.must(r.Stop(t.Context(), id), r.Start(id))
				r.until(func() bool { return len(r.state().ISR) == 3 })
			case "crash consumer":
				r.must(consumer.Crash(), consumer.Restart())
			}
			r.wait(time.Duration(rapid.IntRange(0, 8000).Draw(t, "ms")) * time.Millisecond)
		}
		r.must(r.Heal())
		r.wait(20 * time.Second)
		before := r.Totals()
		r.wait(5 * time.Second)
		totals := r.drain(producer)
		r.wait(time.Minute)

		require.Equal(t, totals.Sent, totals.Acked+totals.Failed, "every record has one outcome")
		require.Greater(t, totals.Acked, before.Acked, "the producer recovers")
		report := r.Report()
		if dedupes {
			require.Zero(t, report.Duplicated)
		}
		require.Zero(t, report.Lost)
		require.Zero(t, report.Consumers[0].Skipped)
		require.Equal(t, r.state().HW, consumer.State().Partitions[0].Committed)
	})
}
