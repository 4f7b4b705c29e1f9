package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

func TestFaultComesBeforeItsEffects(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.produce(isrsim.Produce{})
	events := collect[event.Event](r)
	for _, step := range []struct {
		inject func() error
		text   string
	}{
		{func() error { return r.Flush(1) }, "the page cache of broker 1 is written to its disk"},
		{func() error { return r.LimitDisk(1, 200<<10) }, "the disk of broker 1 slows to 200 KiB a second"},
		{func() error { return r.LimitDisk(1, 0) }, "the disk of broker 1 is back to full speed"},
		{func() error { return r.Pause(1) }, "broker 1 freezes"},
		{func() error { return r.Resume(1) }, "broker 1 resumes"},
		{func() error { return r.Cut(1) }, "broker 1 is cut from 2,3,quorum"},
		{
			func() error {
				return r.Link(1, isrsim.Link{To: []kafka.BrokerID{2}, Loss: 0.8, Delay: time.Second, OneWay: true})
			},
			"the links of broker 1 to 2 lose 80% of packets and take 1s longer, outbound only",
		},
		{r.Heal, "the network heals"},
		{func() error { return r.Stop(t.Context(), 1) }, "broker 1 is told to stop"},
		{func() error { return r.Start(1) }, "broker 1 starts"},
		{func() error { return r.Crash(1) }, "broker 1 crashes"},
		{func() error { return r.PowerOff(2) }, "broker 2 loses power"},
		{func() error { return r.FailDisk(3) }, "the disk of broker 3 fails"},
		{func() error { return r.WipeDisk(1) }, "broker 1 gets a blank disk"},
	} {
		*events = nil
		r.must(step.inject())
		require.IsType(t, &event.Fault{}, (*events)[0])
		assert.Equal(t, step.text, (*events)[0].String())
	}
}

func TestOnlyPowerLossTakesThePageCache(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.produce(isrsim.Produce{Records: isrsim.Values("a")})
	r.must(r.Flush(1))
	r.produce(isrsim.Produce{Records: isrsim.Values("b")})
	r.must(r.Crash(1))
	assert.Equal(t, []string{"a", "b"}, r.values(1))
	assert.EqualValues(t, 1, r.replica(1).Flushed)
	r.must(r.PowerOff(1))
	assert.Equal(t, []string{"a"}, r.values(1))
}

func TestFailedDiskKeepsItsBrokerDownUntilWiped(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		r.produce(isrsim.Produce{Records: isrsim.Values("a")})
		r.must(r.Pause(2), r.FailDisk(2), r.Start(2))
		assert.Equal(t, isrsim.Down, r.Brokers()[1].Status)
		assert.Empty(t, r.values(2))
		r.wait(time.Minute)
		r.must(r.WipeDisk(2), r.Start(2))
		r.wait(time.Minute)
		assert.Equal(t, []string{"a"}, r.values(2))
	})
}

func TestSlowDiskDelaysAcksUntilLifted(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.LimitDisk(2, 1000))
	pending, err := r.p.ProduceAsync(isrsim.Produce{Size: 20_000})
	r.must(err)
	r.wait(5 * time.Second)
	assert.False(t, pending.Done())
	r.must(r.LimitDisk(2, 0))
	r.wait(10 * time.Millisecond)
	assert.True(t, pending.Done())
}

func TestStopHandsLeadershipOverFirst(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		r.must(r.Stop(t.Context(), 1))
		b, err := r.Broker(1)
		r.must(err)
		assert.Equal(t, isrsim.Down, b.Status)
		assert.Zero(t, b.Fetchers)
		assert.EqualValues(t, 2, r.produce(isrsim.Produce{}).Broker)
	})
}

func TestFailoverRaisesTheControllerEpoch(t *testing.T) {
	for version, to := range map[string]kafka.BrokerID{"0.8.2": 2, "2.8": 2, "4.4": kafka.NoBroker} {
		r := newRig(t, isrsim.Config{Kafka: version})
		_, before := r.Controller()
		r.must(r.Failover(t.Context(), to))
		controller, epoch := r.Controller()
		assert.Greater(t, epoch, before, version)
		if to != kafka.NoBroker {
			assert.Equal(t, to, controller)
		}
	}
}
