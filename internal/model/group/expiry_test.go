package group_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// forgetfulRig keeps offsets for a minute, and has a member that has committed offset 4.
func forgetfulRig(t *testing.T, version string) (*rig, *protocol.JoinGroup) {
	t.Helper()
	r, a := newRig(t, version, "offsets.retention.minutes", "1", "offsets.retention.check.interval.ms", "1000"), joinOf("a")
	a.SessionTimeout = 5 * time.Minute
	r.stabilize(a)
	require.Equal(t, kafka.NoError, r.commit(a.Member, 4))
	return r, a
}

func TestTheDefaultRetentionIsADayAndThenAWeek(t *testing.T) {
	for version, retention := range map[string]time.Duration{"1.1": 24 * time.Hour, "2.0": 7 * 24 * time.Hour, "4.4": 7 * 24 * time.Hour} {
		r := newRig(t, version)
		require.Equal(t, kafka.NoError, r.commit(nobody, 4))
		events := r.Report().Events
		r.wait(retention - time.Minute)
		assert.Equal(t, int64(4), r.committed(), version)
		assert.Less(t, r.Report().Events-events, int64(1000), "an offset keeps no timer running")
		r.wait(11 * time.Minute)
		assert.Equal(t, kafka.GroupDead, r.state().State, version)
		assert.InDelta(t, 0, (last[*event.OffsetsRemoved](r).Time % (10 * time.Minute)).Seconds(), 1, "it goes at one of the checks")
		r.failOver()
		assert.Empty(t, last[*event.CoordinatorLoaded](r).Groups, "the log has a tombstone")
	}
}

func TestKafka4682KeepsTheOffsetsOfAGroupWithMembers(t *testing.T) {
	old, _ := forgetfulRig(t, "2.0")
	old.wait(2 * time.Minute)
	assert.Equal(t, int64(-1), old.committed())
	assert.Equal(t, 1, last[*event.OffsetsRemoved](old).Members)

	r, a := forgetfulRig(t, "2.1")
	r.wait(2 * time.Minute)
	r.leave(a)
	r.wait(40 * time.Second)
	r.failOver()
	assert.Equal(t, int64(4), r.committed())
	r.wait(25 * time.Second)
	assert.Equal(t, int64(-1), r.committed(), "the log says since when the group has been empty")
	assert.Equal(t, event.GroupEmptyTooLong, last[*event.OffsetsRemoved](r).Cause)
}

func TestOffsetsOfATopicThatIsNoLongerReadExpire(t *testing.T) {
	for version, want := range map[string]int{"2.3": 2, "2.4": 1} {
		r, a := forgetfulRig(t, version)
		r.createTopic("old", 1)
		require.Equal(t, kafka.NoError, ask(r, commitOf(a.Member, kafka.TopicPartition{Topic: "old"}, 1)).Err)
		r.wait(2 * time.Minute)
		assert.Len(t, r.state().Committed, want, version)
		assert.Equal(t, int64(4), r.committed())
	}
}

func TestKafka10401ExpiresAnEmptyGroupsOffsetsEarlyAfterAFailover(t *testing.T) {
	for version, want := range map[string]int64{"2.2": 4, "2.3": -1, "2.6.0": -1, "2.6.1": 4} {
		r, a := forgetfulRig(t, version)
		r.wait(2 * time.Minute)
		r.leave(a)
		r.wait(5 * time.Second)
		require.Equal(t, int64(4), r.committed(), version)
		r.failOver()
		r.wait(5 * time.Second)
		assert.Equal(t, want, r.committed(), version)
	}
}

func TestKafka13636LosesOldOffsetsAsAnEmptyGroupComesBack(t *testing.T) {
	for version, want := range map[string]int64{"2.3": 4, "2.8.1": -1, "2.8.2": 4, "3.0.0": -1, "3.0.1": 4, "3.1.0": -1, "3.1.1": 4} {
		r := newRig(t, version, "offsets.retention.minutes", "1", "offsets.retention.check.interval.ms", "1000", "group.initial.rebalance.delay.ms", "3000")
		a := joinOf("a")
		a.SessionTimeout = 5 * time.Minute
		r.stabilize(a)
		require.Equal(t, kafka.NoError, r.commit(a.Member, 4))
		r.wait(2 * time.Minute)
		r.leave(a)
		r.stabilize(joinOf("b"))
		assert.Equal(t, want, r.committed(), version)
	}
}

