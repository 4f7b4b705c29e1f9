package zk_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/kafka"
)

func TestAQuickRestartWaitsForTheOldSession(t *testing.T) {
	each(t, versions, noRebalance, func(r *rig) {
		r.topic(nil, ids{1, 2})
		old := r.brokers[1].Agent().BrokerEpoch()
		r.crash(1)
		r.start(1)
		r.wait(r.session() / 2)
		require.Len(r, seen[*event.RegistrationBlocked](r), 1)
		require.False(r, r.brokers[1].Listening())
		r.wait(r.session() + 5*time.Second)
		require.Greater(r, r.brokers[1].Agent().BrokerEpoch(), old)
		r.expect(t0, 2, 1, 1, 2)
	})
}

func TestAnExpiredLeaderKeepsLeadingUntilItIsTold(t *testing.T) {
	each(t, versions, noRebalance, func(r *rig) {
		r.topic(nil, ids{1, 2, 3})
		r.cut(1, kafka.Quorum)
		r.until(func() bool { return r.state(t0).Leader == 2 })
		r.wait(time.Second)
		require.NoError(r, r.produce())
		r.heal()
		r.until(func() bool { return len(r.state(t0).ISR) == 3 })
		require.ErrorIs(r, r.produce(), kafka.ErrNotLeaderOrFollower)
	})
}

func TestALeaderThatMissedAnEpochCannotChangeTheISR(t *testing.T) {
	r := newRig(t, "2.0", noRebalance)
	r.topic(nil, ids{1, 2, 3})
	r.cut(1, 5)
	r.kill(3) // raises the epoch, and broker 1 is not told
	r.cut(1, 2)
	r.wait(2 * time.Minute)
	r.expect(t0, 1, 1, 1, 2)
	require.Equal(t, kafka.ErrInvalidUpdateVersion, last[*event.ISRRejected](r).Err)
}

func TestLeadersShrinkAndExpandWithoutANewEpoch(t *testing.T) {
	each(t, versions, noRebalance, func(r *rig) {
		r.topic(nil, ids{1, 2, 3})
		r.cut(3, 1)
		require.NoError(r, r.produce())
		r.until(func() bool { return len(r.state(t0).ISR) == 2 })
		r.expect(t0, 1, 0, 1, 2)
		require.EqualValues(r, 1, r.state(t0).PartitionEpoch)

		told := func() bool { return len(r.brokers[4].Image().Partition(t0).ISR) == 2 }
		r.wait(time.Second)
		require.Equal(r, r.has(rule.AlterISR), told())
		r.wait(8 * time.Second)
		require.Equal(r, r.has(rule.ISRChangeNotifications), told(), "in 0.8.2 clients never hear of it")

		r.heal()
		r.until(func() bool { return len(r.state(t0).ISR) == 3 })
		r.expect(t0, 1, 0, 1, 2, 3)
	})
}

func TestAlterISROutlastsTheController(t *testing.T) {
	r := newRig(t, "2.8", noRebalance)
	r.topic(nil, ids{1, 2, 3})
	r.cut(3, 1)
	r.cut(5, 1)
	require.NoError(t, r.produce())
	r.wait(time.Minute)
	require.Len(t, seen[*event.ISRProposed](r), 1)
	r.expect(t0, 1, 0, 1, 2, 3)
	r.failover(4)
	r.until(func() bool { return len(r.state(t0).ISR) == 2 })
}

func TestAnUnregisteredFollowerCannotJoinFrom33(t *testing.T) {
	for version, isr := range map[string]ids{"3.2": {1, 2}, "3.3": {1}} {
		r := newRig(t, version, noRebalance)
		r.topic(nil, ids{1, 2})
		r.cut(2, 1)
		require.NoError(t, r.produce())
		r.until(func() bool { return len(r.state(t0).ISR) == 1 })
		r.heal()
		r.cut(2, 1, kafka.Quorum)
		r.until(func() bool { return !r.registered(2) })
		r.heal()
		r.cut(2, kafka.Quorum)
		r.wait(time.Minute)
		r.expect(t0, 1, 0, isr...)
	}
}

