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
		tenfold("groups", "10,000 consumer groups of one topic: 20 records, a crash and 30 simulated seconds", 1000, sized(manyGroups)),
		tenfold("loads", "3,000 loads, each on a partition of its own, for 10 simulated seconds", 300, sized(manyLoads)),
		tenfold("topics-4.4", "10,000 topics, created one by one, then a crash and a recovery", 1000, sized(manyTopics("4.4"))),
		tenfold("topics-2.8", "The same under ZooKeeper", 1000, sized(manyTopics("2.8"))),
		{
			Name: "wait-doctor", Work: "wait until doctor, through a throttled move of 10 GB under load", Peer: "wait and expect",
			Figure: cost, Target: atMost(2), subject: duringAMove(true), peer: duringAMove(false),
		},
		{
			Name: "wait-group", Work: "wait until processed>=N, while a member reads a load on 1,000 partitions", Peer: "wait and expect",
			Figure: cost, Target: atMost(2), subject: whileAGroupReads(true), peer: whileAGroupReads(false),
		},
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

// sized runs a scenario of size n.
func sized(text func(n int) string) func(context.Context, int) (Sample, error) {
	return func(ctx context.Context, n int) (Sample, error) {
		return timedScenario(ctx, text(n))
	}
}

func manyGroups(n int) string {
	return "topic t replicas=1,2,3\n" + lines(n, "consume t group=g%d") +
		fmt.Sprintf("produce t-0 count=20\ncrash 1\nwait 30s\nexpect acked=20 processed>=%d\n", 20*n)
}

func manyLoads(n int) string {
	return fmt.Sprintf("topic t partitions=%d replication.factor=3\n", n) + lines(n, "load t-%d rate=1") +
		fmt.Sprintf("wait 10s\nexpect acked>=%d failed=0\n", 9*n)
}

func manyTopics(version string) func(int) string {
	return func(n int) string {
		return "cluster kafka=" + version + "\n" + lines(n, "topic t%d replicas=1,2,3") +
			fmt.Sprintf("crash 1\nwait 1m\nstart 1\nwait 1m\nexpect elections>=%d expands>=%d\n", n, n)
	}
}

// duringAMove waits for a move's end, at which the doctor finds its throttle left over.
// To let the same time pass with a plain wait, that side first finds out how long it is.
func duringAMove(until bool) side {
	return func(ctx context.Context, scale Scale) (Sample, error) {
		const check = "doctor cause=leftover-throttle"
		moving := fmt.Sprintf("topic t replicas=1,2\nproduce t-0 count=%d size=990 batch=1000\n", scale.of(10_000_000)) +
			"load t-0 rate=100\nreassign t-0 replicas=1,3 throttle=10MB\n"
		text := moving + "wait until " + check + " within=1h\n"
		if !until {
			began, err := runScenario(ctx, moving)
			ended, failed := runScenario(ctx, text)
			if err = cmp.Or(err, failed); err != nil {
				return Sample{}, err
			}
			text = moving + fmt.Sprintf("wait %dms\nexpect %s\n", (ended.Simulated-began.Simulated).Milliseconds()+1, check)
		}
		return timedScenario(ctx, text+"expect t-0 replicas=1,3\n")
	}
}

// whileAGroupReads has a record processed every 2 ms, so the plain wait is known to be long enough.
func whileAGroupReads(until bool) side {
	return func(ctx context.Context, scale Scale) (Sample, error) {
		records := scale.of(5000)
		text := fmt.Sprintf("cluster brokers=12\ntopic t partitions=%d replication.factor=3\nconsume t member=a\nwait 10s\nload t rate=500\n", scale.of(1000))
		if until {
			return timedScenario(ctx, text+fmt.Sprintf("wait until processed>=%d\n", records))
		}
		return timedScenario(ctx, text+fmt.Sprintf("wait %dms\nexpect processed>=%d\n", 2*records+50, records))
	}
}
