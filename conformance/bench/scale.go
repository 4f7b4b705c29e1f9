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
		Name: "large-kraft", Work: "100 brokers, 200,000 partitions, 3 replicas: create, crash a broker, recover, 5 simulated minutes, within 2 GiB", Peer: theRelease,
		Figure: speed, Target: atLeast(4), Slow: true, subject: largeCluster("4.4", 200_000, 2<<30), job: largeAsCommand("4.4"),
	}, {
		Name: "large-zookeeper", Work: "The same on Kafka 2.8", Peer: theRelease,
		Figure: speed, Target: atLeast(4), Slow: true, subject: largeCluster("2.8", 200_000, 2<<30), job: largeAsCommand("2.8"),
	}, {
		Name: "million", Work: "The most memory for the same on Kafka 4.4 with 1,000,000 partitions",
		Figure: memory, Target: atMost(5 << 30), Slow: true, subject: millionPartitions,
	}, {
		Name: "tebibyte", Work: "Write 1 TiB in batches of 1 MB that hold no bytes, and move it to another broker at 100 MB/s", Peer: theRelease,
		Figure: speed, Target: atLeast(5), Slow: true, subject: tebibyte.inProcess, job: tebibyte.asCommand,
	}, {
		Name: "week", Work: "The most live heap in a simulated week at 100 records/s, with a consumer and an hour's retention", Peer: "its first day",
		Figure: memory, Target: atMost(1 + noise), Slow: true, subject: retention(7), peer: retention(1),
	}}
}

// noise is what "flat" and "nothing" allow for.
const noise = 0.1

func largeCluster(version string, partitions int, within int64) side {
	return func(ctx context.Context, scale Scale) (Sample, error) {
		peak := watchMemory()
		sample, err := failure(ctx, isrsim.Config{Kafka: version, Brokers: max(scale.of(100), 3)}, scale.of(partitions), rig.crashAndRecover)
		sample.Bytes = peak()
		sample.Note = "peak memory " + formatBytes(float64(sample.Bytes))
		return sample.within(within), err
	}
}

func (s Sample) within(bytes int64) Sample {
	if s.Bytes > bytes {
		s.Shortfall = "over " + formatBytes(float64(bytes))
	}
	return s
}

// largeAsCommand is [rig.crashAndRecover] as a scenario. Placement is even, so it knows how many partitions the broker leads and follows.
func largeAsCommand(version string) job {
	return func(ctx context.Context, command string, scale Scale) (Sample, error) {
		brokers, partitions := max(scale.of(100), 3), scale.of(200_000)
		sample, err := scripted(func(Scale) string {
			share := partitions / brokers
			return fmt.Sprintf("cluster kafka=%s brokers=%d\ntopic t partitions=%d replication.factor=3\n", version, brokers, partitions) +
				fmt.Sprintf("crash 2\nwait 1m\nexpect elections>=%d\nstart 2\nwait 4m\nexpect expands>=%d\n", share, 3*share*99/100)
		}).asCommand(ctx, command, scale)
		return sample.within(2 << 30), err
	}
}

func millionPartitions(ctx context.Context, scale Scale) (Sample, error) {
	sample, err := largeCluster("4.4", 1_000_000, 5<<30)(ctx, scale)
	return Sample{Units: 1, Bytes: sample.Bytes, Note: "in " + formatSeconds(sample.Time[Wall].Seconds())}, err
}

var tebibyte scripted = func(scale Scale) string {
	const size = 9980
	count := scale.of(1<<40/size + 1)
	return fmt.Sprintf("topic t replicas=1\nproduce t-0 count=%d size=%d batch=100\nreassign t-0 replicas=2 throttle=100MB\n", count, size) +
		fmt.Sprintf("wait until t-0 leader=2 within=24h\nexpect t-0@2 leo=%d\n", count)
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
