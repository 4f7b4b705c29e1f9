package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// The counts are held to a naive tally of the events, whatever the members and their coordinator go through.
func TestMembersProcessEveryRecordAndTheCountsAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		version := rapid.SampledFrom([]string{"0.8.2", "0.9", "0.10.2", "2.4", "2.8", "4.4", "4.4"}).Draw(t, "version")
		r := newRig(t, isrsim.Config{Kafka: version, Seed: rapid.Uint64().Draw(t, "seed"), Settings: kafka.Settings{"offsets.topic.num.partitions": "1"}})
		defer r.Close()
		r.must(r.topic.Grow(t.Context(), 3))
		settings := kafka.Settings{"auto.offset.reset": "earliest", "max.poll.interval.ms": "15000", "max.poll.records": "10"}
		switch kind := rapid.IntRange(0, 2).Draw(t, "protocol"); {
		case kind == 1 && r.Profile().Has(rule.CooperativeAssignor):
			settings["partition.assignment.strategy"] = "cooperative-sticky"
		case kind == 2 && r.Profile().Has(rule.ConsumerProtocol):
			settings["group.protocol"] = "consumer"
		}
		commit := rapid.SampledFrom([]isrsim.CommitPolicy{isrsim.AfterProcessing, isrsim.AutoCommit, isrsim.AutoCommitHandoff}).Draw(t, "commit")
		processed := collect[*event.Processed](r)
		var members []*isrsim.Consumer
		for _, name := range []string{"a", "b", "c"} {
			members = append(members, r.consume(isrsim.Consume{Member: name, Processing: 200 * time.Millisecond, Commit: commit, Settings: settings}))
		}
		producer := r.load(3, kafka.Settings{"acks": "all", "retries": "0"})
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			m, id := members[rapid.IntRange(0, 2).Draw(t, "member")], kafka.BrokerID(rapid.IntRange(1, 3).Draw(t, "broker"))
			switch fault := rapid.SampledFrom([]string{"crash", "stop", "cut", "heal", "bounce"}).Draw(t, "fault"); {
			case !m.State().Running:
				r.must(m.Restart())
			case fault == "crash":
				r.must(m.Crash())
			case fault == "stop":
				r.must(m.Stop())
			case fault == "cut":
				r.must(r.Cut(id, kafka.Clients))
			case fault == "heal":
				r.must(r.Heal())
			case r.Profile().Has(rule.AlterISR): // a bounce can harm the logs of older brokers
				r.must(r.Stop(t.Context(), id), r.Start(id), r.AwaitRecovery(t.Context(), 0))
			}
			r.wait(time.Duration(rapid.IntRange(0, 20000).Draw(t, "ms")) * time.Millisecond)
		}
		r.must(r.Heal())
		r.drain(producer)
		r.wait(2 * time.Minute)
		for _, m := range members {
			if !m.State().Running {
				r.must(m.Restart())
			}
		}
		r.wait(6 * time.Minute)

		require.Len(t, r.Group("group").State().Members, 3)
		report := r.Report()
		require.Empty(t, report.Violations)
		require.Len(t, report.Consumers, 3)
		for _, c := range report.Consumers {
			var all int64
			distinct := map[int64]bool{}
			for _, e := range *processed {
				for i := 0; e.Partition == c.Partition && i < e.Count; i++ {
					all, distinct[e.Offset+int64(i)] = all+1, true
				}
			}
			state, err := r.Partition(c.Partition).State()
			r.must(err)
			require.Equal(t, []int64{all, all - int64(len(distinct)), state.HW - int64(len(distinct))}, []int64{c.Processed, c.Repeated, c.Skipped})
			if commit == isrsim.AfterProcessing {
				require.Zero(t, c.Skipped)
			}
		}
	})
}
