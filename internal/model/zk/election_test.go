package zk_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/kafka"
)

var (
	clean       = kafka.Settings{"unclean.leader.election.enable": "false"}
	unclean     = kafka.Settings{"unclean.leader.election.enable": "true"}
	noRebalance = setup{settings: kafka.Settings{"auto.leader.rebalance.enable": "false"}}
)

func TestDeathsRaiseTheEpochOnceEach(t *testing.T) {
	each(t, versions, noRebalance, func(r *rig) {
		r.topic(clean, ids{1, 3, 2})
		r.expect(t0, 1, 0, 1, 2, 3)
		r.kill(1)
		r.expect(t0, 3, 1, 2, 3)
		require.Equal(r, event.CleanElection, last[*event.PartitionChanged](r).Election)
		require.True(r, r.brokers[3].Replica(t0).IsLeader())
		r.kill(2)
		r.expect(t0, 3, 2, 3)
		r.kill(3)
		r.expect(t0, kafka.NoBroker, 3, 3)

		r.start(1)
		r.wait(time.Minute)
		r.expect(t0, kafka.NoBroker, 3, 3)
		require.Zero(r, r.brokers[1].Fetchers())
		r.start(3)
		r.wait(5 * time.Second)
		r.expect(t0, 3, 4, 1, 3)
	})
}

func TestTheISREmptiesBefore11IfUncleanElectionIsOn(t *testing.T) {
	for version, isr := range map[string]ids{"0.8.2": nil, "1.0": nil, "1.1": {2}, "3.9": {2}} {
		r := newRig(t, version, noRebalance)
		r.topic(unclean, ids{1, 2})
		r.kill(1)
		r.kill(2)
		r.expect(t0, kafka.NoBroker, 2, isr...)
		r.start(1)
		r.wait(time.Second)
		r.expect(t0, 1, 3, 1)
		require.Equal(t, event.UncleanElection, last[*event.PartitionChanged](r).Election)
	}
}

// offline leaves t-0 without a leader, and broker 1 alive but out of sync.
func (r *rig) offline() {
	r.topic(clean, ids{1, 2})
	r.kill(1)
	r.kill(2)
	r.start(1)
	r.wait(time.Second)
}

func TestEnablingUncleanElectionElectsFrom21(t *testing.T) {
	for version, leader := range map[string]kafka.BrokerID{"2.0": kafka.NoBroker, "2.1": 1} {
		r := newRig(t, version, noRebalance)
		r.offline()
		require.NoError(t, r.call(func(done func(error)) { r.admin.AlterTopicSettings("t", unclean, done) }))
		require.Equal(t, leader, r.state(t0).Leader, version)
		r.failover(4)
		require.EqualValues(t, 1, r.state(t0).Leader, version)
	}
}

func TestOperatorsElections(t *testing.T) {
	r := newRig(t, "2.8", noRebalance)
	r.offline()
	require.ErrorIs(t, r.elect(t0, false), kafka.ErrPreferredLeaderNotAvailable)
	require.ErrorIs(t, r.elect(t1, false), kafka.ErrUnknownTopicOrPartition)
	require.NoError(t, r.elect(t0, true))
	r.expect(t0, 1, 3, 1)
	require.ErrorIs(t, r.elect(t0, true), kafka.ErrElectionNotNeeded)
	require.ErrorIs(t, r.elect(t0, false), kafka.ErrElectionNotNeeded)
	r.kill(1)
	require.ErrorIs(t, r.elect(t0, true), kafka.ErrEligibleLeadersNotAvailable)

	old := newRig(t, "2.3", noRebalance)
	old.offline()
	require.ErrorIs(t, old.elect(t0, true), kafka.ErrUnsupportedVersion)
}

func TestPreferredElection(t *testing.T) {
	each(t, versions, noRebalance, func(r *rig) {
		r.topic(nil, ids{1, 2})
		r.kill(1)
		r.start(1)
		r.wait(10 * time.Minute)
		r.expect(t0, 2, 1, 1, 2)
		require.NoError(r, r.elect(t0, false))
		r.expect(t0, 1, 2, 1, 2)
	})
}

func TestAutoRebalanceNeedsMoreThanThePercentage(t *testing.T) {
	for partitions, leader := range map[int]kafka.BrokerID{9: 1, 10: 2} {
		r := newRig(t, "2.0", setup{})
		r.topic(clean, append([]ids{{1, 2}}, slices.Repeat([]ids{{1, 4}}, partitions-1)...)...)
		r.kill(4) // the other partitions go back to broker 1 as soon as it returns
		r.kill(1)
		r.start(1)
		r.wait(304*time.Second - r.driver.Now())
		require.EqualValues(t, 2, r.state(t0).Leader, "checks are at 5 s and 305 s")
		r.wait(2 * time.Second)
		require.Equal(t, leader, r.state(t0).Leader, "one of %d astray", partitions)
	}
}

func TestControlledShutdown(t *testing.T) {
	each(t, versions, noRebalance, func(r *rig) {
		r.topic(nil, ids{1, 2, 3}, ids{2, 1, 3})
		require.NoError(r, r.call(func(done func(error)) { r.admin.CreateTopic(control.NewTopic{Name: "u", Replicas: []ids{{1}}}, done) }))
		require.Less(r, r.stop(1), 100*time.Millisecond)
		require.False(r, r.registered(1))
		r.wait(time.Second)
		r.expect(t0, 2, 1, 2, 3)
		r.expect(t1, 2, 1, 2, 3)
		require.Empty(r, seen[*event.ControlledShutdownFailed](r), "a partition with one replica does not count")
	})
}

