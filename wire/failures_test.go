package wire_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
	"github.com/isrsim/isrsim/scenario"
)

// loseThree has broker 1 acknowledge c, d and e while it is cut off, and then die.
func (r *rig) loseThree() *kgo.Client {
	producer := r.acksOne()
	r.produce(producer, "a", "b")
	r.until(func(s isrsim.PartitionState) bool { return s.HW == 2 })
	r.must(r.Cut(1, 2, 3))
	r.produce(producer, "c", "d", "e")
	r.must(r.Crash(1))
	r.untilLeader(2)
	return producer
}

func TestAcksOneRecordsAreLostInAFailover(t *testing.T) {
	for _, version := range []string{"0.8.2", "0.10", "2.0", "2.8", "4.4"} {
		t.Run(version, func(t *testing.T) {
			r := overTCP(t, isrsim.Config{Kafka: version})
			producer := r.loseThree()
			r.must(r.Wait(r.ctx, 30*time.Second)) // an old broker leads only once its fetch from behind the cut has timed out
			r.produce(producer, "f")

			assert.Equal(t, []string{"a", "b", "f"}, values(r.poll(r.consumer(), 3)))
			report := r.Report()
			assert.Equal(t, outcome.Totals{Sent: 6, Acked: 6, Lost: 3}, report.Totals)
			assert.Equal(t, []string{"c", "d", "e"}, lostValues(report))
		})
	}
}

func TestTheISRShrinksWhenAFollowerStalls(t *testing.T) {
	r := overTCP(t, isrsim.Config{})
	isr := func() []int32 {
		metadata, err := r.admin().Metadata(r.ctx, topic)
		r.must(err)
		return metadata.Topics[topic].Partitions[0].ISR
	}
	r.must(r.Cut(3, 1))
	r.produce(r.acksOne(), "a")
	r.must(r.Wait(r.ctx, 15*time.Second))
	assert.Equal(t, []int32{1, 2, 3}, isr())
	r.must(r.Wait(r.ctx, 35*time.Second))
	assert.Equal(t, []int32{1, 2}, isr())
	r.must(r.Heal(), r.Wait(r.ctx, time.Minute))
	assert.Equal(t, []int32{1, 2, 3}, isr())
}

func TestMinInsyncReplicasRefusesAWrite(t *testing.T) {
	r := overTCP(t, isrsim.Config{Settings: kafka.Settings{"min.insync.replicas": "2"}})
	r.must(r.Crash(2), r.Crash(3), r.Wait(r.ctx, time.Minute))

	err := r.client(kgo.RecordRetries(1), kgo.DisableIdempotentWrite()).ProduceSync(r.ctx, kgo.StringRecord("a")).FirstErr()
	require.ErrorIs(t, err, kerr.NotEnoughReplicas)
	assert.Zero(t, r.state().LEO)
	r.must(r.Close())
	assert.Equal(t, outcome.Totals{Sent: 1, Failed: 1}, r.Totals(), "the retries are one batch, which is given up at the end")
}

func TestAcksAllWaitsForASlowFollower(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		all, one := r.client(), r.acksOne()
		took := func(client *kgo.Client) time.Duration {
			began := time.Now()
			r.produce(client, "a")
			return time.Since(began)
		}
		assert.Less(t, took(all), 100*time.Millisecond)
		r.must(r.Link(3, isrsim.Link{To: []kafka.BrokerID{1}, Delay: 2 * time.Second}))
		assert.Less(t, took(one), 100*time.Millisecond)
		assert.GreaterOrEqual(t, took(all), 4*time.Second)
	})
}

