package kraft

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

func TestNewPartitionsStartWithTheirActiveReplicas(t *testing.T) {
	r := newRig(t, "4.4", 3, nil)
	r.lose(1)
	r.ErrorIs(r.tryCreate(control.NewTopic{Name: "t", Replicas: []ids{{1}}}), kafka.ErrInvalidReplicaAssignment)
	r.ErrorIs(r.tryCreate(control.NewTopic{Name: "t", ReplicationFactor: 4}), kafka.ErrInvalidReplicationFactor)
	r.create(nil, 1, 3, 2)
	r.expect("leader=3 epoch=0 isr=3,2")

	r.NoError(r.call(func(done func(error)) { r.admin.CreatePartitions("t", 3, nil, done) }))
	r.Len(r.brokers[2].Logs(), 3)
	r.ElementsMatch(ids{2, 3}, r.last.New.ISR)
	r.Len(r.last.New.Replicas, 3)
}

func TestSettingsReachBrokers(t *testing.T) {
	r := newRig(t, "4.4", 2, nil)
	r.create(minISR2, 1)
	r.Equal(minISR2, r.brokers[2].topics["t"])
	r.set(minISRSetting, "")
	r.Empty(r.brokers[1].topics["t"])

	alter := func(s kafka.Settings) error {
		return r.call(func(done func(error)) { r.admin.AlterBrokerSettings(1, s, done) })
	}
	rate := kafka.Settings{"leader.replication.throttled.rate": "5"}
	r.NoError(alter(rate))
	r.ErrorIs(alter(minISR2), kafka.ErrInvalidConfig)
	r.Empty(r.brokers[2].settings)
	r.revive(1)
	r.Equal(rate, r.brokers[1].settings)
	r.Equal(rate, r.store.BrokerSettings(1))
}

func TestDeletedTopicIsRemovedFromBrokersThatWereAway(t *testing.T) {
	r := newRig(t, "4.4", 3, nil)
	r.create(nil, 1, 2, 3)
	r.setISR(1)
	r.crash(2)
	r.cut(3)
	r.wait(3 * time.Second)
	r.NoError(r.deleteTopic("t"))
	r.Empty(r.brokers[1].Logs())
	r.create(nil, 1, 3)

	r.heal()
	r.revive(2)
	r.Empty(r.brokers[2].Logs())
	r.Equal([]string{"t-0 deleted", "t-0 leader 1"}, r.brokers[3].calls[2:], "the same name, but another topic")
}

func TestLogIsBoundedAndSnapshotsCatchUp(t *testing.T) {
	r := newRig(t, "4.4", 2, nil)
	r.create(minISR2, 1, 2)
	r.cut(2)
	r.wait(3 * time.Second)
	r.NoError(r.deleteTopic("t"))
	for range 20 {
		r.NoError(r.tryCreate(control.NewTopic{Name: "big", Partitions: 200, ReplicationFactor: 2}))
		r.NoError(r.deleteTopic("big"))
	}
	r.LessOrEqual(len(r.store.log.records), 2*minRetained)
	r.NoError(r.tryCreate(control.NewTopic{Name: "u", Replicas: []ids{{1, 2}}}))

	r.heal()
	r.wait(time.Second)
	r.Equal([]string{"t-0 leader 1", "t-0 deleted", "u-0 leader 1"}, r.brokers[2].calls)
	r.Empty(r.brokers[2].topics["t"])
}

func TestAnyFaultsKeepTheStateSoundAndBrokersConverge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t, rapid.SampledFrom([]string{"3.0", "3.5", "3.9", "4.4"}).Draw(t, "version"), 4, nil)
		r.create(kafka.Settings{minISRSetting: "2", uncleanSetting: rapid.SampledFrom([]string{"true", "false"}).Draw(t, "unclean")}, 1, 2, 3)
		broker := rapid.SampledFrom(ids{1, 2, 3, 4})
		previous := r.state()
		t.Repeat(map[string]func(*rapid.T){
			"crash":    func(t *rapid.T) { r.crash(broker.Draw(t, "broker")) },
			"restart":  func(t *rapid.T) { r.start(broker.Draw(t, "broker")) },
			"cut":      func(t *rapid.T) { r.cut(broker.Draw(t, "broker")) },
			"heal":     func(*rapid.T) { r.heal() },
			"wait":     func(t *rapid.T) { r.wait(time.Duration(rapid.IntRange(1, 12).Draw(t, "seconds")) * time.Second) },
			"failover": func(*rapid.T) { r.NoError(r.failover()) },
			"elect":    func(t *rapid.T) { _ = r.elect(rapid.Bool().Draw(t, "unclean")) },
			"cancel":   func(*rapid.T) { _ = r.reassign() },
			"reassign": func(t *rapid.T) {
				target := rapid.SliceOfNDistinct(broker, 1, 3, rapid.ID).Draw(t, "target")
				if err := r.reassign(target...); err != nil { // only if it would elect a broker that it adds
					s := r.state()
					r.ErrorIs(err, kafka.ErrUnknownServerError)
					r.Empty(s.ISR)
					r.NotEqual(s.ELR, brokers.Without(s.ELR, brokers.Without(target, s.Replicas...)...))
				}
			},
			"stop": func(t *rapid.T) {
				id := broker.Draw(t, "broker")
				r.post(id, func() { r.brokers[id].agent.Shutdown("it was told to") })
			},
			"expand": func(t *rapid.T) {
				id, change := broker.Draw(t, "leader"), r.proposal(union(r.state().ISR, ids{broker.Draw(t, "follower")})...)
				r.post(id, func() { r.brokers[id].agent.AlterISR(change, func(*kafka.PartitionState, kafka.Error) {}) })
			},
			"": func(*rapid.T) {
				s := r.state()
				r.Subset(s.Replicas, s.ISR)
				r.Equal(s.ELR, brokers.Without(s.ELR, s.ISR...))
				if s.Leader != kafka.NoBroker {
					r.Contains(s.ISR, s.Leader)
					r.True(r.store.isActive(s.Leader))
				}
				r.GreaterOrEqual(s.LeaderEpoch, previous.LeaderEpoch)
				r.True(s.Leader == previous.Leader || s.LeaderEpoch > previous.LeaderEpoch)
				r.True(s == previous || s.PartitionEpoch > previous.PartitionEpoch)
				previous = s
			},
		})

		r.heal()
		r.wait(30 * time.Second)
		for _, id := range []kafka.BrokerID{1, 2, 3, 4} {
			if !r.store.isActive(id) {
				r.revive(id)
			}
		}
		r.wait(time.Second)
		for id, b := range r.brokers {
			r.Same(r.store.Image(), b.image)
			if slices.Contains(r.state().Replicas, id) {
				r.Same(r.state(), b.states[t0])
			} else {
				r.Empty(b.Logs())
			}
		}
	})
}

func BenchmarkCrashAmong200000Partitions(b *testing.B) {
	for b.Loop() {
		r := newRig(b, "4.4", 100, nil)
		r.NoError(r.tryCreate(control.NewTopic{Name: "t", Partitions: 200_000, ReplicationFactor: 3}))
		r.lose(1)
		r.revive(1)
		r.wait(5 * time.Minute)
	}
}

func BenchmarkIdleHour(b *testing.B) {
	r := newRig(b, "4.4", 3, nil)
	r.create(nil, 1, 2, 3)
	for b.Loop() {
		r.wait(time.Hour)
	}
}
