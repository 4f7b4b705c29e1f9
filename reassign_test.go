package isrsim_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

var (
	throttlingReleases = []string{"0.10.1", "0.11", "1.1", "2.3", "2.5", "2.8", "3.3", "3.9", "4.4"}
	cancellingReleases = []string{"2.6", "3.2", "3.3", "3.9", "4.4"}
)

// onFiveBrokers runs a test on a rig that has brokers 4 and 5 to move to.
func onFiveBrokers(t *testing.T, versions []string, test func(*testing.T, rig)) {
	for _, version := range versions {
		t.Run(version, func(t *testing.T) { test(t, newRig(t, isrsim.Config{Kafka: version, Brokers: 5})) })
	}
}

func moveTo(partition int32, replicas ...kafka.BrokerID) kafka.Move {
	return kafka.Move{Partition: kafka.TopicPartition{Topic: "t", Partition: partition}, Replicas: replicas}
}

func planOf(throttle int64, moves ...kafka.Move) isrsim.Reassignment {
	return isrsim.Reassignment{Moves: moves, Throttle: throttle}
}

// fill writes megabytes to a partition of "t", in batches of 100 kB.
func (r rig) fill(partition, megabytes int) {
	r.t.Helper()
	_, err := r.topic.Partition(partition).Produce(r.t.Context(), isrsim.Produce{Count: megabytes * 100, Size: 10_000, Batch: 10})
	r.must(err)
}

func (r rig) ran(result isrsim.ToolResult, err error) isrsim.ToolResult {
	r.t.Helper()
	r.must(err)
	return result
}

func (r rig) reassign(plan isrsim.Reassignment) isrsim.ToolResult {
	r.t.Helper()
	return r.ran(r.Reassign(r.t.Context(), plan))
}

func (r rig) arrived(move kafka.Move) bool {
	state, err := r.Partition(move.Partition).State()
	return err == nil && slices.Equal(state.Replicas, move.Replicas) && len(state.ISR) == len(move.Replicas) && len(state.Adding) == 0
}

func (r rig) untilArrived(move kafka.Move) {
	r.t.Helper()
	r.until(func() bool { return r.arrived(move) })
	r.wait(15 * time.Second) // before 2.7 the controller hears of an ISR some seconds late
}

// holders returns the brokers that have a log of t-0.
func (r rig) holders() (ids []kafka.BrokerID) {
	for _, b := range r.Brokers() {
		if _, err := r.p.Replica(b.ID); err == nil {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// throttles returns the brokers that have a rate, and the topic's settings.
func (r rig) throttles() (limited []kafka.BrokerID, lists kafka.Settings) {
	for _, b := range r.Brokers() {
		if len(b.Settings) > 0 {
			limited = append(limited, b.ID)
		}
	}
	return limited, r.Topics()[0].Settings
}

func TestMovesUnderLoadLoseNothing(t *testing.T) {
	steps := []struct {
		name   string
		move   kafka.Move
		leader kafka.BrokerID
	}{
		{"raise the replication factor", moveTo(0, 1, 2, 3, 4), 1},
		{"reorder", moveTo(0, 4, 3, 2, 1), 1},
		{"lower it, dropping the leader", moveTo(0, 3, 2), 3},
		{"replace every replica", moveTo(0, 5, 1), 5},
		{"return to a broker that dropped its log", moveTo(0, 5, 1, 2), 5},
	}
	onFiveBrokers(t, append([]string{"0.8.2", "0.9"}, throttlingReleases...), func(t *testing.T, r rig) {
		r.fill(0, 5)
		producer := r.load(20, kafka.Settings{"acks": "all", "retries": "100"})
		for _, step := range steps {
			before := r.state().Replicas
			result := r.reassign(planOf(0, step.move))
			assert.Equal(t, []kafka.Move{moveTo(0, before...)}, result.Moves, "the rollback")
			r.untilArrived(step.move)
			assert.Equal(t, step.leader, r.state().Leader, step.name)
			assert.ElementsMatch(t, step.move.Replicas, r.holders(), step.name)
		}
		totals := r.drain(producer)
		assert.Equal(t, totals.Sent, totals.Acked)
		for _, v := range r.Report().Violations {
			// The ZooKeeper controller moves the leader first, so for a moment the ISR has replicas that it has stopped waiting for.
			assert.True(t, v.Warning && r.Profile().Metadata() == kafka.ZooKeeper, v)
		}
		assert.Equal(t, r.replica(5).LEO, r.replica(2).LEO)
	})
}

func TestPartitionsOfAPlanFinishOneByOne(t *testing.T) {
	onFiveBrokers(t, throttlingReleases, func(t *testing.T, r rig) {
		r.must(r.topic.Grow(t.Context(), 3, []kafka.BrokerID{1, 2, 3}, []kafka.BrokerID{1, 2, 3}))
		for partition, megabytes := range []int{200, 10, 70} {
			r.fill(partition, megabytes)
		}
		plan := planOf(2e6, moveTo(0, 1, 4), moveTo(1, 1, 4), moveTo(2, 1, 4))
		r.reassign(plan)
		for _, step := range []struct {
			done int
			left []kafka.Move
		}{{1, []kafka.Move{plan.Moves[0], plan.Moves[2]}}, {2, plan.Moves[:1]}, {0, nil}} {
			r.untilArrived(plan.Moves[step.done])
			assert.Equal(t, step.left, r.ran(r.VerifyReassignment(t.Context(), plan)).Moves)
			limited, _ := r.throttles()
			assert.Equal(t, step.left == nil, limited == nil, "verify clears the throttle only at the end")
		}
	})
}

// The meter divides eleven samples by the age of the oldest, which is little over ten, so a move gets about nine tenths of its throttle.
func TestTheRateAchievedIsALittleUnderTheThrottle(t *testing.T) {
	for _, rate := range []int64{1e6, 10e6} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			onFiveBrokers(t, throttlingReleases, func(t *testing.T, r rig) {
				r.fill(0, int(rate/1e6*120))
				bytes, start := r.replica(1).Bytes, r.Now()
				r.reassign(planOf(rate, moveTo(0, 1, 2, 3, 4)))
				r.until(func() bool { return len(r.state().ISR) == 4 })
				share := float64(bytes) / (r.Now() - start).Seconds() / float64(rate)
				assert.InDelta(t, 0.9, share, 0.05)
			})
		})
	}
}