func TestAnOperatorDeletesOffsetsAndGroups(t *testing.T) {
	for _, version := range []string{"2.8", "4.4"} {
		r, a := forgetfulRig(t, version)
		deleteOffset := func() kafka.Error {
			return ask(r, &protocol.OffsetDelete{Group: "g", Offsets: []protocol.Offset{{Partition: tp(0)}}}).Offsets[0].Err
		}
		require.Equal(t, kafka.NoError, ask(r, commitOf(a.Member, tp(1), 5)).Err)
		assert.Equal(t, kafka.ErrGroupSubscribedToTopic, deleteOffset())
		assert.Equal(t, kafka.ErrNonEmptyGroup, ask(r, &protocol.DeleteGroup{Group: "g"}).Err)
		r.leave(a)
		assert.Equal(t, kafka.NoError, deleteOffset())
		assert.Equal(t, map[kafka.TopicPartition]int64{tp(1): 5}, r.state().Committed)
		assert.Equal(t, kafka.NoError, ask(r, &protocol.DeleteGroup{Group: "g"}).Err)
		r.wait(time.Second)
		r.failOver()
		assert.Equal(t, kafka.ErrGroupIDNotFound, ask(r, &protocol.DeleteGroup{Group: "g"}).Err)
	}
}

func TestOffsetsGoWithTheirTopic(t *testing.T) {
	for version, want := range map[string]int64{"0.10.1": 4, "0.10.2": -1, "4.4": -1} {
		r := newRig(t, version, "delete.topic.enable", "true")
		require.Equal(t, kafka.NoError, r.commit(nobody, 4))
		require.NoError(t, r.Topic("t").Delete(t.Context()))
		r.createTopic("t", 1)
		assert.Equal(t, want, r.committed(), version)
	}
}

func TestTheNewCoordinatorShowsAnOffsetUntilItsTombstoneIsCommitted(t *testing.T) {
	for version, want := range map[string]int64{"2.8": -1, "4.4": 4} {
		r := newRig(t, version, "min.insync.replicas", "3", "offsets.retention.minutes", "1")
		require.Equal(t, kafka.NoError, r.commit(nobody, 4))
		follower := r.followers()[0]
		require.NoError(t, r.Stop(t.Context(), follower))
		r.wait(time.Hour)
		assert.Equal(t, want, r.committed(), version)
		require.NoError(t, r.Start(follower))
		r.wait(time.Minute)
		assert.Equal(t, int64(-1), r.committed(), version)
	}
}

func TestACompactedLogLoadsTheSame(t *testing.T) {
	r := newRig(t, "2.8", "offsets.topic.segment.bytes", "500")
	a, _ := r.pair(joinOf("a"), joinOf("b"))
	for offset := range int64(30) {
		require.Equal(t, kafka.NoError, ask(r, commitOf(a.Member, tp(int32(min(offset, 1))), offset)).Err)
	}
	r.until(func() bool {
		return len(eventsOf[*event.Compacted](r)) >= 3 && r.heartbeat(a) != kafka.ErrUnknownMemberID
	})
	before := r.state()
	r.failOver()
	assert.Equal(t, map[kafka.TopicPartition]int64{tp(0): 0, tp(1): 29}, r.state().Committed)
	assert.Len(t, r.state().Members, 2)
	assert.Equal(t, before.Generation, r.state().Generation)
}

func TestATopicCreatedOnFirstUseIsInNoCount(t *testing.T) {
	r := newRig(t, "4.4", "offsets.topic.replication.factor", "2", "unclean.leader.election.enable", "true")
	require.NoError(t, r.Topic("t").Delete(t.Context()))
	r.createTopic("t", 1)
	offsets, err := r.Partition(r.state().Log).State()
	require.NoError(t, err)
	require.NoError(t, r.Stop(t.Context(), offsets.Replicas[1]))
	require.Equal(t, kafka.NoError, r.commit(nobody, 4))
	require.NoError(t, r.Crash(offsets.Replicas[0]))
	require.NoError(t, r.Start(offsets.Replicas[1]))
	r.wait(10 * time.Minute)
	assert.Equal(t, int64(-1), r.committed())

	own, err := r.Partition(r.state().Log).Totals()
	require.NoError(t, err)
	assert.Equal(t, int64(1), own.Lost)
	assert.Zero(t, r.Report().Totals)
	assert.Empty(t, r.Report().Losses)
	assert.Len(t, r.Topics(), 1)
	assert.Equal(t, []float64{1, 0, 0}, []float64{r.Metrics().Value("GlobalPartitionCount"), r.Metrics().Value("MessagesInPerSec"), r.Metrics().Value("UnderReplicatedPartitions")})
}

// BenchmarkGroups has each group commit, be loaded by another coordinator, and expire.
func BenchmarkGroups(b *testing.B) {
	for _, groups := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(groups), func(b *testing.B) {
			for b.Loop() {
				r := newRig(b, "4.4")
				for n := range groups {
					r.send(commitOf(protocol.Member{Group: fmt.Sprint("g", n), Generation: protocol.NoGeneration}, tp(0), 1))
					r.wait(10 * time.Millisecond)
				}
				r.failOver()
				r.wait(8 * 24 * time.Hour)
				require.Len(b, eventsOf[*event.OffsetsRemoved](r), groups)
			}
		})
	}
}
