package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

type brokerList = []kafka.BrokerID

// anyDisks gives half the clusters writeback, a time to recover and, where the release allows, two directories.
func anyDisks(t *rapid.T, config isrsim.Config) isrsim.Config {
	if !rapid.Bool().Draw(t, "disks") {
		return config
	}
	config.Dirs, config.Writeback, config.RecoveryRate = 2, 5*time.Second, 100_000
	if _, err := config.Check(); err != nil {
		config.Dirs = 1
	}
	return config
}

func (r rig) dir(id kafka.BrokerID, number int) isrsim.LogDir {
	r.t.Helper()
	dirs, err := r.LogDirs(id)
	r.must(err)
	return dirs[number-1]
}

func (r rig) isDown(id kafka.BrokerID) bool {
	r.t.Helper()
	b, err := r.Broker(id)
	r.must(err)
	return b.Status == isrsim.Down
}

// bounce restarts a broker slowly enough for any controller to notice, and lets it catch up.
func (r rig) bounce(id kafka.BrokerID) {
	r.t.Helper()
	r.must(r.Stop(r.t.Context(), id))
	r.wait(time.Second)
	r.must(r.Start(id))
	r.wait(time.Minute)
}

// on returns the rig of a new topic with one partition.
func (r rig) on(topic string, replicas ...kafka.BrokerID) rig {
	r.t.Helper()
	var err error
	r.topic, err = r.CreateTopic(r.t.Context(), topic, isrsim.Topic{Replicas: [][]kafka.BrokerID{replicas}})
	r.must(err)
	r.p = r.topic.Partition(0)
	r.wait(time.Second)
	return r
}

// eachController runs a test on a partition that is in the second of two directories.
func eachController(t *testing.T, test func(*testing.T, rig)) {
	for _, version := range []string{"1.0", "2.8", "3.7", "4.4"} {
		t.Run(version, func(t *testing.T) { test(t, newRig(t, isrsim.Config{Kafka: version, Dirs: 2}).on("second", 1, 2, 3)) })
	}
}

func TestAFullDiskHaltsItsBrokerAndKeepsTheData(t *testing.T) {
	for version, want := range map[string]kafka.Error{"0.11": kafka.ErrNetworkException, "1.0": kafka.ErrKafkaStorageError, "4.4": kafka.ErrKafkaStorageError} {
		r := newRig(t, isrsim.Config{Kafka: version})
		r.produce(isrsim.Produce{Count: 2, Batch: 1})
		two := r.replica(1).Bytes
		r.must(r.ResizeDir(1, isrsim.AllDirs, two*3/2))
		r.produce(isrsim.Produce{})
		require.False(t, r.isDown(1), "the third fits exactly")
		_, err := r.p.Produce(t.Context(), isrsim.Produce{})
		require.ErrorIs(t, err, want, version)
		assert.Equal(t, isrsim.LogDir{Number: 1, Offline: true, Full: true, Size: two * 3 / 2, Used: two * 3 / 2, Partitions: []kafka.TopicPartition{r.p.ID()}}, r.dir(1, 1))

		r.must(r.Start(1))
		assert.True(t, r.isDown(1))
		r.must(r.ResizeDir(1, 1, 0), r.Start(1), r.AwaitRecovery(t.Context(), 0))
		assert.EqualValues(t, 3, r.replica(1).LEO)
		assert.Zero(t, r.Totals().Lost)
	}
}

func TestFromKafka4AStartWithoutAFreeBlockEmptiesTheActiveSegment(t *testing.T) {
	for name, c := range map[string]struct {
		kafka, metadataDir, cure string
		room, wantLEO            int64
		restarted                bool
	}{
		"4.0":                          {kafka: "4.0", metadataDir: "/metadata", room: 4095},
		"3.9":                          {kafka: "3.9", metadataDir: "/metadata", room: 4095, wantLEO: 2},
		"cured":                        {metadataDir: "/metadata", cure: "on", room: 4095, wantLEO: 2},
		"a block is free":              {metadataDir: "/metadata", room: 4096, wantLEO: 2},
		"a snapshot is left":           {metadataDir: "/metadata", room: 4095, restarted: true, wantLEO: 2},
		"the metadata log comes first": {room: 4095, wantLEO: 2},
	} {
		settings := kafka.Settings{"metadata.log.dir": c.metadataDir, "rule.cure-emptied-segment": c.cure}
		r := newRig(t, isrsim.Config{Kafka: c.kafka, Settings: settings}).on("alone", 1)
		r.produce(isrsim.Produce{Count: 2, Size: 5000})
		if c.restarted {
			r.bounce(1)
		}
		r.must(r.Crash(1), r.ResizeDir(1, 1, r.dir(1, 1).Used+c.room), r.Start(1))
		r.wait(time.Minute)
		assert.Equal(t, c.wantLEO, r.replica(1).LEO, name)
		assert.EqualValues(t, 2-c.wantLEO, r.Totals().Lost, name)
	}
}

