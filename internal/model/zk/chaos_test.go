package zk_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

// disturb does one random thing, and does not wait for its outcome.
func (r *rig) disturb(t *rapid.T) {
	id := rapid.SampledFrom(ids{1, 2, 3, 4, 5}).Draw(t, "broker")
	peer := rapid.SampledFrom(ids{kafka.Quorum, 1, 2, 5}).Draw(t, "peer")
	action := rapid.SampledFrom([]string{"crash", "stop", "pause", "cut", "heal", "failover", "elect", "move"}).Draw(t, "action")
	if r.down(id) {
		r.start(id)
	}
	r.do(func(w *driver.World) {
		switch w.Resume(id); action {
		case "crash":
			w.Kill(id)
		case "stop":
			r.brokers[id].Agent().Shutdown("it was told to")
		case "pause":
			w.Pause(id)
		case "cut":
			w.Cut(id, peer)
		case "heal":
			w.Heal()
		case "failover":
			r.admin.Failover(id, func(error) {})
		case "elect":
			r.admin.Elect(t0, false, func(error) {})
		case "move":
			if target := (ids{id, id%5 + 1}); r.has(rule.ReassignmentAPI) {
				r.admin.Reassign([]control.Move{{Partition: t1, Replicas: target}}, func([]error) {})
			} else {
				r.admin.Create(zk.PlanPath, `{"partitions":[{"topic":"t","partition":1,"replicas":[`+kafka.FormatBrokers(target)+`]}]}`, func(error) {})
			}
		}
	})
	r.wait(rapid.SampledFrom([]time.Duration{time.Millisecond, 4 * time.Millisecond, 9 * time.Millisecond, time.Second, 25 * time.Second}).Draw(t, "wait"))
}

func TestTheClusterRecoversFromAnything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t, rapid.SampledFrom(versions).Draw(t, "version"), setup{seed: rapid.Uint64().Draw(t, "seed")})
		r.topic(clean, ids{1, 2, 3}, ids{5, 4, 1})
		for range rapid.IntRange(5, 30).Draw(t, "steps") {
			r.disturb(t)
		}
		r.heal()
		for range 2 { // a shutdown may still be under way the first time
			for id := kafka.BrokerID(1); id <= 5; id++ {
				if r.do(func(w *driver.World) { w.Resume(id) }); r.down(id) {
					r.start(id)
				}
			}
			r.wait(2 * time.Minute)
		}
		// Kafka needs a failover after a restart that went unnoticed, and after a move abandons its own leader.
		abandoned := slices.ContainsFunc(seen[*event.PartitionChanged](r), func(e *event.PartitionChanged) bool {
			return e.New.Leader == kafka.NoBroker && e.Old.Leader != kafka.NoBroker && !slices.Contains(e.New.Replicas, e.Old.Leader)
		})
		if abandoned || !r.has(rule.ControlRequestBrokerEpoch) {
			r.failover(kafka.NoBroker)
			r.wait(time.Minute)
		}

		for n, e := range seen[*event.ControllerElected](r) {
			require.EqualValues(t, n+1, e.Epoch)
		}
		for _, e := range seen[*event.PartitionChanged](r) {
			require.NotEmpty(t, e.Reason)
			require.NotEmpty(t, e.New.ISR)
			if e.Old != nil && e.New.Leader != e.Old.Leader {
				require.Equal(t, e.Old.LeaderEpoch+1, e.New.LeaderEpoch)
				require.True(t, e.New.Leader == kafka.NoBroker || slices.Contains(e.Old.ISR, e.New.Leader), "%v", e)
			}
		}
		require.Len(t, r.store.Image().Brokers(), 5)
		for tp, state := range r.store.Image().Partitions() {
			if len(state.ISR) == 1 && !slices.Contains(state.Replicas, state.ISR[0]) {
				continue // the move deleted the only replica in sync
			}
			require.NotEqual(t, kafka.NoBroker, state.Leader)
			require.True(t, r.brokers[state.Leader].Replica(tp).IsLeader())
			require.Equal(t, state.LeaderEpoch, r.brokers[state.Leader].State(tp).LeaderEpoch)
			if r.has(rule.Fencing) { // before, a follower that was stopped does not start again under the same leader
				// The ISR can have more: a leader may add a replica just as a redirected move abandons it.
				require.Subset(t, state.ISR, state.Replicas)
			}
		}
	})
}