func TestAConsumerMeetsTruncationAfterAnUncleanElection(t *testing.T) {
	r := overTCP(t, isrsim.Config{})
	producer, consumer := r.acksOne(), r.consumer()
	r.produce(producer, "a")
	r.until(func(s isrsim.PartitionState) bool { return s.HW == 1 })
	r.must(r.Crash(2), r.Crash(3), r.Wait(r.ctx, time.Minute))
	r.produce(producer, "b", "c")
	require.Equal(t, []string{"a", "b", "c"}, values(r.poll(consumer, 3)))

	r.must(r.Crash(1), r.Start(2), r.Wait(r.ctx, time.Minute))
	elected, err := r.admin().ElectLeaders(r.ctx, kadm.ElectLiveReplica, kadm.TopicsSet{topic: {0: {}}})
	r.must(err, elected[topic][0].Err)

	loss, ok := errors.AsType[*kgo.ErrDataLoss](consumer.PollFetches(r.ctx).Err())
	require.True(t, ok)
	assert.Equal(t, [2]int64{3, 1}, [2]int64{loss.ConsumedTo, loss.ResetTo})
	r.produce(producer, "d")
	assert.Equal(t, []string{"d"}, values(r.poll(consumer, 1)))
	var names []string
	for _, violation := range r.Report().Violations {
		names = append(names, string(violation.Name))
	}
	assert.Contains(t, names, "read-record-lost")
}

func TestAThrottledReassignmentTakesTime(t *testing.T) {
	r := overTCP(t, isrsim.Config{Brokers: 4})
	_, err := r.orders.Produce(r.ctx, isrsim.Produce{Count: 600, Size: 100_000, Batch: 1}) // a minute's worth
	r.must(err)
	admin := r.admin()
	set := func(name, value string) kadm.AlterConfig { return kadm.AlterConfig{Name: name, Value: &value} }
	altered, err := admin.AlterTopicConfigs(r.ctx, []kadm.AlterConfig{set("follower.replication.throttled.replicas", "0:4")}, topic)
	r.must(err, altered[0].Err)
	altered, err = admin.AlterBrokerConfigs(r.ctx, []kadm.AlterConfig{set("follower.replication.throttled.rate", "1000000")}, 4)
	r.must(err, altered[0].Err)
	moving := func() kadm.ListPartitionReassignmentsResponses {
		list, err := admin.ListPartitionReassignments(r.ctx, kadm.TopicsSet{topic: {0: {}}})
		r.must(err)
		return list
	}

	began := r.Now()
	moved, err := admin.AlterPartitionAssignments(r.ctx, kadm.AlterPartitionAssignmentsReq{topic: {0: {1, 2, 4}}})
	r.must(err, moved.Error(), r.Wait(r.ctx, 20*time.Second))
	assert.Equal(t, []int32{4}, moving()[topic][0].AddingReplicas)
	assert.Equal(t, []int32{3}, moving()[topic][0].RemovingReplicas)
	dirs, err := admin.DescribeBrokerLogDirs(r.ctx, 4, nil)
	r.must(err)
	assert.InDelta(t, 30e6, dirs.Size(), 20e6)

	r.until(func(s isrsim.PartitionState) bool { return len(s.Adding) == 0 })
	assert.InDelta(t, 60, (r.Now() - began).Seconds(), 15)
	assert.Empty(t, moving())
	assert.Equal(t, []kafka.BrokerID{1, 2, 4}, r.state().Replicas)
}

// replay saves the run as a file, and runs that.
func (r *rig) replay() isrsim.Report {
	r.t.Helper()
	saved, err := r.Scenario(r.ctx)
	require.NoError(r.t, err, saved)
	parsed, err := scenario.Parse("saved", strings.NewReader(saved.String()))
	require.NoError(r.t, err, saved)
	report, err := parsed.Run(r.ctx, scenario.Options{})
	require.NoError(r.t, err, saved)
	return report
}

func TestTheFailureCanBeReplayed(t *testing.T) {
	for _, version := range []string{"2.8", "4.4"} {
		t.Run(version, func(t *testing.T) {
			r := overTCP(t, isrsim.Config{Kafka: version, Seed: 7})
			r.produce(r.loseThree(), "f")
			r.must(r.Start(1), r.Heal(), r.Wait(r.ctx, time.Minute))

			report := r.replay()
			assert.Equal(t, r.Totals(), report.Totals)
			assert.Equal(t, []string{"c", "d", "e"}, lostValues(report))
		})
	}
}

func TestAStreamThatIsCutShortReplays(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		producer := r.acksOne()
		r.must(r.Link(1, isrsim.Link{To: []kafka.BrokerID{2, 3}, Delay: 20 * time.Millisecond}))
		for i := range 100 {
			r.produce(producer, strings.Repeat("x", i+1))
		}
		r.must(r.Crash(1))
		r.untilLeader(2)

		require.NotZero(t, r.Totals().Lost)
		assert.ElementsMatch(t, lostValues(r.Report()), lostValues(r.replay()))
	})
}

