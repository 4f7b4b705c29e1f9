package apptest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim/outcome"
)

const onePartition = `
cluster brokers=3 offsets.topic.num.partitions=1
topic t replicas=1,2,3 min.insync.replicas=2
#app begins
`

// verdict returns the invariant that a scenario breaks, and why.
func verdict(t *testing.T, config Config, steps string, start func(*Case)) (outcome.Invariant, string) {
	t.Helper()
	got, err := replayText(t, config, onePartition+steps, start)
	require.NoError(t, err)
	return got.broken, got.why
}

func seek(m *kgo.Client, offset int64) {
	m.SetOffsets(map[string]map[int32]kgo.EpochOffset{"t": {0: {Epoch: -1, Offset: offset}}})
}

func TestCheckerJudgesConsumers(t *testing.T) {
	// The member is away while eight records are written, of which it fetches only the first four at once.
	const steps = `
#app do p
wait 2s
#app stop m
#app do p 3
wait 1s
#app do p 3
wait 1s
#app start m
wait 10s
#app do p
wait 10s
`
	commitAt := func(ctx context.Context, m *kgo.Client, offset int64) {
		commit(ctx, m, []*kgo.Record{{Topic: "t", Offset: offset - 1, LeaderEpoch: -1}})
	}
	for name, test := range map[string]struct {
		// at is called once, when the member has been given the record at offset after.
		after  int64
		at     func(context.Context, *kgo.Client)
		broken outcome.Invariant
		why    string
	}{
		"a correct member": {0, func(context.Context, *kgo.Client) {}, "", ""},
		"a seek forwards": {4, func(_ context.Context, m *kgo.Client) { seek(m, 9) },
			outcome.PollSkipped, "group g passes over offsets 5 to 8 of t-0 without fetching them"},
		"a seek behind its commit": {8, func(_ context.Context, m *kgo.Client) { seek(m, 1) },
			outcome.PollWentBack, "a member of group g goes back to offset 1 of t-0, behind its own commit of 9"},
		"a commit of what is in the log": {4, func(ctx context.Context, m *kgo.Client) { commitAt(ctx, m, 7) },
			outcome.CommitAhead, "group g commits past offsets 5 to 6 of t-0 without having fetched them"},
		"a commit that is off by one": {8, func(ctx context.Context, m *kgo.Client) { commitAt(ctx, m, 10) },
			outcome.CommitAhead, "group g commits offset 10 of t-0, where the log ends at 9"},
	} {
		t.Run(name, func(t *testing.T) {
			broken, why := verdict(t, Config{}, steps, func(c *Case) {
				producer(c, "p")
				done := false
				member(c, "m", func(ctx context.Context, m *kgo.Client, records []*kgo.Record) {
					reached := !done && records[len(records)-1].Offset == test.after
					if reached && test.after == 4 {
						m.PauseFetchTopics("t")
						defer m.ResumeFetchTopics("t")
					}
					if commit(ctx, m, records); reached {
						done = true
						test.at(ctx, m)
					}
				}, kgo.FetchMaxPartitionBytes(1))
			})
			assert.Equal(t, test.broken, broken)
			assert.Equal(t, test.why, why)
		})
	}
}

func TestRetryWithNewTimestampsIsADuplicate(t *testing.T) {
	broken, why := verdict(t, Config{}, "inject produce error=NOT_ENOUGH_REPLICAS_AFTER_APPEND after\n#app do write\nwait 20s\n", func(c *Case) {
		p := client(c, c.Dial, kgo.DisableIdempotentWrite(), kgo.RecordRetries(0))
		c.Cleanup(p.Close)
		c.Action("write", func(s *Step) {
			for p.ProduceSync(s.Context(), kgo.StringRecord("paid")).FirstErr() != nil {
				time.Sleep(time.Second)
			}
		})
	})
	assert.Equal(t, outcome.RecordDuplicated, broken, why)
}

func TestCheckerJudgesProducers(t *testing.T) {
	// The second write is sent while the first waits for its answer.
	const overtaken = "#app do p1\nwait 1s\ninject produce error=NOT_LEADER_OR_FOLLOWER delay=100ms\n#app do p1\nwait 20ms\n#app do p2\nwait 20s\n"
	const answerLost = "#app do p1\nwait 1s\ninject produce drop after\n#app do p1\nwait 20s\n"
	const leaderLost = "#app do p1\nwait 1s\ncut 1 from=2,3\n#app do p1\nwait 1s\ncrash 1\nwait 20s\n"
	plain := kgo.DisableIdempotentWrite()
	for name, test := range map[string]struct {
		steps   string
		options []kgo.Opt
		broken  outcome.Invariant
	}{
		"duplicated": {answerLost, []kgo.Opt{plain}, outcome.RecordDuplicated},
		"reordered":  {overtaken, []kgo.Opt{plain, kgo.MaxProduceRequestsInflightPerBroker(5)}, outcome.RecordReordered},
		"lost":       {leaderLost, []kgo.Opt{plain, kgo.RequiredAcks(kgo.LeaderAck())}, outcome.AckedRecordLost},
	} {
		t.Run(name, func(t *testing.T) {
			app := func(options ...kgo.Opt) func(*Case) {
				return func(c *Case) {
					p := client(c, c.Dial, options...)
					c.Cleanup(p.Close)
					write := func(s *Step) { p.ProduceSync(s.Context(), kgo.SliceRecord([]byte{byte(s.ID())})) }
					c.Action("p1", write)
					c.Action("p2", write)
				}
			}
			broken, why := verdict(t, Config{}, test.steps, app(test.options...))
			assert.Equal(t, test.broken, broken, why)
			broken, why = verdict(t, Config{}, test.steps, app())
			assert.Empty(t, broken, why)
		})
	}
}
