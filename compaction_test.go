package isrsim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/outcome"
)

func compactedRig(t seeded.T, version string, settings kafka.Settings) rig {
	r := newRig(t, isrsim.Config{Kafka: version, Settings: kafka.Settings{"log.cleaner.enable": "true"}})
	r.must(r.topic.Configure(t.Context(), kafka.Settings{"cleanup.policy": "compact", "segment.ms": "1000", "min.cleanable.dirty.ratio": "0"}))
	r.must(r.topic.Configure(t.Context(), settings))
	return r
}

// put writes a value for a key, or a tombstone for "", in a segment of its own, and gives the cleaners time.
func (r rig) put(key, value string) {
	record := log.Record{Key: []byte(key)}
	if value != "" {
		record.Value = []byte(value)
	}
	r.produce(isrsim.Produce{Records: []log.Record{record}})
	r.wait(20 * time.Second)
}

// table returns what a broker's log says that each key's value is.
func (r rig) table(id kafka.BrokerID) map[string]string {
	records, err := r.p.Records(id)
	r.must(err)
	table := map[string]string{}
	for _, record := range records {
		if table[string(record.Key)] = string(record.Value); record.Tombstone {
			delete(table, string(record.Key))
		}
	}
	return table
}

func TestPropertyCompactionKeepsEveryKeysLastValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := compactedRig(t, rapid.SampledFrom([]string{"0.8.2", "0.10.2", "2.8", "3.9", "4.4"}).Draw(t, "version"), nil)
		_, err := r.StartConsumer(isrsim.Consume{Topic: "t"})
		r.must(err)
		want := map[string]string{}
		write := func() {
			var records []log.Record
			for _, key := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 1, 4).Draw(t, "keys") {
				record := log.Record{Key: []byte(key)}
				if delete(want, key); rapid.IntRange(0, 3).Draw(t, "tombstone") > 0 {
					record.Value = fmt.Append(nil, r.Now(), len(records))
					want[key] = string(record.Value)
				}
				records = append(records, record)
			}
			r.produce(isrsim.Produce{Records: records})
			r.wait(8 * time.Second)
		}
		for range rapid.IntRange(1, 3).Draw(t, "rounds") {
			write()
			victim := kafka.BrokerID(rapid.IntRange(1, 3).Draw(t, "victim"))
			switch rapid.IntRange(0, 2).Draw(t, "fault") {
			case 0:
				r.must(r.Crash(victim))
			case 1:
				r.must(r.PowerOff(victim))
			case 2:
				r.must(r.Crash(victim), r.WipeDisk(victim))
			}
			r.wait(45 * time.Second)
			for range rapid.IntRange(0, 4).Draw(t, "writes") {
				write()
			}
			r.must(r.Start(victim))
			r.until(func() bool { return len(r.state().ISR) == 3 })
		}
		r.wait(20 * time.Second)
		for id := range kafka.BrokerID(3) {
			require.Equal(t, want, r.table(id+1))
		}
		report := r.Report()
		require.Empty(t, report.Violations)
		require.Zero(t, report.Consumers[0].Skipped)
	})
}

func TestRecordsSentByCountGetKeysOnACompactedTopic(t *testing.T) {
	r := compactedRig(t, "4.4", nil)
	r.produce(isrsim.Produce{Count: 50_000_000, Batch: 5000})
	r.wait(2 * time.Second)
	r.put("z", "z")
	assert.EqualValues(t, 101, r.replica(2).Len())

	fetched, err := r.p.Fetch(t.Context(), isrsim.Fetch{})
	r.must(err)
	assert.Equal(t, isrsim.Record{Offset: 49_999_900, Time: fetched.Records[0].Time, ID: 49_999_900, Key: []byte("key-000000")}, fetched.Records[0])
	story, _ := r.p.Story(0)
	assert.Equal(t, outcome.Compacted, story.Fate)

	producer, err := r.StartProducer(isrsim.Load{Topic: "t", Rate: 100, Keys: 150})
	r.must(err)
	r.wait(5 * time.Second)
	totals := r.drain(producer)
	assert.Equal(t, outcome.Totals{Sent: totals.Sent, Acked: totals.Sent}, totals)
	assert.Len(t, r.table(1), 151)
}

func TestTheCleanerIsOffBefore0901(t *testing.T) {
	for version, want := range map[string][]string{"0.9.0.0": {"1", "2", "z"}, "0.9.0.1": {"2", "z"}} {
		r := newRig(t, isrsim.Config{Kafka: version, Settings: kafka.Settings{"log.cleanup.policy": "compact", "segment.ms": "1000", "retention.ms": "1", "min.cleanable.dirty.ratio": "0"}})
		r.put("k", "1")
		r.put("k", "2")
		r.put("z", "z")
		assert.Equal(t, want, r.values(1), version)
	}
}

func TestRetentionAppliesToATopicThatIsCompactedAndDeleted(t *testing.T) {
	r := compactedRig(t, "4.4", kafka.Settings{"cleanup.policy": "compact,delete", "retention.ms": "600000"})
	r.put("k", "1")
	r.wait(9 * time.Minute)
	assert.Equal(t, []string{"1"}, r.values(2))
	r.wait(time.Minute)
	assert.Empty(t, r.values(2), "the cleaner applies it, within one backoff")
}

