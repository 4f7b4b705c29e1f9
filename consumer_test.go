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

func (r rig) consume(consume isrsim.Consume) *isrsim.Consumer {
	r.t.Helper()
	consume.Topic = "t"
	consumer, err := r.StartConsumer(consume)
	r.must(err)
	return consumer
}

func TestWhatAnInterruptionDoesUnderEachCommitPolicy(t *testing.T) {
	crash, stop := (*isrsim.Consumer).Crash, (*isrsim.Consumer).Stop
	// Twenty records take a second each, in polls of five. The end comes during the
	// eighth, after the commit interval of 7.2 s has run out.
	for name, c := range map[string]struct {
		version           string
		commit            isrsim.CommitPolicy
		end               func(*isrsim.Consumer) error
		skipped, repeated int64
	}{
		"commit after processing repeats the poll":    {"4.4", isrsim.AfterProcessing, crash, 0, 2},
		"auto-commit on the polling thread repeats":   {"4.4", isrsim.AutoCommit, crash, 0, 7},
		"auto-commit with a handoff skips the queue":  {"4.4", isrsim.AutoCommitHandoff, crash, 13, 0},
		"the old timer skips the record in hand":      {"0.8.2", isrsim.AutoCommit, crash, 1, 0},
		"closing with auto-commit skips the poll":     {"4.4", isrsim.AutoCommit, stop, 3, 0},
		"closing after processing commits just right": {"4.4", "", stop, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, isrsim.Config{Kafka: c.version})
			r.produce(isrsim.Produce{Count: 20})
			consumer := r.consume(isrsim.Consume{Processing: time.Second, Commit: c.commit, Settings: kafka.Settings{
				"max.poll.records": "5", "auto.commit.interval.ms": "7200",
			}})
			r.wait(7500 * time.Millisecond)
			r.must(c.end(consumer))
			assert.False(t, consumer.State().Running)
			r.must(consumer.Restart())
			r.wait(time.Minute)

			got := r.Report().Consumers[0]
			assert.Equal(t, []int64{c.skipped, c.repeated, 20 - c.skipped + c.repeated}, []int64{got.Skipped, got.Repeated, got.Processed})
			assert.Equal(t, []isrsim.ConsumerPartition{{Partition: r.p.ID(), Position: 20, Committed: 20}}, consumer.State().Partitions)
		})
	}
}

func TestConsumerReadsEveryPartitionThroughAFailover(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		r.must(r.topic.Grow(t.Context(), 3))
		r.consume(isrsim.Consume{Processing: time.Millisecond})
		producer := r.load(30, kafka.Settings{"acks": "all", "retries": "1000"})
		r.wait(5*time.Second + 20*time.Millisecond)
		r.must(r.Crash(1))
		r.wait(20 * time.Second)
		totals := r.drain(producer)
		r.wait(5 * time.Second)
		var processed int64
		for _, c := range r.Report().Consumers {
			processed += c.Processed
			assert.Zero(t, c.Skipped+c.Repeated+c.Lost, c)
		}
		assert.Equal(t, totals.Acked, processed)
	})
}

// readThenLose has a consumer read offsets 0 to 4, of which an unclean election takes
// the last three. The consumer finds the new leader once that has taken more records.
func readThenLose(t *testing.T, version string, more int, settings kafka.Settings) (rig, *isrsim.Consumer) {
	r := newRig(t, isrsim.Config{Kafka: version, Settings: kafka.Settings{"unclean.leader.election.enable": "true", "offsets.topic.num.partitions": "1"}})
	_, err := r.CreateTopic(t.Context(), kafka.OffsetsTopic, isrsim.Topic{Replicas: [][]kafka.BrokerID{{3}}}) // out of the faults' way
	r.must(err)
	consumer := r.consume(isrsim.Consume{Settings: settings})
	r.produce(isrsim.Produce{Count: 2})
	r.wait(time.Second)
	r.must(r.Cut(1, 2, 3))
	r.produce(isrsim.Produce{Count: 3, Timeout: time.Minute})
	r.wait(time.Second)
	r.must(consumer.Crash(), r.Crash(1))
	r.untilLeader(2)
	r.produce(isrsim.Produce{Count: more})
	r.must(consumer.Restart())
	r.wait(5 * time.Second)
	return r, consumer
}

func TestConsumerAfterTruncation(t *testing.T) {
	for name, c := range map[string]struct {
		version            string
		more               int
		reset              string
		processed, skipped int64
	}{
		"2.2 reads on, past what took the place of the lost": {"2.2", 4, "", 6, 3},
		"2.2 out of range goes to the latest":                {"2.2", 1, "", 5, 1},
		"2.2 out of range goes to the earliest":              {"2.2", 1, "earliest", 8, 0},
		"2.3 goes back to where the logs part":               {"2.3", 4, "", 9, 0},
		"4.4 does too, even out of range":                    {"4.4", 1, "", 6, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := readThenLose(t, c.version, c.more, kafka.Settings{"auto.offset.reset": c.reset})
			got := r.Report().Consumers[0]
			assert.Equal(t, []int64{3, c.processed, c.skipped}, []int64{got.Lost, got.Processed, got.Skipped})
		})
	}
}

func TestWhereANewGroupStarts(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.produce(isrsim.Produce{Count: 3})
	listed, stops := collect[*event.LatestOffsetListed](r), collect[*event.ConsumerStopped](r)
	for _, reset := range []string{"", "latest", "none"} {
		r.consume(isrsim.Consume{Group: "g" + reset, Settings: kafka.Settings{"auto.offset.reset": reset}})
	}
	r.wait(time.Second)
	r.produce(isrsim.Produce{})
	r.wait(time.Second)

	consumers := r.Report().Consumers
	require.Len(t, consumers, 2)
	assert.Equal(t, []int64{4, 1}, []int64{consumers[0].Processed, consumers[1].Processed})
	assert.Len(t, *listed, 1)
	require.Len(t, *stops, 1)
	assert.Equal(t, "consumer gnone crashes: for t-0 its group has no committed offset, and auto.offset.reset is none", (*stops)[0].String())
}

func TestClientsDoNotSpinWithoutLatency(t *testing.T) {
	r := newRig(t, isrsim.Config{Latency: isrsim.NoLatency})
	r.consume(isrsim.Consume{Commit: isrsim.AutoCommit, Settings: kafka.Settings{
		"fetch.max.wait.ms": "0", "retry.backoff.ms": "0", "metadata.max.age.ms": "0", "auto.commit.interval.ms": "0",
	}})
	r.load(10, kafka.Settings{"retry.backoff.ms": "0", "metadata.max.age.ms": "0"})
	r.wait(time.Second)
	r.must(r.Crash(1))
	r.wait(12*time.Second - 1)
	assert.EqualValues(t, 130, r.Report().Consumers[0].Processed)
}