func TestAThrottleLeftInForceSlowsALaterRecovery(t *testing.T) {
	onFiveBrokers(t, throttlingReleases, func(t *testing.T, r rig) {
		plan := planOf(1e6, moveTo(0, 1, 2, 4))
		r.reassign(plan)
		r.untilArrived(plan.Moves[0])
		limited, lists := r.throttles()
		assert.Equal(t, []kafka.BrokerID{1, 2, 3, 4}, limited)
		assert.Equal(t, kafka.Settings{"leader.replication.throttled.replicas": "0:1,0:2,0:3", "follower.replication.throttled.replicas": "0:4"}, lists)

		recovery := func() time.Duration {
			r.must(r.Stop(t.Context(), 2))
			r.fill(0, 60)
			r.wait(time.Minute)
			start := r.Now()
			r.must(r.Start(2))
			r.until(func() bool { return len(r.state().ISR) == 3 })
			return r.Now() - start
		}
		assert.Greater(t, recovery(), 50*time.Second)
		r.ran(r.VerifyReassignment(t.Context(), plan))
		limited, lists = r.throttles()
		assert.Empty(t, limited)
		assert.Empty(t, lists)
		assert.Less(t, recovery(), 5*time.Second)
	})
}

func TestRetentionOvertakesAMoveAndShortensIt(t *testing.T) {
	for _, version := range throttlingReleases {
		r := newRig(t, isrsim.Config{Kafka: version, Brokers: 4, Settings: kafka.Settings{"log.retention.check.interval.ms": "10000"}})
		r.must(r.topic.Configure(t.Context(), kafka.Settings{"segment.bytes": "10000000"}))
		r.fill(0, 300)
		r.reassign(planOf(1e6, moveTo(0, 4)))
		r.wait(20 * time.Second)
		r.must(r.topic.Configure(t.Context(), kafka.Settings{"retention.bytes": "10000000"}))
		r.wait(time.Minute)
		require.True(t, r.arrived(moveTo(0, 4)), version)
		assert.Greater(t, r.replica(4).LogStart, int64(27_000), version)
		assert.Equal(t, int64(30_000), r.replica(4).LEO, version)
		assert.Zero(t, r.Totals().Lost, version)
	}
}

func TestDeletingAMovingTopic(t *testing.T) {
	for _, version := range throttlingReleases {
		r := newRig(t, isrsim.Config{Kafka: version, Brokers: 4, Settings: kafka.Settings{"delete.topic.enable": "true"}})
		r.fill(0, 20)
		r.reassign(planOf(1e6, moveTo(0, 4)))
		r.must(r.topic.Delete(t.Context()))
		r.wait(time.Minute)
		assert.Empty(t, r.Topics(), version)
		assert.Empty(t, r.holders(), version)
		left, _ := r.ZooKeeper().Plan()
		assert.Empty(t, left, version)
		assert.Zero(t, r.Totals().Lost, version)
	}
}

