package broker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// leaderDown returns a cluster of 0.8.2 whose followers are retrying a leader of two partitions.
func leaderDown(t *testing.T, plain bool) *rig {
	r := newRig(t, "0.8.2", nil, 0, plain)
	t.Cleanup(r.d.Close)
	r.elect(t0, 1, ids, ids...)
	r.elect(t1, 1, ids, ids...)
	r.wait(time.Second)
	r.do(func(w *driver.World) { w.Kill(1) })
	r.wait(10 * time.Millisecond)
	require.Equal(t, plain, r.brokers[2].fetchers[0].repeat.partitions == nil)
	return r
}

func TestRepeatedFetchesChangeNoOutcome(t *testing.T) {
	var histories [][]string
	for _, plain := range []bool{true, false} {
		r := leaderDown(t, plain)
		r.elect(t1, 3, ids, 2, 3)
		r.wait(10 * time.Millisecond)
		r.start(1)
		r.elect(t0, 1, ids, 1)
		r.produce(1, ack.Leader, 100, t0)
		r.wait(time.Second)
		require.EqualValues(t, 1, r.brokers[2].Replica(t0).Log().End())
		histories = append(histories, r.history())
	}
	require.Equal(t, histories[0], histories[1])
}

func TestAPartitionRemovedBetweenRetriesIsNotRepeated(t *testing.T) {
	r := leaderDown(t, false)
	r.do(func(w *driver.World) {
		f := r.brokers[2].fetchers[0]
		f.disconnected(kafka.ErrNetworkException)
		r.brokers[2].StopFetching(t0)
		request := f.buildFetch(w.Now()).(*followerFetch)
		require.Len(t, request.changed, 1)
		require.Equal(t, t1, request.changed[0].name)
	})
}