func TestRetentionGoesByASkewedTimestamp(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.produce(isrsim.Produce{Skew: -8 * 24 * time.Hour})
	r.wait(time.Minute)
	assert.EqualValues(t, 1, r.state().LogStart)
	_, err := r.p.Produce(t.Context(), isrsim.Produce{Records: []log.Record{{}, {Timestamp: time.Now().Add(2 * time.Hour)}}})
	require.ErrorIs(t, err, kafka.ErrInvalidTimestamp)
}

func TestAFollowerThatIsAwayTooLongMissesATombstone(t *testing.T) {
	r := compactedRig(t, "4.4", kafka.Settings{"delete.retention.ms": "10000"})
	r.put("k", "1")
	r.must(r.Stop(t.Context(), 2))
	r.put("k", "")
	r.put("z", "1")
	r.put("z", "2")
	r.must(r.Start(2))
	r.wait(time.Minute)
	assert.Equal(t, map[string]string{"z": "2"}, r.table(1))
	assert.Equal(t, map[string]string{"k": "1", "z": "2"}, r.table(2))
	require.Len(t, r.Report().Violations, 1)
	assert.Contains(t, r.Report().Violations[0].String(), "tombstone-missed: broker 2 misses the tombstone at offset 1")
}

func TestDeleteRecordsWaitsForEveryLiveReplica(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	r.produce(isrsim.Produce{Count: 10})
	moves := collect[*event.LogStartMoved](r)
	low, err := r.p.DeleteRecords(t.Context(), 4)
	r.must(err)
	assert.Equal(t, []int64{4, 4, 4}, []int64{low, r.replica(2).LogStart, r.replica(3).LogStart})
	assert.Len(t, *moves, 3)
	_, err = r.p.DeleteRecords(t.Context(), 11)
	require.ErrorIs(t, err, kafka.ErrOffsetOutOfRange)
	_, err = r.p.Via(2).DeleteRecords(t.Context(), 5)
	require.ErrorIs(t, err, kafka.ErrNotLeaderOrFollower)

	r.must(r.Cut(2, 1))
	_, err = r.p.DeleteRecords(t.Context(), 6)
	require.ErrorIs(t, err, kafka.ErrRequestTimedOut)
	assert.EqualValues(t, 6, r.state().LogStart)
	r.must(r.Crash(2))
	r.wait(time.Minute)
	low, err = r.p.DeleteRecords(t.Context(), -1)
	r.must(err, r.Heal(), r.Start(2))
	r.wait(time.Minute)
	assert.Equal(t, []int64{10, 10}, []int64{low, r.replica(2).LogStart})
	assert.Empty(t, r.Report().Violations)

	_, err = compactedRig(t, "4.4", nil).p.DeleteRecords(t.Context(), 0)
	require.ErrorIs(t, err, kafka.ErrPolicyViolation)
	_, err = newRig(t, isrsim.Config{Kafka: "0.10.2"}).p.DeleteRecords(t.Context(), 0)
	require.ErrorIs(t, err, kafka.ErrUnsupportedVersion)
}

func TestARunningLoadGetsKeysWhenItsTopicBecomesCompacted(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	producer := r.load(1, nil)
	r.wait(4500 * time.Millisecond)
	r.must(r.topic.Configure(t.Context(), kafka.Settings{"cleanup.policy": "compact", "max.compaction.lag.ms": "1000"}))
	r.wait(time.Minute)
	assert.Zero(t, r.drain(producer).Failed)
	assert.NotContains(t, r.table(1), "", "the cleaner removes the records without a key")
	assert.Empty(t, r.Report().Violations)
}

func TestAQuietCleanerWakesOnlyWhenALagRunsOut(t *testing.T) {
	const day = 24 * time.Hour
	r := compactedRig(t, "4.4", kafka.Settings{"min.compaction.lag.ms": fmt.Sprint((300 * day).Milliseconds())})
	r.put("k", "1")
	r.put("k", "2")
	r.put("z", "z")
	r.wait(299 * day) // which would take minutes if anything kept the cluster awake
	assert.Len(t, r.values(2), 3)
	r.wait(day)
	assert.Equal(t, []string{"2", "z"}, r.values(2))
}

func TestAConsumerDoesNotSkipWhatAClientDeleted(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	consumer, err := r.StartConsumer(isrsim.Consume{Topic: "t", Settings: kafka.Settings{"auto.offset.reset": "earliest"}})
	r.must(err)
	r.produce(isrsim.Produce{Count: 2})
	r.wait(time.Minute)
	r.must(consumer.Crash())
	r.produce(isrsim.Produce{Count: 8})
	_, err = r.p.DeleteRecords(t.Context(), 7)
	r.must(err, consumer.Restart())
	r.wait(2 * time.Minute)
	counts := r.Report().Consumers[0]
	assert.Equal(t, []int64{5, 0}, []int64{counts.Processed, counts.Skipped})
}
