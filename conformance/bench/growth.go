package bench

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/isrsim/isrsim"
)

func growthRows() []Row {
	return []Row{
		tenfold("records", "500,000 records, one at a time", 50_000, manyRecords),
		tenfold("partitions-4.4", "30,000 partitions on 5 brokers: create, crash a broker, recover, delete", 3000, manyPartitions("4.4")),
		tenfold("partitions-2.8", "The same under ZooKeeper", 3000, manyPartitions("2.8")),
		tenfold("partitions-0.8.2", "The same with 10,000 partitions, whose fetchers retry without backoff", 1000, manyPartitions("0.8.2")),
		tenfold("waiting", "30,000 produces that wait for a paused follower", 3000, manyWaiting),
		tenfold("time", "50 simulated minutes at 100 records/s, with a consumer", 300, manySeconds),
		{
			Name: "quiet-partitions", Work: "An acks=all round trip beside 10,000 idle partitions", Peer: "without them",
			Figure: cost, Target: atMost(1 + noise), subject: produces(100_000, 1, 10_001), peer: produces(100_000, 1, 1),
		},
	}
}

// tenfold compares some work with a tenth of it, which has size n.
func tenfold(name, work string, n int, do func(ctx context.Context, n int) (Sample, error)) Row {
	times := func(factor int) side {
		return func(ctx context.Context, scale Scale) (Sample, error) {
			sample, err := do(ctx, factor*scale.of(n))
			sample.Units = 1
			return sample, err
		}
	}
	return Row{Name: "tenfold-" + name, Work: work, Peer: "a tenth", Figure: cost, Target: atMost(12), subject: times(10), peer: times(1)}
}

func manyRecords(ctx context.Context, n int) (Sample, error) { return produces(n, 1, 1)(ctx, 1) }

func manyPartitions(version string) func(context.Context, int) (Sample, error) {
	return func(ctx context.Context, n int) (Sample, error) {
		config := isrsim.Config{Kafka: version, Brokers: 5, Settings: map[string]string{"delete.topic.enable": "true"}}
		return failure(ctx, config, n, func(r rig, ctx context.Context) error {
			if err := r.crashAndRecover(ctx); err != nil {
				return err
			}
			return r.topic.Delete(ctx)
		})
	}
}

func manyWaiting(ctx context.Context, n int) (Sample, error) {
	return onCluster(ctx, isrsim.Config{}, 1, func(r rig) (Sample, error) {
		p := r.topic.Partition(0)
		state, err := p.State()
		if err != nil {
			return Sample{}, err
		}
		follower := state.Replicas[1]
		waiting := func(want int) error {
			if err := r.Wait(ctx, 2*time.Second); err != nil {
				return err
			}
			leader, err := p.Replica(state.Leader)
			if err == nil && leader.WaitingProduces != want {
				err = fmt.Errorf("%d produces wait, not %d", leader.WaitingProduces, want)
			}
			return err
		}
		produce := func() error {
			_, err := p.ProduceAsync(isrsim.Produce{})
			return err
		}
		// The steps run in order, and the first error is the one that matters.
		return timed(n, func() error {
			return cmp.Or(r.Pause(follower), repeat(n, produce), waiting(n), r.Resume(follower), waiting(0), r.acked(n))
		})
	})
}

func manySeconds(ctx context.Context, n int) (Sample, error) {
	return onCluster(ctx, isrsim.Config{}, 1, func(r rig) (Sample, error) {
		const rate = 100
		return timed(n, func() error {
			return cmp.Or(r.startTraffic(rate), r.Wait(ctx, time.Duration(n)*time.Second), r.acked((n-1)*rate))
		})
	})
}