func TestADetachedDirectoryComesBackWithItsLogs(t *testing.T) {
	eachController(t, func(t *testing.T, r rig) {
		only := r.on("filler", 2).on("only", 2)
		only.produce(isrsim.Produce{})
		r.must(r.Stop(t.Context(), 2), r.DetachDir(2, 2), r.Start(2))
		r.wait(time.Minute)
		assert.Equal(t, brokerList{2}, r.state().OfflineReplicas)
		assert.Equal(t, kafka.NoBroker, only.state().Leader)
		r.must(r.Stop(t.Context(), 2), r.AttachDir(2, 2), r.Start(2))
		r.wait(time.Minute)
		assert.Len(t, r.state().ISR, 3)
		assert.EqualValues(t, 1, only.state().HW)
	})
}

func TestFromKafka4AFullDirectorysLogIsNotMadeAgainElsewhere(t *testing.T) {
	for version, wantDir := range map[string]int{"3.9": 2, "4.0": 1} {
		r := newRig(t, isrsim.Config{Kafka: version, Dirs: 2, Settings: kafka.Settings{"metadata.log.dir": "/metadata"}})
		r.produce(isrsim.Produce{})
		r.must(r.Crash(3), r.ResizeDir(3, 1, 1), r.Start(3)) // before the controller has heard where the log is
		r.wait(time.Minute)
		assert.Equal(t, wantDir, r.replica(3).Dir, version)
	}
}

func TestTheStoryOfALossNamesAFullDiskOnlyIfThatWasItsCause(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	loseOne := func(fault func() error) string {
		r.must(r.Cut(1, 2, 3))
		r.produce(isrsim.Produce{Acks: ack.Leader})
		r.must(fault())
		r.untilLeader(2)
		r.must(r.Heal(), r.ResizeDir(1, 1, 0), r.Start(1), r.AwaitRecovery(t.Context(), 0), r.p.ElectPreferred(t.Context()))
		losses := r.Report().Losses
		return losses[len(losses)-1].String()
	}
	assert.Contains(t, loseOne(func() error { return r.ResizeDir(1, 1, 1) }), "broker 1 halted, because its disk was full")
	assert.NotContains(t, loseOne(func() error { return r.Crash(1) }), "full")
	assert.Len(t, r.Report().Losses, 2)
}

func TestDeletedFilesTakeRoomUntilTheirDelayIsOver(t *testing.T) {
	r := newRig(t, isrsim.Config{Settings: kafka.Settings{"log.retention.check.interval.ms": "1000", "log.segment.delete.delay.ms": "20000"}})
	r.must(r.ResizeDir(2, 1, 1e6))
	r.wait(time.Minute)
	r.produce(isrsim.Produce{Size: 300_000})
	used := r.dir(2, 1).Used
	r.must(r.topic.Configure(t.Context(), kafka.Settings{"retention.ms": "1"}))
	r.until(func() bool { return r.replica(2).Bytes == 0 })
	r.wait(19 * time.Second)
	assert.Equal(t, used, r.dir(2, 1).Used)
	r.wait(2 * time.Second)
	assert.Zero(t, r.dir(2, 1).Used)

	gone := r.on("gone", 2)
	gone.produce(isrsim.Produce{Size: 600_000})
	r.must(gone.topic.Delete(t.Context()))
	offline := collect[*event.DirOffline](r)
	r.produce(isrsim.Produce{Size: 600_000})
	require.Len(t, *offline, 1)
	assert.Greater(t, (*offline)[0].Deleted, int64(600_000))
	r.must(r.Start(2), r.AwaitRecovery(t.Context(), 0))
	assert.False(t, r.isDown(2), "a start removes them")
}

func TestATruncationFreesRoomAtOnce(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.must(r.ResizeDir(1, 1, 1e6), r.Cut(1))
	r.produce(isrsim.Produce{Size: 600_000, Acks: ack.Leader})
	r.untilLeader(2)
	r.must(r.Heal(), r.AwaitRecovery(t.Context(), 0))
	assert.Zero(t, r.dir(1, 1).Used)
}

