package group_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

func TestACommitIsARecordThatSurvivesAFailover(t *testing.T) {
	for _, version := range []string{"0.8.2", "0.10.2", "2.8", "3.9", "4.4"} {
		r := newRig(t, version)
		require.Equal(t, int64(-1), r.committed())
		require.Equal(t, kafka.NoError, r.commit(nobody, 4))
		require.Equal(t, kafka.NoError, r.commit(nobody, 8))
		answered := last[*event.CommitAnswered](r)
		assert.Equal(t, last[*event.CommitAppended](r).Commit, answered.Commit)
		assert.Equal(t, event.GroupOffset{Partition: tp(0), Offset: 8, Record: last[*event.Acked](r).First, LogOffset: 1}, answered.Offsets[0])

		r.failOver()
		assert.Equal(t, int64(8), r.committed(), version)
		assert.Equal(t, []event.LoadedGroup{{Group: "g", Offsets: answered.Offsets}}, last[*event.CoordinatorLoaded](r).Groups)
		assert.Equal(t, answered.Offsets, last[*event.OffsetsFetched](r).Offsets)
		elsewhere := commitOf(nobody, tp(0), 9)
		r.wait(time.Minute)
		r.await(r.sendTo(r.followers()[0], elsewhere))
		assert.Equal(t, kafka.ErrNotCoordinator, elsewhere.Err)
	}
}

func TestACommitBelowMinISRFailsAndOnlyTheNewCoordinatorKeepsIt(t *testing.T) {
	for version, later := range map[string]int64{"2.8": 4, "3.9": 4, "4.4": 8} {
		r := newRig(t, version, "min.insync.replicas", "2")
		require.Equal(t, kafka.NoError, r.commit(nobody, 4))
		followers := r.followers()
		for _, id := range followers {
			require.NoError(t, r.Stop(t.Context(), id))
		}
		r.wait(time.Minute)
		assert.Equal(t, kafka.ErrCoordinatorNotAvailable, r.commit(nobody, 8), version)
		assert.Equal(t, int64(4), r.committed(), version)
		if later == 8 { // a consumer must not start from an offset that is about to be replaced
			assert.Equal(t, kafka.ErrNotCoordinator, ask(r, &protocol.OffsetFetch{Member: nobody, All: true}).Err)
		}
		require.NoError(t, r.Start(followers[0]))
		r.wait(time.Minute)
		assert.Equal(t, later, r.committed(), version)
	}
}

func TestErrorsOfTheWriteAreMappedAsEachCoordinatorDoes(t *testing.T) {
	for version, want := range map[string][2]kafka.Error{
		"2.8": {kafka.ErrInvalidCommitOffsetSize, kafka.ErrRequestTimedOut},
		"4.4": {kafka.ErrUnknownServerError, kafka.ErrCoordinatorNotAvailable},
	} {
		r := newRig(t, version, "message.max.bytes", "1000")
		large := commitOf(nobody, tp(0), 1)
		large.Offsets[0].Metadata = strings.Repeat("x", 2000)
		assert.Equal(t, want[0], ask(r, large).Err, version)
		require.NoError(t, r.Pause(r.followers()[0]))
		began := r.Now()
		assert.Equal(t, want[1], r.commit(nobody, 2), version)
		assert.Equal(t, kafka.ErrRequestTimedOut, last[*event.CommitAnswered](r).Cause)
		assert.InDelta(t, 5, (last[*event.CommitAnswered](r).Time - began).Seconds(), 0.01)
	}
}

func TestACommitIsCheckedPartitionByPartition(t *testing.T) {
	r := newRig(t, "4.4", "offset.metadata.max.bytes", "3")
	answer := ask(r, &protocol.OffsetCommit{Member: nobody, Offsets: []protocol.Offset{
		{Partition: tp(0), Offset: 1, LeaderEpoch: 7, Metadata: "abc"}, {Partition: tp(1), Metadata: "abcd"}, {Partition: tp(9)},
	}})
	for i, want := range []kafka.Error{kafka.NoError, kafka.ErrOffsetMetadataTooLarge, kafka.ErrUnknownTopicOrPartition} {
		assert.Equal(t, want, answer.Offsets[i].Err)
	}
	r.failOver()
	assert.Equal(t, answer.Offsets[:1], ask(r, &protocol.OffsetFetch{Member: nobody, All: true}).Offsets)

	stranger := commitOf(protocol.Member{Group: "other", MemberID: "m", Generation: 3}, tp(0), 1)
	assert.Equal(t, kafka.ErrGroupIDNotFound, ask(r, stranger).Err)
	stranger.BeforeEpochs = true
	assert.Equal(t, kafka.ErrIllegalGeneration, ask(r, stranger).Err)
}