func TestASecondPlanIsRefusedButTheOlderToolTakesItsRate(t *testing.T) {
	onFiveBrokers(t, throttlingReleases, func(t *testing.T, r rig) {
		r.fill(0, 50)
		r.reassign(planOf(1000, moveTo(0, 4)))
		_, err := r.Reassign(t.Context(), planOf(1e9, moveTo(0, 5)))
		require.ErrorIs(t, err, kafka.ErrReassignmentInProgress)
		r.wait(30 * time.Second)
		assert.Equal(t, !r.Profile().Has(rule.ReassignToolUsesAPI), r.arrived(moveTo(0, 4)))
		assert.NotContains(t, r.state().Replicas, kafka.BrokerID(5))
	})
}

func TestRetargeting(t *testing.T) {
	onFiveBrokers(t, cancellingReleases, func(t *testing.T, r rig) {
		r.fill(0, 50)
		r.reassign(planOf(1e6, moveTo(0, 1, 2, 4)))
		r.wait(5 * time.Second)
		r.reassign(isrsim.Reassignment{Moves: []kafka.Move{moveTo(0, 1, 2, 5)}, Throttle: 1e6, Additional: true})
		if r.Profile().Metadata() == kafka.KRaft {
			assert.Equal(t, []kafka.BrokerID{1, 2, 5, 3, 4}, r.state().Replicas, "the abandoned replica stays to the end")
		} else {
			assert.Equal(t, []kafka.BrokerID{1, 2, 5, 3}, r.state().Replicas)
		}
		_, lists := r.throttles()
		assert.Equal(t, "0:5", lists["follower.replication.throttled.replicas"])
		r.untilArrived(moveTo(0, 1, 2, 5))
		assert.Empty(t, r.Report().Violations)
	})
}

func TestCancelling(t *testing.T) {
	onFiveBrokers(t, cancellingReleases, func(t *testing.T, r rig) {
		r.fill(0, 50)
		plan := planOf(1e6, moveTo(0, 3, 4))
		r.reassign(plan)
		r.wait(5 * time.Second)
		assert.Equal(t, plan.Moves, r.ran(r.CancelReassignment(t.Context(), plan)).Moves)
		assert.True(t, r.arrived(moveTo(0, 3, 1, 2)), "the replicas keep the order that the move gave them")
		limited, lists := r.throttles()
		assert.Empty(t, limited)
		assert.Empty(t, lists)
		assert.Empty(t, r.ran(r.CancelReassignment(t.Context(), plan)).Moves)
	})
}

func TestCancellingWithTheTargetDownLeavesAThrottle(t *testing.T) {
	onFiveBrokers(t, cancellingReleases, func(t *testing.T, r rig) {
		r.fill(0, 50)
		plan := planOf(1e6, moveTo(0, 1, 2, 4))
		r.reassign(plan)
		r.must(r.Crash(4))
		result, err := r.CancelReassignment(t.Context(), plan)
		require.ErrorIs(t, err, kafka.ErrRequestTimedOut)
		assert.Contains(t, result.Output, "Successfully cancelled")
		assert.True(t, r.arrived(moveTo(0, 1, 2, 3)))
		limited, lists := r.throttles()
		assert.Equal(t, []kafka.BrokerID{4}, limited)
		assert.Len(t, lists, 2)

		plan.PreserveThrottles = true
		r.ran(r.VerifyReassignment(t.Context(), plan))
	})
}

func TestVerifyClearsTheThrottleOfAnotherPlanOnlyInTheOlderTool(t *testing.T) {
	onFiveBrokers(t, []string{"2.5", "2.6", "4.4"}, func(t *testing.T, r rig) {
		r.must(r.topic.Grow(t.Context(), 2, []kafka.BrokerID{1, 2, 3}))
		r.fill(0, 50)
		r.reassign(planOf(1e6, moveTo(0, 4)))
		r.ran(r.VerifyReassignment(t.Context(), planOf(0, moveTo(1, 1, 2, 3))))
		limited, _ := r.throttles()
		assert.Equal(t, r.Profile().Has(rule.ReassignToolUsesAPI), limited != nil)
	})
}