func TestABounceBetweenTwoReadingsIsSeenFrom22(t *testing.T) {
	for version, leader := range map[string]kafka.BrokerID{"2.1": 1, "2.2": 2} {
		r := newRig(t, version, setup{settings: kafka.Settings{"controlled.shutdown.enable": "false"}})
		r.topic(nil, ids{1, 2})
		r.do(func(w *driver.World) { w.Pause(5) })
		r.stop(1)
		r.start(1)
		r.wait(time.Second)
		r.do(func(w *driver.World) { w.Resume(5) })
		r.wait(time.Second)
		require.Equal(t, leader, r.state(t0).Leader, version)
		require.Equal(t, leader == 2, r.brokers[1].State(t0) != nil, "an unnoticed broker is never given its roles")
	}
}

// expireTwice lets broker 2 open a second session, and cuts it off again before it is answered anything more.
func (r *rig) expireTwice() {
	r.cut(2, kafka.Quorum)
	r.until(func() bool { return !r.registered(2) })
	r.heal()
	r.until(func() bool { return last[*event.SessionChanged](r).State == event.SessionLost })
	r.wait(1300 * time.Microsecond) // a round trip, and less than half of another
	r.cut(2, kafka.Quorum)
	r.wait(2 * r.session())
	r.heal()
	r.wait(time.Minute)
}

func TestTheFeatureListener(t *testing.T) {
	outcomes := map[string]string{
		"2.6": "lives", "2.7.0": "hangs", "2.8.1": "hangs", "2.8.2": "exits", "3.0.0": "hangs", "3.0.1": "exits", "3.4.0": "exits", "3.4.1": "lives",
	}
	for version, outcome := range outcomes {
		r := newRig(t, version, noRebalance)
		r.expireTwice()
		require.Equal(t, outcome == "exits", r.down(2), version)
		require.Equal(t, outcome != "exits", r.registered(2), version)
		require.Equal(t, outcome == "lives", r.brokers[2].Listening(), version)
	}
}

func TestAnOutageAloneNeverEndsABroker(t *testing.T) {
	r := newRig(t, "2.8", noRebalance)
	for range 3 {
		r.cut(2, kafka.Quorum)
		r.wait(5 * time.Minute)
		r.heal()
		r.wait(time.Minute)
		require.True(t, r.registered(2))
	}
	require.Empty(t, seen[*event.FeatureListenerFailed](r))
}

func TestHeavyPacketLossEndsABrokerBefore341(t *testing.T) {
	for seed := range uint64(5) {
		for version, dies := range map[string]bool{"2.8": true, "3.9": false} {
			r := newRig(t, version, setup{seed: seed})
			r.do(func(w *driver.World) { w.Link(2, nil, network.Fault{Loss: 0.8}) })
			r.wait(6 * time.Hour)
			r.heal()
			r.wait(5 * time.Minute)
			require.Equal(t, dies, r.down(2), "%s, seed %d", version, seed)
			require.Equal(t, !dies, r.registered(2))
		}
	}
}

func TestALeaderTriesTheOldControllerFirst(t *testing.T) {
	r := newRig(t, "2.8", noRebalance)
	r.topic(nil, ids{1, 2})
	r.cut(2, 1)
	r.cut(5, 1)
	r.failover(4)
	require.NoError(t, r.produce())
	r.until(func() bool { return len(seen[*event.ISRProposed](r)) == 1 })
	r.wait(25 * time.Second)
	r.expect(t0, 1, 0, 1, 2)
	r.wait(10 * time.Second)
	r.expect(t0, 1, 0, 1)
}

func TestNoLatePingSavesTheSessionOfABrokerThatWasPaused(t *testing.T) {
	pausedFor := func(d time.Duration) *rig {
		r := newRig(t, "2.8", noRebalance)
		r.wait(time.Minute)
		r.do(func(w *driver.World) { w.Pause(2) })
		r.wait(d)
		return r
	}
	r := pausedFor(0)
	var expiry time.Duration
	for ; r.registered(2); expiry += 500 * time.Millisecond {
		r.wait(500 * time.Millisecond)
	}
	r = pausedFor(expiry - 750*time.Millisecond) // it takes a second to reconnect
	r.do(func(w *driver.World) { w.Resume(2) })
	r.wait(5 * time.Second)
	require.Equal(t, event.SessionLost, last[*event.SessionChanged](r).State)
}
