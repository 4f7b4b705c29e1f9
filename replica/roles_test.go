package replica_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

func TestANewLeaderGivesItsFollowersAFreshLagTime(t *testing.T) {
	for version, drops := range map[string]bool{"0.8.2": false, "0.9": true, "0.10.1": true, "0.10.2": false} {
		x := newTrio(t, version, nil)
		x.now = time.Minute
		x.sync(2, 3)
		x.elect(2, ids{1, 2, 3}, 1, 2, 3)
		x.p[2].ShrinkISR(x.now)
		assert.Equal(t, drops, x.p[2].Proposal() != nil, version)
	}
}

func TestANewLeadersHWAboveItsLogStartsAgain(t *testing.T) {
	x := newTrio(t, "2.0", nil)
	x.write(1, "a")
	x.sync(2, 3)
	x.write(1, "bc")
	x.sync(2, 3)
	x.p[2].Log().TruncateTo(1)
	require.EqualValues(t, 3, x.p[2].Log().HighWatermark())
	x.elect(2, ids{2, 3}, 2)
	assert.Zero(t, x.p[2].Log().HighWatermark())
}

func TestAFollowersHWBelowItsLogStart(t *testing.T) {
	for version, want := range map[string]int64{"2.3": 2, "2.4": 5} {
		f := newTrio(t, version, nil).p[2]
		f.Log().Reset(5)
		require.Equal(t, kafka.NoError, f.ApplyFetch(0, f.NextFetch(1), replica.FetchResponse{HW: 2}))
		assert.Equal(t, want, f.Log().HighWatermark(), version)
	}
}

func TestAFetchFromABrokerThatIsNoReplica(t *testing.T) {
	for version, want := range map[string]kafka.Error{"2.8": kafka.NoError, "3.3": kafka.ErrUnknownLeaderEpoch} {
		x := newTrio(t, version, nil)
		x.write(1, "a")
		request := x.p[2].NextFetch(1 << 20)
		request.From = 4
		response := x.p[1].ServeFetch(0, request)
		assert.Equal(t, want, response.Err, version)
		assert.Empty(t, response.Entries, version)
		assert.Equal(t, want == kafka.NoError, len(x.p[1].Read(request).Entries) == 1, version)
	}
}

func TestAFailedFetchTellsNothingAndEarnsNothing(t *testing.T) {
	x := newTrio(t, "2.0", nil)
	x.write(1, "a")
	request := x.p[2].NextFetch(1 << 20)
	request.Offset = 9
	assert.Equal(t, replica.FetchResponse{Err: kafka.ErrOffsetOutOfRange, HW: -1, LogStart: -1}, x.p[1].ServeFetch(time.Second, request))
	x.write(1, "b")
	request.Offset = 1
	x.p[1].ServeFetch(2*time.Second, request)
	progress, _ := x.p[1].Tracker().Follower(2)
	assert.Zero(t, progress.LastCaughtUp)
}

func TestAnIdleFollowerKnowsItsLag(t *testing.T) {
	for version, want := range map[string]int64{"2.4": 0, "2.5": -1, "3.5.0": -1, "3.5.1": 0} {
		x := newTrio(t, version, nil)
		x.sync(2)
		assert.Equal(t, want, x.p[2].Lag(), version)
	}
}

func TestAnOutsiderIsNotCaughtUpByANewEpoch(t *testing.T) {
	for on, want := range map[string]bool{"true": false, "false": true} {
		x := newTrio(t, "4.4", kafka.Settings{"rule.outsiders-start-unheard": on})
		x.now = time.Minute
		x.elect(1, ids{1, 2}, 1, 2, 3)
		x.write(1, "a")
		x.step(3)
		progress, _ := x.p[1].Tracker().Follower(3)
		assert.Equal(t, want, progress.LastCaughtUp == time.Minute, on)
	}
}

func TestARegrownISRIsInTheOrderOfItsRelease(t *testing.T) {
	for version, want := range map[string]ids{"4.1": {2, 3, 1}, "4.2": {1, 2, 3}} {
		x := newTrio(t, version, nil)
		x.elect(2, ids{2, 3}, 1, 2, 3)
		x.sync(1)
		require.NotNil(t, x.p[2].Proposal(), version)
		assert.Equal(t, want, x.p[2].Proposal().ISR, version)
	}
}