func TestANewLogGoesToTheDirectoryWithTheFewestHoweverFull(t *testing.T) {
	r := newRig(t, isrsim.Config{Dirs: 3})
	r.produce(isrsim.Produce{Size: 900_000})
	var dirs []int
	for _, name := range []string{"a", "b", "c"} {
		dirs = append(dirs, r.on(name, 1).replica(1).Dir)
	}
	assert.Equal(t, []int{2, 3, 1}, dirs)
}

func TestAFullDirectoryGoesOfflineAloneUntilARestart(t *testing.T) {
	eachController(t, func(t *testing.T, r rig) {
		only := r.on("filler", 2).on("only", 2)
		only.produce(isrsim.Produce{})
		r.must(r.ResizeDir(2, 2, 1000))
		r.produce(isrsim.Produce{Size: 2000, Acks: ack.Leader})
		r.wait(time.Second)
		assert.Equal(t, brokerList{1, 3}, r.state().ISR)
		assert.Equal(t, brokerList{2}, r.state().OfflineReplicas)
		assert.Equal(t, kafka.NoBroker, only.state().Leader)
		assert.EqualValues(t, 2, r.Metrics().Value("OfflineReplicaCount"))
		assert.EqualValues(t, 1, r.Metrics().Value("OfflineLogDirectoryCount"))
		_, err := only.p.Via(2).Produce(t.Context(), isrsim.Produce{})
		require.ErrorIs(t, err, kafka.ErrKafkaStorageError)
		require.Error(t, only.p.ElectUnclean(t.Context()))
		require.NoError(t, r.AwaitRecovery(t.Context(), 0), "all that can has")

		r.must(r.ResizeDir(2, 2, 0))
		r.wait(time.Minute)
		assert.True(t, r.dir(2, 2).Offline)
		r.bounce(2)
		assert.Len(t, r.state().ISR, 3)
		assert.Empty(t, r.state().OfflineReplicas)
		assert.EqualValues(t, 1, only.state().HW)
		assert.Zero(t, r.Totals().Lost)
	})
}

// The leader waits for a follower that was lately caught up, unless its broker is fenced or a new leader epoch forgets it.
func TestUnderKRaftAFollowersOfflineDirectoryHoldsUpTheHW(t *testing.T) {
	eachController(t, func(t *testing.T, r rig) {
		r.produce(isrsim.Produce{})
		r.must(r.FailDir(2, 2))
		r.wait(time.Second)
		require.Equal(t, brokerList{1, 3}, r.state().ISR)
		_, err := r.p.Produce(t.Context(), isrsim.Produce{Timeout: 10 * time.Second})
		assert.Equal(t, r.Profile().Metadata() == kafka.KRaft, err != nil, "%v", err)
		r.wait(20 * time.Second)
		r.produce(isrsim.Produce{Timeout: time.Second})
	})
}

func TestABrokerHaltsWithItsLastDirectory(t *testing.T) {
	eachController(t, func(t *testing.T, r rig) {
		r.must(r.FailDir(1, 2))
		r.wait(time.Second)
		require.False(t, r.isDown(1))
		r.must(r.FailDir(1, 1))
		assert.True(t, r.isDown(1))
	})
}

func TestUnderKRaftTheFirstDirectoryHasTheMetadataLog(t *testing.T) {
	for _, settings := range []kafka.Settings{nil, {"metadata.log.dir": "/metadata"}} {
		r := newRig(t, isrsim.Config{Dirs: 2, Settings: settings})
		r.must(r.FailDir(1, 1))
		assert.Equal(t, settings == nil, r.isDown(1))
	}
}

func TestANewControllerKnowsWhatIsOffline(t *testing.T) {
	eachController(t, func(t *testing.T, r rig) {
		r.must(r.Pause(1), r.FailDir(1, 2), r.Resume(1))
		r.wait(time.Second)
		r.must(r.Failover(t.Context(), kafka.NoBroker))
		r.wait(time.Second)
		assert.Equal(t, brokerList{1}, r.state().OfflineReplicas)
		assert.Equal(t, brokerList{2, 3}, r.state().ISR)
	})
}

