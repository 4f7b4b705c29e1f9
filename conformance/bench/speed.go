package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/app/explore"
	"github.com/isrsim/isrsim/kafka"
)

func speedRows() []Row {
	return []Row{{
		Name: "single", Work: "acks=all, 3 replicas, 100-byte records, one at a time", Peer: "etcd raft",
		Figure: rate(" records/s"), Target: atLeast(5), subject: produces(50_000, 1, 1), peer: raftProposals(50_000, 1),
	}, {
		Name: "batched", Work: "The same in batches of 100", Peer: "etcd raft",
		Figure: rate(" records/s"), Target: atLeast(25), subject: produces(3000, 100, 1), peer: raftProposals(3000, 100),
	}, {
		Name: "event-driver", Work: "One message through the event queue and the network, between nodes that only echo", Peer: "bare heap",
		Figure: cost, Target: atMost(4), subject: echoes, peer: bareHeap,
	}, {
		Name: "event-cluster", Work: "One message or timer under load, with all that brokers and checker do for it", Peer: "bare heap",
		Figure: cost, Target: atMost(4), subject: eventsUnderLoad, peer: bareHeap,
	}, {
		Name: "idle", Work: "Ten quiet days on 3 brokers that each lead a partition, from start to end", Peer: theRelease,
		Figure: speed, Target: atLeast(100), Slow: true, subject: quietDays.inProcess, job: quietDays.asCommand,
	}, {
		Name: "idle-year", Work: "A quiet year on the same cluster, without its start", Peer: "a quiet day",
		Figure: cost, Target: atMost(2), subject: idle(365), peer: idle(1),
	}, {
		Name: "explore", Work: "The explorer on one worker, at default timeouts, passing over known flaws", Peer: theRelease,
		Figure: rate(" runs/s"), Target: atLeast(3), subject: exploration, job: explorationAsCommand,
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

var quietDays scripted = func(scale Scale) string {
	return fmt.Sprintf("topic t replicas=1,2,3/2,3,1/3,1,2\nwait %ds\nexpect shrinks=0 elections=0\nproduce t-0\nexpect acked=1\n", scale.of(10*24*3600))
}

// idle times the wait alone. That may take only microseconds, so it is done on many clusters.
func idle(days int) side {
	return func(ctx context.Context, scale Scale) (Sample, error) {
		clusters := make([]*isrsim.Cluster, scale.of(50))
		for i := range clusters {
			c, err := isrsim.New(isrsim.Config{})
			if err != nil {
				return Sample{}, err
			}
			defer c.Close()
			if _, err := c.CreateTopic(ctx, topicName, isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}}}); err != nil {
				return Sample{}, err
			}
			clusters[i] = c
		}
		span := scale.span(time.Duration(days) * 24 * time.Hour)
		return timed(len(clusters), func() error {
			for _, c := range clusters {
				if err := c.Wait(ctx, span); err != nil || c.Now() < span {
					return errors.Join(err, fmt.Errorf("the clock is at %v, not past %v", c.Now(), span))
				}
			}
			return nil
		})
	}
}

const explorerRuns = 500

func exploration(ctx context.Context, scale Scale) (Sample, error) {
	space, err := explore.NewSpace(explore.Config{})
	if err != nil {
		return Sample{}, err
	}
	var result explore.Result
	search := explore.Search{Space: space, Seed: 1, Runs: scale.of(explorerRuns), Workers: 1, SkipKnown: true}
	sample, err := timed(search.Runs, func() (err error) {
		result, err = search.Do(ctx)
		return err
	})
	if err == nil && (result.Runs != search.Runs || result.Finding != nil) {
		err = fmt.Errorf("the search made %d of %d runs, and stopped for run %d", result.Runs, search.Runs, result.Run)
	}
	return explored(sample, result.Counts[explore.Elections], result.Counts[explore.Shrinks]), err
}

// explorationAsCommand relies on the exit status, which is not 0 if the search stops for a violation.
func explorationAsCommand(ctx context.Context, command string, scale Scale) (Sample, error) {
	runs := scale.of(explorerRuns)
	sample, out, err := timedCommand(ctx, "", command, "explore", "--seed=1", "--workers=1", "--skip-known", "--json", "--runs", strconv.Itoa(runs))
	var result struct {
		Runs    int
		Reached map[string]int64
	}
	if err = cmp.Or(err, json.Unmarshal([]byte(out), &result)); err == nil && result.Runs != runs {
		err = fmt.Errorf("the search made %d of %d runs", result.Runs, runs)
	}
	sample.Units = float64(runs)
	return explored(sample, result.Reached["elections"], result.Reached["isr-shrinks"]), err
}

func explored(sample Sample, elections, shrinks int64) Sample {
	sample.Note = fmt.Sprintf("%.1f elections and %.1f shrinks a run", float64(elections)/sample.Units, float64(shrinks)/sample.Units)
	if float64(elections) < 5*sample.Units || float64(shrinks) < 3*sample.Units {
		sample.Shortfall = "a run must average 5 elections and 3 shrinks"
	}
	return sample
}
