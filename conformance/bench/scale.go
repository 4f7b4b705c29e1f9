package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

func scaleRows() []Row {
	return []Row{{
		Name: "large-kraft", Work: "100 brokers, 200,000 partitions, 3 replicas: create, crash a broker, recover, 5 simulated minutes, within 2 GiB",
		Figure: cost, Target: atMost(20), Slow: true, subject: largeCluster("4.4"),
	}, {
		Name: "large-zookeeper", Work: "The same on Kafka 2.8",
		Figure: cost, Target: atMost(20), Slow: true, subject: largeCluster("2.8"),
	}, {
		Name: "week", Work: "The most live heap in a simulated week at 100 records/s, with a consumer and an hour's retention", Peer: "its first day",
		Figure: memory, Target: atMost(1 + noise), Slow: true, subject: retention(7), peer: retention(1),
	}}
}

// noise is what "flat" and "nothing" allow for.
const noise = 0.1

func largeCluster(version string) side {
	return func(ctx context.Context, scale Scale) (Sample, error) {
		peak := watchMemory()
		sample, err := failure(ctx, isrsim.Config{Kafka: version, Brokers: max(scale.of(100), 3)}, scale.of(200_000), rig.crashAndRecover)
		sample.Bytes = peak()
		sample.Note = "peak memory " + formatBytes(float64(sample.Bytes))
		if sample.Bytes > 2<<30 {
			sample.Shortfall = "over 2 GiB"
		}
		return sample, err
	}
}

// failure times a cluster's whole life, with its start and the creation of its topic.
func failure(ctx context.Context, config isrsim.Config, partitions int, life func(rig, context.Context) error) (Sample, error) {
	return timed(1, func() error {
		_, err := onCluster(ctx, config, partitions, func(r rig) (Sample, error) { return Sample{}, life(r, ctx) })
		return err
	})
}

// retention looks at the live heap every simulated hour.
func retention(days int) side {
	return func(ctx context.Context, scale Scale) (Sample, error) {
		const rate = 100
		settings, before := kafka.Settings{"log.retention.ms": "3600000", "log.roll.ms": "600000"}, liveHeap()
		return onCluster(ctx, isrsim.Config{Settings: settings}, 1, func(r rig) (Sample, error) {
			var most int64
			hours, hour := 24*days, scale.span(time.Hour)
			if err := r.startTraffic(rate); err != nil {
				return Sample{}, err
			}
			sample, err := timed(1, func() error {
				return repeat(hours, func() error {
					err := r.Wait(ctx, hour)
					most = max(most, liveHeap()-before)
					return err
				})
			})
			if err == nil {
				err = r.acked(int(float64(hours)*hour.Seconds()*rate) - rate)
			}
			note := fmt.Sprintf("%s records in %s of CPU time", digits(float64(r.Totals().Acked)), formatSeconds(sample.Time[CPU].Seconds()))
			return Sample{Units: 1, Bytes: most, Note: note}, err
		})
	}
}
