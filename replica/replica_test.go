package replica_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/replica"
)

type ids = []kafka.BrokerID

// trio is replicas 1, 2 and 3 of one partition, with the test as their network and controller.
type trio struct {
	t     *testing.T
	p     [4]*replica.Partition
	state *kafka.PartitionState
	now   time.Duration
	cuts  []event.Truncated
}

func newTrio(t *testing.T, version string, settings kafka.Settings) *trio {
	profile, err := kafka.NewProfile(version, "", settings)
	require.NoError(t, err)
	config, err := profile.BrokerConfig(settings)
	require.NoError(t, err)
	x := &trio{t: t}
	for id := kafka.BrokerID(1); id <= 3; id++ {
		host := &replica.Host{Broker: id, Config: isr.Config{Profile: profile, MaxLag: 10 * time.Second, MaxMessages: config.ReplicaLagMaxMessages}}
		host.Emit = func(e event.Event) {
			if cut, ok := e.(*event.Truncated); ok {
				x.cuts = append(x.cuts, *cut)
			}
		}
		x.p[id] = replica.New(host, kafka.TopicPartition{Topic: "t"}, log.New(profile, &config.TopicDefaults), &config.TopicDefaults)
	}
	x.elect(1, ids{1, 2, 3}, 1, 2, 3)
	return x
}

func (x *trio) elect(leader kafka.BrokerID, isr ids, told ...kafka.BrokerID) {
	next := &kafka.PartitionState{Leader: leader, Replicas: ids{1, 2, 3}, ISR: isr}
	if x.state != nil {
		next.LeaderEpoch, next.PartitionEpoch = x.state.LeaderEpoch+1, x.state.PartitionEpoch+1
	}
	x.state = next
	for _, id := range told {
		if id == leader {
			x.p[id].MakeLeader(x.now, next)
		} else if x.p[id].MakeFollower(x.now, next) {
			x.p[id].StartFetching()
		}
	}
}

func (x *trio) write(id kafka.BrokerID, values string) {
	for _, v := range values {
		_, err := x.p[id].Append(x.now, log.NewBatch(kafka.RecordID(v), []log.Record{{Value: []byte{byte(v)}}}), ack.Leader)
		require.Equal(x.t, kafka.NoError, err)
	}
}

// try has a follower take its next step against the leader that it believes in.
func (x *trio) try(id kafka.BrokerID) kafka.Error {
	f := x.p[id]
	leader := x.p[f.State().Leader]
	switch f.Step() {
	case replica.AskEpochEnd:
		end, err := leader.EpochEnd(f.State().LeaderEpoch, f.Log().LatestEpoch())
		if err == kafka.NoError {
			f.ApplyEpochEnd(end)
		}
		return err
	case replica.AskRange:
		start, end, err := leader.Range(f.State().LeaderEpoch)
		require.NoError(x.t, f.ApplyRange(start, end))
		return err
	case replica.Fetch:
		request := f.NextFetch(1 << 20)
		return f.ApplyFetch(x.now, request, leader.ServeFetch(x.now, request))
	}
	return kafka.NoError
}

func (x *trio) step(id kafka.BrokerID) { require.Equal(x.t, kafka.NoError, x.try(id)) }

func (x *trio) sync(followers ...kafka.BrokerID) {
	for range 6 {
		for _, id := range followers {
			x.step(id)
		}
	}
}

func (x *trio) values(id kafka.BrokerID) string {
	var s strings.Builder
	l := x.p[id].Log()
	for _, e := range l.Read(l.Start(), l.End(), 1<<20, true).Entries {
		s.Write(e.Batch.Values()[0])
	}
	return s.String()
}

func (x *trio) confirm(id kafka.BrokerID) {
	proposal := x.p[id].Proposal()
	require.NotNil(x.t, proposal)
	next := *x.state
	next.ISR, next.PartitionEpoch = proposal.ISR, next.PartitionEpoch+1
	x.state = &next
	x.p[id].CompleteProposal(x.now, proposal, x.state, kafka.NoError)
}

func TestAFollowerCutsCommittedRecordsOnlyWithoutLeaderEpochs(t *testing.T) {
	for version, want := range map[string]string{"0.10.2": "", "0.11": "a", "2.0": "a", "4.4": "a"} {
		x := newTrio(t, version, nil)
		x.write(1, "a")
		for x.p[1].Log().HighWatermark() == 0 {
			x.step(2)
			x.step(3)
		}
		x.elect(2, ids{2, 3}, 2, 3)
		assert.Equal(t, want, x.values(3), version)
	}
}