func TestWhatTheLogLosesTheGroupLoses(t *testing.T) {
	r := newRig(t, "4.4", "offsets.topic.replication.factor", "1")
	require.Equal(t, kafka.NoError, r.commit(nobody, 4))
	only := r.state().Coordinator
	require.NoError(t, r.Flush(only))
	require.Equal(t, kafka.NoError, r.commit(nobody, 8))
	require.NoError(t, r.PowerOff(only))
	assert.False(t, r.state().Loaded)
	require.NoError(t, r.Start(only))
	r.until(func() bool { return r.state().Loaded })
	assert.Equal(t, map[kafka.TopicPartition]int64{tp(0): 4}, r.state().Committed)
}

func TestACoordinatorRefusesWhileItLoads(t *testing.T) {
	r := newRig(t, "4.4")
	require.Equal(t, kafka.NoError, r.commit(nobody, 4))
	old := r.state().Coordinator
	for _, id := range r.followers() {
		require.NoError(t, r.LimitDisk(id, 10))
	}
	require.NoError(t, r.Stop(t.Context(), old))
	r.wait(time.Second)
	assert.Equal(t, kafka.ErrCoordinatorLoadInProgress, r.commit(nobody, 5))
	assert.Equal(t, kafka.ErrCoordinatorLoadInProgress, ask(r, &protocol.ListGroups{}).Err)
	assert.Equal(t, kafka.NoError, ask(r, &protocol.Heartbeat{Member: nobody}).Err)
	assert.Equal(t, kafka.ErrRebalanceInProgress, ask(r, &protocol.SyncGroup{Member: nobody}).Err)
	r.wait(time.Minute)
	assert.Equal(t, int64(4), r.committed())
}

func TestAnOldCoordinatorStopsLoadingAtAStaleHW(t *testing.T) {
	for version, want := range map[string]int64{"0.8.2": -1, "0.10.2": -1, "0.11.0": 4} {
		r := newRig(t, version)
		require.Equal(t, kafka.NoError, r.commit(nobody, 4))
		// The followers have the commit, and would hear of the new HW only with their next answers.
		require.NoError(t, r.Crash(r.state().Coordinator))
		r.until(func() bool { return r.state().Loaded })
		assert.Equal(t, want, r.committed(), version)
		assert.Equal(t, want < 0, strings.Contains(fmt.Sprint(r.Report().Incidents), "stops reading at its HW"), version)
	}
}

func TestKafka5600LoadsStaleOffsetsFromALogOfSeveralReads(t *testing.T) {
	for version, want := range map[string]int64{"0.10.2": 3, "0.11.0.0": 1, "0.11.0.1": 3} {
		r := newRig(t, version, "offsets.load.buffer.size", "100")
		for offset := range int64(3) {
			require.Equal(t, kafka.NoError, r.commit(nobody, offset+1))
		}
		r.failOver()
		assert.Equal(t, want, r.committed(), version)
	}
}

func TestTheOffsetsTopicFitsASmallClusterUnlessItsFactorIsGiven(t *testing.T) {
	for _, version := range []string{"2.8", "4.4"} {
		r := bareRig(t, version, 1, "min.insync.replicas", "2", "offsets.topic.num.partitions", "")
		r.find()
		requested := last[*event.InternalTopicRequested](r)
		assert.Equal(t, "broker 1 asks for topic __consumer_offsets, with partitions=50 and replication.factor=1: "+
			"its replication factor is lowered from 3 to fit the cluster, and min.insync.replicas from 2", requested.String())
		assert.Equal(t, kafka.NoError, r.commit(nobody, 1))
	}
	for version, want := range map[string]kafka.Error{"0.10.2": kafka.NoError, "0.11.0": kafka.ErrCoordinatorNotAvailable} {
		r := bareRig(t, version, 2, "offsets.topic.replication.factor", "3")
		request := &protocol.FindCoordinator{Group: "g"}
		for range 2 {
			r.await(r.sendTo(1, request))
			r.wait(time.Second)
		}
		assert.Equal(t, want, request.Err, version)
	}
}