func TestThePlainRequestSkipsTheToolsChecks(t *testing.T) {
	for version, want := range map[string][]kafka.Error{
		"2.3": slices.Repeat([]kafka.Error{kafka.ErrUnsupportedVersion}, 3),
		"2.4": {kafka.ErrInvalidReplicaAssignment, kafka.ErrUnknownTopicOrPartition, kafka.ErrNoReassignmentInProgress},
		"4.4": {kafka.NoError, kafka.ErrUnknownTopicOrPartition, kafka.ErrNoReassignmentInProgress},
	} {
		r := newRig(t, isrsim.Config{Kafka: version, Brokers: 4})
		r.must(r.topic.Grow(t.Context(), 2), r.Crash(4))
		r.wait(time.Minute)
		errs, err := r.AlterReassignments(t.Context(), []kafka.Move{moveTo(0, 4), moveTo(9, 1), moveTo(1)})
		r.must(err)
		for i, code := range want {
			assert.Equal(t, code, kafka.CodeOf(errs[i]), "%s, move %d", version, i)
		}
	}
}

func TestMisuseOfTheToolHasNoEffect(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	changes := collect[*event.PartitionChanged](r)
	for _, plan := range []isrsim.Reassignment{planOf(-1, moveTo(0, 1)), planOf(0, moveTo(-1, 1)), planOf(0, moveTo(0, kafka.Quorum)), planOf(0, kafka.Move{})} {
		_, err := r.Reassign(t.Context(), plan)
		require.ErrorIs(t, err, isrsim.ErrInvalid)
	}
	_, err := r.GenerateReassignment(t.Context(), isrsim.Generate{Topics: []string{"t"}})
	require.ErrorIs(t, err, isrsim.ErrInvalid)
	_, err = r.ZooKeeper().Get(t.Context(), "/controller")
	require.ErrorIs(t, err, isrsim.ErrInvalid)
	assert.Empty(t, *changes)
}

func TestGeneratedPlansSpreadOverRacksAndLiveBrokers(t *testing.T) {
	for _, version := range []string{"0.10", "2.8", "3.9", "4.4"} {
		r := newRig(t, isrsim.Config{Kafka: version, Brokers: 7, Racks: []string{"a", "a", "a", "b", "b", "b", "b"}})
		_, err := r.CreateTopic(t.Context(), "u", isrsim.Topic{Replicas: slices.Repeat([][]kafka.BrokerID{{1, 2}}, 8)})
		r.must(err, r.Crash(7))
		r.wait(time.Minute)
		moves := r.ran(r.GenerateReassignment(t.Context(), isrsim.Generate{Topics: []string{"u"}, Brokers: []kafka.BrokerID{2, 3, 4, 5, 7}})).Moves
		load := map[kafka.BrokerID]int{}
		for _, move := range moves {
			require.Len(t, move.Replicas, 2)
			assert.NotEqual(t, move.Replicas[0] > 3, move.Replicas[1] > 3, "one replica in each rack")
			load[move.Replicas[0]]++
			load[move.Replicas[1]]++
		}
		assert.Equal(t, map[kafka.BrokerID]int{2: 4, 3: 4, 4: 4, 5: 4}, load, version)
		r.reassign(planOf(0, moves...))
		r.until(func() bool { return !slices.ContainsFunc(moves, func(m kafka.Move) bool { return !r.arrived(m) }) })
	}
}

func TestAMoveOnTheLiveDriver(t *testing.T) {
	for _, version := range []string{"2.5", "4.4"} {
		synctest.Test(t, func(t *testing.T) {
			c, err := isrsim.Start(t.Context(), isrsim.Config{Kafka: version, Brokers: 4})
			require.NoError(t, err)
			r := rigOn(t, c)
			r.fill(0, 5)
			plan := planOf(1e6, moveTo(0, 4, 2))
			r.reassign(plan)
			r.untilArrived(plan.Moves[0])
			assert.Empty(t, r.ran(r.VerifyReassignment(t.Context(), plan)).Moves)
			assert.Equal(t, int64(500), r.replica(4).LEO)
		})
	}
}

// BenchmarkMoveTebibyte writes 1 TiB in batches of 1 MB, and moves it under a throttle of 100 MB a second.
func BenchmarkMoveTebibyte(b *testing.B) {
	for _, version := range []string{"2.5", "4.4"} {
		b.Run(version, func(b *testing.B) {
			for b.Loop() {
				c, err := isrsim.New(isrsim.Config{Kafka: version})
				require.NoError(b, err)
				topic, err := c.CreateTopic(b.Context(), "t", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1}}})
				require.NoError(b, err)
				r := rig{c, b, topic, topic.Partition(0)}
				r.produce(isrsim.Produce{Count: 1<<40/9_980 + 1, Size: 9_980, Batch: 100})
				r.reassign(planOf(100e6, moveTo(0, 2)))
				r.must(r.WaitUntil(b.Context(), 24*time.Hour, func() bool { return r.state().Leader == 2 }))
				require.GreaterOrEqual(b, r.replica(2).Bytes, int64(1<<40))
				r.must(c.Close())
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/(1<<20), "MiB-from-OS")
		})
	}
}