func TestTruncationAfterAnEpochThatTheLeaderNeverSaw(t *testing.T) {
	for version, want := range map[string]string{"0.11": "axd", "2.0": "abd", "2.8": "abd", "4.4": "abd"} {
		x := newTrio(t, version, nil)
		x.write(1, "a")
		x.sync(2, 3)
		x.write(1, "b")
		x.elect(2, ids{1, 2, 3}, 2)
		x.write(2, "x")
		x.elect(1, ids{1, 2, 3}, 1, 2)
		x.write(1, "d")
		x.sync(2)
		assert.Equal(t, want, x.values(2), version)
	}
}

func TestAFollowerThatMissedAnEpochUnderTheSameLeader(t *testing.T) {
	for version, want := range map[string]string{"2.0.0": "abz", "2.0.1": "ayz"} {
		x := newTrio(t, version, nil)
		x.write(1, "a")
		x.sync(2, 3)
		x.write(1, "b")
		x.sync(3)
		x.elect(2, ids{1, 2}, 1, 2)
		x.write(2, "y")
		x.sync(1)
		x.elect(1, ids{1, 2}, 1, 2, 3)
		x.write(1, "z")
		x.sync(3)
		assert.Equal(t, want, x.values(3), version)
	}
}

func TestAZombieFollowerIsFenced(t *testing.T) {
	for version, want := range map[string]kafka.Error{"2.0": kafka.NoError, "2.1": kafka.ErrFencedLeaderEpoch} {
		x := newTrio(t, version, nil)
		x.sync(3)
		x.elect(1, ids{1, 2}, 1, 2)
		assert.Equal(t, want, x.try(3), version)
		assert.Equal(t, want != kafka.NoError, x.p[3].Step() == replica.Stopped, version)
	}
}

func TestJoiningAtAStaleHW(t *testing.T) {
	for version, joins := range map[string]bool{"2.0.0": true, "2.0.1": false} {
		x := newTrio(t, version, nil)
		x.elect(1, ids{1, 2}, 1, 2)
		x.write(1, "a")
		for x.p[1].Log().HighWatermark() == 0 {
			x.step(2)
		}
		x.elect(2, ids{1, 2}, 2, 3)
		x.step(3)
		x.step(3)
		assert.Equal(t, joins, x.p[2].Proposal() != nil, version)
	}
}

func TestAnAnswerFromAnEarlierEpoch(t *testing.T) {
	for version, want := range map[string]string{"3.8": "a", "4.4": ""} {
		x := newTrio(t, version, nil)
		x.write(1, "a")
		request := x.p[2].NextFetch(1 << 20)
		response := x.p[1].ServeFetch(0, request)
		x.elect(1, ids{1, 2, 3}, 1, 2)
		assert.Equal(t, kafka.NoError, x.p[2].ApplyFetch(0, request, response))
		assert.Equal(t, want, x.values(2), version)
	}
}

func TestAFollowerAheadOfItsLeader(t *testing.T) {
	for unclean, want := range map[string]error{"false": replica.ErrAheadOfLeader, "true": nil} {
		x := newTrio(t, "0.10.2", kafka.Settings{"unclean.leader.election.enable": unclean})
		x.elect(1, ids{1, 2}, 1, 2)
		x.write(1, "ab")
		x.sync(2)
		x.elect(3, ids{3}, 2, 3)
		x.step(2)
		require.Equal(t, replica.AskRange, x.p[2].Step())
		assert.Equal(t, want, x.p[2].ApplyRange(0, 0))
		assert.Equal(t, want == nil, x.values(2) == "")
	}
}

func TestAShrinkBelowMinISRWithAProduceWaiting(t *testing.T) {
	waiting := kafka.Error(-100)
	for version, want := range map[string]kafka.Error{
		"2.0": kafka.ErrNotEnoughReplicasAfterAppend, "2.8": waiting, "3.6": kafka.ErrNotEnoughReplicasAfterAppend, "3.7": waiting,
	} {
		x := newTrio(t, version, kafka.Settings{"min.insync.replicas": "2"})
		x.write(1, "a")
		got := waiting
		x.p[1].Await(&ack.Delayed{Required: 1, Deadline: time.Hour, Done: func(err kafka.Error) { got = err }})
		x.now = time.Minute
		x.p[1].ShrinkISR(x.now)
		require.Zero(t, x.p[1].Log().HighWatermark(), "the leavers count until the store agrees")
		x.confirm(1)
		assert.Equal(t, want, got, version)
		_, err := x.p[1].Append(x.now, log.NewSizedBatch(9, 1, 1), ack.All)
		assert.Equal(t, kafka.ErrNotEnoughReplicas, err)
	}
}