func TestTheOffsetsTopicLeavesThePlacementOfOthersAlone(t *testing.T) {
	for _, version := range []string{"2.8", "4.4"} {
		var placed [2][][]kafka.BrokerID
		for i := range placed {
			r := bareRig(t, version, 5)
			if i == 1 {
				r.find()
			}
			r.createTopic("later", 6)
			for n := range int32(6) {
				placed[i] = append(placed[i], r.engine.Image().Partition(kafka.TopicPartition{Topic: "later", Partition: n}).Replicas)
			}
		}
		assert.Equal(t, placed[0], placed[1], version)
	}
}

func TestABrokerCountsThePartitionsOnlyAsItStarts(t *testing.T) {
	for _, version := range []string{"0.10.2", "2.8", "4.4"} {
		r := bareRig(t, version, 1, "offsets.topic.num.partitions", "50")
		_, err := r.CreateTopic(t.Context(), kafka.OffsetsTopic, isrsim.Topic{Partitions: 2})
		require.NoError(t, err)
		assert.Contains(t, r.Warnings()[0], "set offsets.topic.num.partitions=2")
		request := &protocol.FindCoordinator{Group: "g"}
		r.await(r.sendTo(1, request))
		assert.Equal(t, kafka.ErrCoordinatorNotAvailable, request.Err, "g belongs in partition 3 of 50")
		require.NoError(t, r.Stop(t.Context(), 1))
		require.NoError(t, r.Start(1))
		r.wait(time.Minute)
		r.find()
		assert.Equal(t, int32(1), r.state().Log.Partition, version)
	}
}

func TestTheNewCoordinatorShowsAGroupOnlyOnceItsFirstCommitCounts(t *testing.T) {
	for version, want := range map[string]kafka.GroupState{"3.9": kafka.GroupEmpty, "4.4": kafka.GroupDead} {
		r := newRig(t, version, "min.insync.replicas", "2")
		followers := r.followers()
		for _, id := range followers {
			require.NoError(t, r.Crash(id))
		}
		r.send(commitOf(nobody, tp(0), 4))
		r.wait(time.Second)
		assert.Equal(t, want, r.state().State, version)
		require.NoError(t, r.Start(followers[0]))
		r.wait(time.Minute)
		assert.Equal(t, kafka.GroupEmpty, r.state().State, version)
	}
}

func TestTheNewCoordinatorShowsWhatItHasLoadedOnlyAsItsHWPassesIt(t *testing.T) {
	r := newRig(t, "4.4", "min.insync.replicas", "3")
	require.Equal(t, kafka.NoError, r.commit(nobody, 4))
	require.Equal(t, kafka.NoError, ask(r, commitOf(protocol.Member{Group: "doomed", Generation: protocol.NoGeneration}, tp(0), 1)).Err)
	away := r.followers()[0]
	require.NoError(t, r.Stop(t.Context(), away))
	r.wait(time.Minute)
	assert.Equal(t, kafka.ErrCoordinatorNotAvailable, r.commit(nobody, 8))
	ask(r, commitOf(protocol.Member{Group: "new", Generation: protocol.NoGeneration}, tp(0), 1))
	ask(r, &protocol.DeleteGroup{Group: "doomed"})
	listed := func() (names []string) {
		for _, g := range ask(r, &protocol.ListGroups{}).Groups {
			names = append(names, g.Name)
		}
		return names
	}

	r.failOver()
	r.wait(time.Minute)
	assert.Equal(t, int64(4), r.committed())
	assert.Equal(t, []string{"doomed", "g"}, listed())
	assert.Equal(t, kafka.GroupDead, r.Group("new").State().State)
	assert.Equal(t, map[kafka.TopicPartition]int64{tp(0): 1}, r.Group("doomed").State().Committed)

	require.NoError(t, r.Start(away))
	r.wait(time.Minute)
	assert.Equal(t, int64(8), r.committed())
	assert.Equal(t, []string{"g", "new"}, listed())
}

func TestATrailingHWHidesAnAcknowledgedCommitFromAToolButNotFromTheUser(t *testing.T) {
	r := newRig(t, "4.4", "min.insync.replicas", "3")
	require.Equal(t, kafka.NoError, r.commit(nobody, 4))
	require.NoError(t, r.Crash(r.state().Coordinator))
	r.wait(time.Minute)
	assert.Equal(t, int64(-1), r.committed())
	assert.Equal(t, map[kafka.TopicPartition]int64{tp(0): 4}, r.state().Committed)
	assert.Len(t, r.Groups(), 1)
}
