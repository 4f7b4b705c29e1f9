package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/app/explore"
	"github.com/isrsim/isrsim/kafka"
)

func speedRows() []Row {
	return []Row{{
		Name: "single", Work: "acks=all, 3 replicas, 100-byte records, one at a time", Peer: "etcd raft",
		Figure: rate(" records/s"), Target: atLeast(6), subject: produces(50_000, 1, 1), peer: raftProposals(50_000, 1),
	}, {
		Name: "batched", Work: "The same in batches of 100", Peer: "etcd raft",
		Figure: rate(" records/s"), Target: atLeast(20), subject: produces(3000, 100, 1), peer: raftProposals(3000, 100),
	}, {
		Name: "event-driver", Work: "One message through the event queue and the network, between nodes that only echo", Peer: "bare heap",
		Figure: cost, Target: atMost(4), subject: echoes, peer: bareHeap,
	}, {
		Name: "event-cluster", Work: "One message or timer under load, with all that brokers and checker do for it", Peer: "bare heap",
		Figure: cost, Target: atMost(4), subject: eventsUnderLoad, peer: bareHeap,
	}, {
		Name: "idle", Work: "3 idle brokers that each lead a partition",
		Figure: rate("× real time"), Target: atLeast(20_000), subject: idle,
	}, {
		Name: "explore", Work: "The explorer on one worker, at default timeouts, passing over known flaws",
		Figure: rate(" runs/s"), Target: atLeast(100), subject: exploration,
	}, {
		Name: "failover", Work: "A failover scenario, start to end", Peer: "Kafka 4.4, recorded",
		Figure: rate(" runs/s"), subject: failoverOnModel, peer: failoverOnKafka,
	}}
}

func produces(requests, batch, partitions int) side {
	return func(ctx context.Context, scale Scale) (Sample, error) {
		return onCluster(ctx, isrsim.Config{}, scale.of(partitions), func(r rig) (Sample, error) {
			return r.roundTrips(ctx, scale.of(requests), batch)
		})
	}
}

// eventsUnderLoad has a background producer write 1,000 records a second to three partitions.
func eventsUnderLoad(ctx context.Context, scale Scale) (Sample, error) {
	return onCluster(ctx, isrsim.Config{}, 3, func(r rig) (Sample, error) {
		if _, err := r.StartProducer(isrsim.Load{Topic: topicName, Rate: 1000}); err != nil {
			return Sample{}, err
		}
		if err := r.Wait(ctx, 5*time.Second); err != nil {
			return Sample{}, err
		}
		before := r.Report()
		sample, err := timed(0, func() error { return r.Wait(ctx, scale.span(time.Minute)) })
		after := r.Report()
		batches := after.Acked - before.Acked // of one record each
		if err == nil && batches == 0 {
			err = errors.New("nothing was acknowledged")
		}
		sample.Units = float64(after.Events - before.Events)
		perBatch := float64(sample.Allocations) / float64(batches)
		sample.Note = fmt.Sprintf("%.1f events and %.2f allocations for each batch in the log", sample.Units/float64(batches), perBatch)
		// The log grows by the batch itself, and now and then by a larger array.
		if perBatch > 1.05 {
			sample.Shortfall = "it allocates more than the log's growth"
		}
		return sample, err
	})
}

func idle(ctx context.Context, scale Scale) (Sample, error) {
	return onCluster(ctx, isrsim.Config{}, 3, func(r rig) (Sample, error) {
		topic, err := r.topic.State()
		leaders := map[kafka.BrokerID]bool{}
		for _, p := range topic.Partitions {
			leaders[p.Leader] = true
		}
		if err != nil || len(leaders) != 3 {
			return Sample{}, errors.Join(err, fmt.Errorf("%d brokers lead, not 3", len(leaders)))
		}
		span := scale.span(6 * time.Hour)
		return timed(int(span.Seconds()), func() error { return r.Wait(ctx, span) })
	})
}

func exploration(ctx context.Context, scale Scale) (Sample, error) {
	space, err := explore.NewSpace(explore.Config{})
	if err != nil {
		return Sample{}, err
	}
	var result explore.Result
	search := explore.Search{Space: space, Seed: 1, Runs: scale.of(100), Workers: 1, SkipKnown: true}
	sample, err := timed(search.Runs, func() (err error) {
		result, err = search.Do(ctx)
		return err
	})
	if err == nil && (result.Runs != search.Runs || result.Finding != nil) {
		err = fmt.Errorf("the search made %d of %d runs, and stopped for run %d", result.Runs, search.Runs, result.Run)
	}
	elections, shrinks := float64(result.Counts[explore.Elections])/sample.Units, float64(result.Counts[explore.Shrinks])/sample.Units
	sample.Note = fmt.Sprintf("%.1f elections and %.1f shrinks a run", elections, shrinks)
	if elections < 5 || shrinks < 3 {
		sample.Shortfall = "a run must average 5 elections and 3 shrinks"
	}
	return sample, err
}