func TestEveryKindOfStepIsSaved(t *testing.T) {
	inBubble(t, isrsim.Config{Kafka: "3.5", Metadata: kafka.ZooKeeper, Racks: []string{"a", "b", "c"}}, func(t *testing.T, r *rig) {
		other, err := r.CreateTopic(r.ctx, "other", isrsim.Topic{Partitions: 2})
		r.must(err, other.Grow(r.ctx, 3), other.Configure(r.ctx, kafka.Settings{"retention.ms": "5"}), other.Delete(r.ctx))
		r.must(r.AddBroker(r.ctx, 4, "d"), r.ConfigureBroker(r.ctx, 4, kafka.Settings{"num.replica.fetchers": "2"}), r.Failover(r.ctx, 2))
		r.produce(r.client(), "\xff")
		moved, err := r.admin().AlterPartitionAssignments(r.ctx, kadm.AlterPartitionAssignmentsReq{topic: {0: {2, 1}}})
		r.must(err, moved.Error(), r.Wait(r.ctx, time.Second), r.orders.ElectPreferred(r.ctx))
		r.must(r.LimitDisk(3, 1024), r.LimitDisk(3, 0), r.FailDisk(3), r.WipeDisk(3), r.Link(1, isrsim.Link{Loss: 0.5, OneWay: true}))

		saved, err := r.Scenario(r.ctx)
		require.NoError(t, err)
		for _, line := range []string{
			"racks=a,b,c", "topic other replicas=", "add partitions other replicas=", "config topic other retention.ms=5", "delete topic other",
			"add broker 4 rack=d", "config broker 4 num.replica.fetchers=2", "failover to=2", "produce orders-0 count=1", "reassign orders-0 replicas=2,1",
			"elect orders-0 preferred", "disk 3 rate=1KiB", "disk 3 ok", "disk 3 fail", "disk 3 wipe", "link 1 loss=50% oneway", "expect lost=0",
		} {
			assert.Contains(t, saved.String(), line)
		}
	})
}

func TestALeaderChangeWithNoWritesRaisesNoAlarm(t *testing.T) {
	for _, version := range []string{"0.11", "2.1", "4.4"} {
		t.Run(version, func(t *testing.T) {
			inBubble(t, isrsim.Config{Kafka: version}, func(t *testing.T, r *rig) {
				producer, consumer := r.client(), r.consumer()
				r.produce(producer, "a", "b")
				r.poll(consumer, 2)
				for _, old := range []kafka.BrokerID{1, 2} {
					r.must(r.Crash(old))
					r.untilLeader(old + 1)
					time.Sleep(10 * time.Second) // the consumer finds the new leader, and checks its position
				}
				r.produce(producer, "c")
				assert.Equal(t, []string{"c"}, values(r.poll(consumer, 1)))
				assert.Empty(t, r.Report().Violations)
			})
		})
	}
}

func TestARetryKeepsItsRecordsIdentity(t *testing.T) {
	for name, c := range map[string]struct {
		options []kgo.Opt
		want    outcome.Totals
	}{
		"idempotent": {nil, outcome.Totals{Sent: 2, Acked: 2}},
		"plain":      {[]kgo.Opt{kgo.DisableIdempotentWrite()}, outcome.Totals{Sent: 2, Acked: 2, Duplicated: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
				producer := r.client(c.options...)
				r.produce(producer, "a")
				// The batch is replicated, but its answer never leaves the leader.
				r.must(r.Link(1, isrsim.Link{To: []kafka.BrokerID{kafka.Clients}, Loss: 1, OneWay: true}))
				done := make(chan error)
				producer.Produce(r.ctx, kgo.StringRecord("b"), func(_ *kgo.Record, err error) { done <- err })
				time.Sleep(time.Second)
				r.must(r.Crash(1), r.Heal(), <-done)

				assert.Equal(t, c.want, r.Totals())
				assert.Empty(t, r.Report().Violations)
			})
		})
	}
}