func TestControlledShutdownFollowsTheISROrderBefore010(t *testing.T) {
	for version, leader := range map[string]kafka.BrokerID{"0.9": 3, "0.10.0": 2} {
		r := newRig(t, version, noRebalance)
		r.topic(nil, ids{1, 2, 3})
		r.kill(2)
		r.start(2)
		r.wait(5 * time.Second)
		require.Equal(t, ids{1, 3, 2}, r.state(t0).ISR)
		r.stop(1)
		require.Equal(t, leader, r.state(t0).Leader, version)
	}
}

func TestControlledShutdownGivesUpAfterThreeAttempts(t *testing.T) {
	each(t, versions, noRebalance, func(r *rig) {
		r.topic(clean, ids{1, 2})
		r.kill(2)
		require.InDelta(r, 15, r.stop(1).Seconds(), 0.1)
		require.Len(r, seen[*event.ControlledShutdownFailed](r), 3)
		r.wait(time.Second)
		r.expect(t0, kafka.NoBroker, 2, 1)
	})
}

func TestTheControllerShutsItselfDown(t *testing.T) {
	each(t, versions, noRebalance, func(r *rig) {
		r.topic(nil, ids{5, 2})
		r.stop(5)
		r.wait(time.Second)
		require.NotContains(r, ids{5, kafka.NoBroker}, r.controller())
		r.expect(t0, 2, 1, 2)
		require.True(r, r.brokers[2].Replica(t0).IsLeader())
	})
}

func TestFailoverKeepsEpochsAndTheChosenBrokerWins(t *testing.T) {
	for seed := range uint64(5) {
		r := newRig(t, "2.8", setup{seed: seed})
		require.EqualValues(t, 5, r.controller())
		r.topic(nil, ids{1, 2, 3})
		for n, to := range (ids{2, 2, 4, 1}) {
			r.failover(to)
			id, epoch := r.store.Controller()
			require.Equal(t, to, id)
			require.EqualValues(t, n+2, epoch)
		}
		r.failover(kafka.NoBroker)
		r.expect(t0, 1, 0, 1, 2, 3)
		require.Len(t, seen[*event.ControllerResigned](r), 5)
		require.ErrorIs(t, r.call(func(done func(error)) { r.admin.Failover(9, done) }), kafka.ErrBrokerNotAvailable)
	}
}

func TestANewControllerDropsDeadReplicasFrom23(t *testing.T) {
	for version, drops := range map[string]bool{"2.2": false, "2.3": true} {
		r := newRig(t, version, noRebalance)
		r.topic(nil, ids{5, 1}, ids{1, 5})
		r.kill(5)
		if drops {
			r.expect(t0, 1, 2, 1)
			r.expect(t1, 1, 1, 1)
		} else {
			r.expect(t0, 1, 1, 1)
			r.expect(t1, 1, 0, 1, 5)
		}
	}
}

func TestALeaderThatANewControllerFoundDeadIsElectedAgain(t *testing.T) {
	r := newRig(t, "0.10.2", noRebalance)
	r.topic(clean, ids{5, 1})
	r.kill(1)
	r.kill(5)
	r.start(1)
	r.wait(time.Second)
	r.expect(t0, 5, 1, 5)
	r.start(5)
	r.wait(5 * time.Second)
	r.expect(t0, 5, 2, 1, 5)
}

func TestADeposedControllerLearnsLate(t *testing.T) {
	each(t, versions, noRebalance, func(r *rig) {
		r.cut(5, kafka.Quorum)
		r.until(func() bool { return r.controller() != 5 && r.controller() != kafka.NoBroker })
		r.wait(time.Minute)
		require.Empty(r, seen[*event.ControllerResigned](r))
		r.heal()
		r.until(func() bool { return r.registered(5) })
		require.Contains(r, last[*event.ControllerResigned](r).Reason, "expired")
		require.Len(r, seen[*event.ControllerElected](r), 2)
	})
}

func TestADeposedControllersWritesAreFencedFrom21(t *testing.T) {
	for version, writer := range map[string]string{"2.0": `"controller_epoch":1`, "2.1": `"controller_epoch":2`} {
		r := newRig(t, version, noRebalance)
		r.topic(nil, ids{1, 2})
		r.do(func(w *driver.World) { w.Pause(5) })
		r.do(func(*driver.World) {
			r.admin.CreateTopic(control.NewTopic{Name: "u", Replicas: []ids{{1}}}, func(error) {})
		})
		r.wait(100 * time.Millisecond) // the old controller has this event waiting

		r.do(func(w *driver.World) { w.Link(4, ids{kafka.Quorum}, network.Fault{Delay: 200 * time.Millisecond}) })
		r.failover(4) // the new one is slow to load
		r.do(func(w *driver.World) { w.Resume(5) })
		r.wait(20 * time.Second)
		state, err := r.get("/brokers/topics/u/partitions/0/state")
		require.NoError(t, err)
		require.Contains(t, state, writer, version)
	}
}

func TestADeposedControllersRequestsAreRefused(t *testing.T) {
	r := newRig(t, "2.0", noRebalance)
	r.topic(nil, ids{1, 2, 3})
	r.cut(5, 3)
	r.kill(1) // broker 3 is not told
	r.cut(5, kafka.Quorum)
	r.until(func() bool { return !r.registered(5) })
	r.wait(time.Second)
	r.heal()
	r.until(func() bool { return len(seen[*event.ControllerRefused](r)) > 0 })
	require.Equal(t, kafka.ErrStaleControllerEpoch, last[*event.ControllerRefused](r).Err)
	require.EqualValues(t, 2, r.brokers[3].State(t0).Leader)
}