func TestWhatALeaderDoesAboutARefusedProposal(t *testing.T) {
	for _, c := range []struct {
		version         string
		err             kafka.Error
		pending, resend bool
	}{
		{"2.0", kafka.ErrInvalidUpdateVersion, false, false},
		{"4.4", kafka.ErrInvalidUpdateVersion, true, false},
		{"4.4", kafka.ErrFencedLeaderEpoch, true, false},
		{"4.4", kafka.ErrIneligibleReplica, false, false},
		{"4.4", kafka.ErrNotController, true, true},
	} {
		x := newTrio(t, c.version, nil)
		x.write(1, "a")
		x.p[1].ShrinkISR(time.Minute)
		assert.Equal(t, c.resend, x.p[1].CompleteProposal(time.Minute, x.p[1].Proposal(), nil, c.err), "%+v", c)
		assert.Equal(t, c.pending, x.p[1].Tracker().Pending(), "%+v", c)
		assert.Equal(t, ids{1, 2, 3}, x.p[1].Tracker().Committed())
	}
}

func TestConsumersStayBelowTheHW(t *testing.T) {
	for version, above := range map[string]kafka.Error{"0.8.2": kafka.ErrUnknownServerError, "4.4": kafka.NoError} {
		x := newTrio(t, version, nil)
		x.write(1, "a")
		x.sync(2, 3)
		x.write(1, "bc")
		read := func(offset int64) replica.FetchResponse {
			return x.p[1].Read(replica.FetchRequest{From: kafka.Clients, Offset: offset, MaxBytes: 1 << 20, LeaderEpoch: -1, LastFetchedEpoch: -1})
		}
		assert.Len(t, read(0).Entries, 1)
		assert.Empty(t, read(1).Entries)
		assert.Equal(t, above, read(2).Err)
		assert.Equal(t, kafka.ErrOffsetOutOfRange, read(4).Err)
	}
}

func TestTheLatestOffsetOfANewLeader(t *testing.T) {
	for version, want := range map[string]kafka.Error{"2.1": kafka.NoError, "2.2": kafka.ErrOffsetNotAvailable} {
		x := newTrio(t, version, nil)
		x.write(1, "a")
		for x.p[1].Log().HighWatermark() == 0 {
			x.step(2)
			x.step(3)
		}
		x.elect(2, ids{2, 3}, 2, 3)
		offset, err := x.p[2].LatestOffset(kafka.NoEpoch)
		assert.Equal(t, want, err, version)
		assert.Less(t, offset, int64(1))
	}
}

func TestAcksAboveOne(t *testing.T) {
	_, err := newTrio(t, "0.9", nil).p[1].Append(0, log.NewSizedBatch(0, 1, 1), 2)
	assert.Equal(t, kafka.ErrInvalidRequiredAcks, err)

	x := newTrio(t, "0.8.2", nil)
	x.write(1, "a")
	answered := false
	x.p[1].Await(&ack.Delayed{Level: 2, Required: 1, Deadline: time.Hour, Done: func(err kafka.Error) { answered = err == kafka.NoError }})
	require.False(t, answered)
	x.sync(2)
	assert.True(t, answered)
	assert.Zero(t, x.p[1].Log().HighWatermark())
}

func TestACutInsideABatchReportsEveryRecordThatWent(t *testing.T) {
	for version, want := range map[string]int64{"0.10.2": 1, "0.11": 0} {
		x := newTrio(t, version, kafka.Settings{"rule.kip-101": "off"})
		_, err := x.p[1].Append(0, log.NewSizedBatch(0, 3, 10), ack.Leader)
		require.Equal(t, kafka.NoError, err)
		x.p[1].Log().SetHighWatermark(1)
		x.elect(2, ids{1, 2, 3}, 1)
		require.Len(t, x.cuts, 1, version)
		assert.Equal(t, [2]int64{3, want}, [2]int64{x.cuts[0].From, x.cuts[0].To}, version)
	}
}