func TestABrokerWithAFailedDirectoryTakesNewReplicas(t *testing.T) {
	for version, moves := range map[string]bool{"2.6": false, "2.7": true, "4.4": true} { // KAFKA-10314
		r := newRig(t, isrsim.Config{Kafka: version, Dirs: 2})
		r.must(r.FailDir(1, 2))
		assert.Equal(t, brokerList{1, 2}, r.on("new", 1, 2).state().ISR)
		moved := r.on("moved", 2)
		_, err := r.Reassign(t.Context(), isrsim.Reassignment{Moves: []kafka.Move{{Partition: moved.p.ID(), Replicas: brokerList{1}}}})
		r.must(err)
		r.wait(time.Minute)
		assert.Equal(t, moves, moved.state().Leader == 1, version)
	}
}

func TestATopicWithAnOfflineReplicaIsDeletedAtOnceOnlyUnderKRaft(t *testing.T) {
	eachController(t, func(t *testing.T, r rig) {
		r.must(r.ResizeDir(1, 2, 1))
		_, _ = r.p.Produce(t.Context(), isrsim.Produce{})
		r.wait(time.Second)
		if err := r.topic.Delete(t.Context()); r.Profile().Metadata() == kafka.KRaft {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, kafka.ErrRequestTimedOut)
			r.must(r.ResizeDir(1, 2, 0))
			r.bounce(1)
		}
		again := r.on("second", 1, 2)
		again.produce(isrsim.Produce{})
		assert.Equal(t, brokerList{1, 2}, again.state().ISR)
		assert.Empty(t, again.state().OfflineReplicas)
	})
}

func TestAReplacedDirectoryLetsItsReplicaLeadAgain(t *testing.T) {
	eachController(t, func(t *testing.T, r rig) {
		only := r.on("filler", 1).on("only", 1)
		r.must(r.FailDir(1, 2), r.Stop(t.Context(), 1), r.WipeDir(1, 2))
		r.wait(time.Second)
		r.must(r.Start(1))
		r.wait(time.Minute)
		assert.EqualValues(t, 1, only.state().Leader)
		assert.Empty(t, only.state().OfflineReplicas)
	})
}

func TestABrokerThatCannotReportItsFailedDirectoryShutsDown(t *testing.T) {
	for version, exits := range map[string]bool{"3.7": false, "3.8": true} {
		r := newRig(t, isrsim.Config{Kafka: version, Dirs: 2})
		r.must(r.FailDir(2, 2), r.Cut(1, kafka.Quorum), r.FailDir(1, 2))
		r.wait(10 * time.Minute)
		assert.Equal(t, exits, r.isDown(1), version)
		assert.False(t, r.isDown(2))
	}
}

func TestALogThatWasMadeAgainElsewhereStopsTheNextStart(t *testing.T) {
	r := newRig(t, isrsim.Config{Kafka: "3.7.0", Dirs: 2}).on("second", 2, 1, 3) // KAFKA-16234
	r.produce(isrsim.Produce{})
	r.must(r.ResizeDir(1, 2, 1))
	r.wait(time.Minute)
	assert.Equal(t, 1, r.replica(1).Dir)
	assert.Len(t, r.state().ISR, 3)
	r.must(r.Stop(t.Context(), 1), r.ResizeDir(1, 2, 0), r.Start(1))
	assert.True(t, r.isDown(1))
}

func TestAnOfflineDirectoryMakesAControlledShutdownUnclean(t *testing.T) {
	r := newRig(t, isrsim.Config{Dirs: 2})
	r.must(r.FailDir(1, 2), r.Stop(t.Context(), 1), r.WipeDir(1, 2))
	changes := collect[*event.MembershipChanged](r)
	r.must(r.Restart(t.Context(), 1))
	assert.Contains(t, (*changes)[0].Reason, "no mark of a clean shutdown")
}

func TestWritebackCountsFromWhenEachReplicaWrote(t *testing.T) {
	r := newRig(t, isrsim.Config{Writeback: 30 * time.Second})
	r.must(r.Cut(2, 1))
	r.produce(isrsim.Produce{Count: 4, Acks: ack.Leader})
	r.wait(20 * time.Second)
	r.must(r.Heal())
	r.until(func() bool { return r.replica(2).LEO == 4 })
	r.produce(isrsim.Produce{})
	r.must(r.Crash(1)) // the system goes on without the process
	r.wait(15 * time.Second)
	r.must(r.PowerOff(1), r.PowerOff(2))
	assert.EqualValues(t, 4, r.replica(1).LEO)
	assert.Zero(t, r.replica(2).LEO)
}

