package kraft

import (
	"testing"
	"time"

	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

func TestSilenceFencesAfterTheSession(t *testing.T) {
	for version, late := range map[string]time.Duration{"3.9": 0, "4.4": 9 * time.Second / 8} {
		r := newRig(t, version, 3, nil)
		r.create(nil, 1, 2, 3)
		expires := r.store.sessions[1].expires
		r.lose(1)
		r.GreaterOrEqual(r.last.Time, expires)
		r.LessOrEqual(r.last.Time, expires+late)
		r.expect("leader=2 epoch=1 isr=2,3")
	}
}

func TestCutBrokerIsStaleAndReturnsInTheSameEpoch(t *testing.T) {
	r := newRig(t, "4.4", 3, nil)
	r.create(nil, 1, 2, 3)
	b, epoch := r.brokers[1], r.brokers[1].agent.BrokerEpoch()
	r.cut(1)
	r.untilFenced(1)
	r.lose(2)
	r.Equal(kafka.BrokerID(1), b.states[t0].Leader, "nobody has told it")

	r.heal()
	r.untilActive(1)
	r.Equal(epoch, b.agent.BrokerEpoch())
	r.Equal([]string{"t-0 leader 1", "t-0 leader 3"}, b.calls, "it never sees leader 2")
	r.expect("leader=3 epoch=2 isr=3")
}

func TestBrokersThatFallSilentTogetherLeaveALastISRMember(t *testing.T) {
	r := newRig(t, "3.9", 3, nil)
	r.create(nil, 1, 2, 3)
	r.do(func(w *driver.World) { w.Cut(kafka.Quorum) })
	r.wait(10 * time.Second)
	r.Equal(kafka.NoBroker, r.state().Leader)
	r.Len(r.state().ISR, 1)
}

func TestRestartWaitsForTheOldSession(t *testing.T) {
	for version, rolesMeanwhile := range map[string]bool{"3.4": false, "3.9": true, "4.4": true} {
		r := newRig(t, version, 2, nil)
		r.create(nil, 1, 2)
		epoch := r.brokers[1].agent.BrokerEpoch()
		r.start(1)
		r.wait(8 * time.Second)
		b := r.brokers[1]
		r.False(b.listening)
		r.EqualValues(kafka.NoEpoch, b.agent.BrokerEpoch())
		r.Equal(rolesMeanwhile, b.states[t0] != nil, version)

		r.Less(r.untilActive(1), 6*time.Second)
		r.Greater(b.agent.BrokerEpoch(), epoch)
		r.expect("leader=2 epoch=1 isr=2")
		r.Same(r.state(), b.states[t0])
	}
}

func TestRegistrationThatBeatsTheSessionCheckStillLeavesTheISR(t *testing.T) {
	r := newRig(t, "4.0", 2, nil)
	r.create(nil, 1, 2)
	r.crash(1)
	r.wait(r.store.sessions[1].expires - r.driver.Now())
	r.expect("leader=1 epoch=0 isr=1,2")
	r.revive(1)
	r.expect("leader=2 epoch=1 isr=2")
	r.Equal("broker 1 has restarted", r.last.Reason)
}

func TestRestartAfterACleanShutdown(t *testing.T) {
	for version, waits := range map[string]bool{"3.9": false, "4.4": true} {
		r := newRig(t, version, 2, nil)
		r.stop(1)
		r.Equal(waits, r.revive(1) > 8*time.Second, version)
	}
}

func TestControlledShutdownHandsOverFirst(t *testing.T) {
	r := newRig(t, "4.4", 3, nil)
	r.create(nil, 1, 2, 3)
	r.InDelta(2*time.Second+closingTime, r.stop(1), float64(200*time.Millisecond), "the others' heartbeats must show that they know")
	r.expect("leader=2 epoch=1 isr=2,3")
	r.False(r.brokers[1].fetching[t0])
	r.False(r.store.isActive(1))

	r.Less(r.stop(3), closingTime+20*time.Millisecond, "it leads nothing")
	r.expect("leader=2 epoch=1 isr=2")
}

func TestControlledShutdownWaitsForAStaleBroker(t *testing.T) {
	r := newRig(t, "4.4", 3, nil)
	r.create(nil, 1, 2)
	r.cut(3)
	r.Greater(r.stop(1), 8*time.Second)
	r.False(r.store.isActive(3))
}

func TestControlledShutdownGivesUp(t *testing.T) {
	r := newRig(t, "4.4", 2, nil)
	r.cut(1)
	r.Equal(5*time.Minute+closingTime, r.stop(1))
	r.Contains(r.brokers[1].exited, "five minutes")
}

func TestShutdownThatIsNotControlledTellsNobody(t *testing.T) {
	r := newRig(t, "4.4", 2, kafka.Settings{"controlled.shutdown.enable": "false"})
	r.create(nil, 1, 2)
	r.Equal(closingTime, r.stop(1))
	r.Greater(r.untilFenced(1), 8*time.Second)
}

func TestFailoverGivesADeadBrokerAFreshSession(t *testing.T) {
	r := newRig(t, "4.4", 3, nil)
	r.create(nil, 1, 2, 3)
	r.crash(1)
	r.wait(8 * time.Second)
	start := r.driver.Now()
	r.NoError(r.failover())
	r.InDelta(2500*time.Millisecond, r.driver.Now()-start, float64(520*time.Millisecond))
	id, epoch := r.store.Controller()
	r.Equal(kafka.Quorum, id)
	r.EqualValues(2, epoch)
	r.Greater(r.untilFenced(1), 8900*time.Millisecond)
	r.expect("leader=2 epoch=1 isr=2,3")
}

func TestRequestsOutlastAFailover(t *testing.T) {
	r := newRig(t, "4.4", 2, nil)
	r.create(nil, 1, 2)
	r.post(kafka.Clients, func() { r.admin.Failover(kafka.NoBroker, func(error) {}) })
	r.wait(time.Second)
	id, _ := r.store.Controller()
	r.Equal(kafka.NoBroker, id)
	r.setISR(1)
	r.Greater(r.last.Time, 2*time.Second)
}

func TestAdminErrors(t *testing.T) {
	r := newRig(t, "4.4", 1, nil)
	r.ErrorIs(r.call(func(done func(error)) { r.admin.Failover(1, done) }), kafka.ErrInvalidRequest)
	r.cut(kafka.Clients)
	r.ErrorIs(r.tryCreate(control.NewTopic{Name: "t"}), kafka.ErrRequestTimedOut)
	r.heal()
	r.wait(time.Second)
	r.Nil(r.state(), "the request died with its connection")
}