func TestWritebackDoesNotCoverWhatReplacedATruncatedTail(t *testing.T) {
	r := newRig(t, isrsim.Config{Writeback: 30 * time.Second})
	r.must(r.Cut(1))
	r.produce(isrsim.Produce{Count: 5, Acks: ack.Leader})
	r.wait(time.Minute)
	require.EqualValues(t, 5, r.replica(1).Flushed)
	r.produce(isrsim.Produce{Count: 3})
	r.must(r.Heal(), r.AwaitRecovery(t.Context(), 0))
	require.EqualValues(t, 3, r.replica(1).LEO)
	assert.Zero(t, r.replica(1).Flushed)
}

func TestQuietDisksTakeNoSteps(t *testing.T) {
	eachController(t, func(t *testing.T, r rig) {
		r.must(r.FailDir(1, 2))
		r.wait(time.Hour)
		before := r.Report().Events
		r.wait(24 * time.Hour)
		assert.Equal(t, before, r.Report().Events)
	})
	r := newRig(t, isrsim.Config{Writeback: time.Hour})
	r.produce(isrsim.Produce{})
	r.wait(30 * time.Minute)
	before := r.Report().Events
	r.wait(time.Hour)
	assert.Equal(t, before, r.Report().Events)
	assert.EqualValues(t, 1, r.replica(1).Flushed)
}

func TestRecoveryComesBeforeRegistrationOnlyUnderZooKeeper(t *testing.T) {
	for version, registers := range map[string]bool{"2.8": false, "3.3": true, "4.4": true} {
		r := newRig(t, isrsim.Config{Kafka: version, RecoveryRate: 10_000})
		r.must(r.topic.Configure(t.Context(), kafka.Settings{"segment.bytes": "1048576"}))
		r.produce(isrsim.Produce{Count: 3, Batch: 1, Size: 500_000})
		recoveries := collect[*event.RecoveryStarted](r)
		r.must(r.Crash(1))
		r.wait(time.Minute)
		r.must(r.Start(1))
		r.wait(10 * time.Second)
		r.must(r.Stop(t.Context(), 1)) // which must not mark the logs as clean
		r.wait(time.Minute)
		changes := collect[*event.MembershipChanged](r)
		r.must(r.Start(1))
		r.wait(49 * time.Second)
		assert.Equal(t, registers, len(*changes) > 0, version)
		assert.Len(t, r.state().ISR, 2)
		r.wait(3 * time.Second)
		assert.Len(t, r.state().ISR, 3)
		require.Len(t, *recoveries, 2)
		assert.Equal(t, r.replica(1).Segments[1].Bytes, (*recoveries)[1].Bytes, "only the active segment")
	}
}

func TestDisksThatCannotBeAreRefused(t *testing.T) {
	for want, config := range map[string]isrsim.Config{
		"came with Kafka 1.0": {Kafka: "0.11", Dirs: 2}, "came with Kafka 3.7": {Kafka: "3.6", Dirs: 2},
		"dirs must be": {Dirs: 65}, "writeback must be": {Writeback: -1}, "recovery must be": {RecoveryRate: -1},
	} {
		_, err := config.Check()
		require.ErrorIs(t, err, isrsim.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
	r := newRig(t, isrsim.Config{Dirs: 2})
	for want, err := range map[string]error{
		"no log directory 3": r.FailDir(1, 3), "no log directory -1": r.ResizeDir(1, -1, 1), "a disk's size": r.ResizeDir(1, 1, -1), "it is running": r.WipeDir(1, 1),
		"cannot detach a disk": r.DetachDir(1, 1),
	} {
		require.ErrorIs(t, err, isrsim.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
}

func TestALeaderThatMakesItsLogAgainBeforeItRegistersLosesNothing(t *testing.T) {
	r := newRig(t, isrsim.Config{Dirs: 2, Settings: kafka.Settings{"metadata.log.dir": "/metadata"}})
	discards := collect[*event.LogDiscarded](r)
	r.produce(isrsim.Produce{})
	r.must(r.Crash(1), r.DetachDir(1, 1), r.Start(1)) // before the controller has heard where the log is
	r.wait(time.Minute)
	require.Len(t, *discards, 1)
	require.Equal(t, event.Recreated, (*discards)[0].Cause)
	assert.NotEqualValues(t, 1, r.state().Leader)
	assert.Zero(t, r.Report().Lost)
	assert.Empty(t, r.Report().Violations)
}
