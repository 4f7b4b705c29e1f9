package apptest

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

var repeats = flag.Int("repeats", 10, "how often TestRunsRepeat runs each case")

func builtWith(key string) string {
	info, _ := debug.ReadBuildInfo()
	for _, setting := range info.Settings {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

func builtForBubbles() bool { return strings.Contains(builtWith("-tags"), "synctests") }

// client has franz-go's default settings.
func client(c *Case, dial Dialer, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.Addrs()...), kgo.Dialer(dial), kgo.DefaultProduceTopic("t"))...)
	require.NoError(c, err)
	return client
}

// producer adds an action that writes a few keyed records.
func producer(c *Case, name string) {
	p := client(c, c.Dial, kgo.ClientID(name))
	c.Cleanup(p.Close)
	c.Action(name, func(s *Step) {
		var records []*kgo.Record
		for i := range 1 + s.Choose(4) {
			text := fmt.Sprintf("%d.%d", s.ID(), i)
			records = append(records, kgo.KeyStringRecord(text, text))
		}
		p.ProduceSync(s.Context(), records...)
	})
}

// member adds a process that calls handle with each poll's records, between two rebalances.
func member(c *Case, name string, handle func(context.Context, *kgo.Client, []*kgo.Record), options ...kgo.Opt) {
	c.Process(name, func(ctx context.Context, dial Dialer) error {
		m := client(c, dial, append(options, kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"),
			kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(), kgo.Balancers(kgo.RangeBalancer()))...)
		defer m.CloseAllowingRebalance()
		for ; ctx.Err() == nil; m.AllowRebalance() {
			if records := m.PollFetches(ctx).Records(); len(records) > 0 {
				handle(ctx, m, records)
			}
		}
		return nil
	})
}

func commit(ctx context.Context, m *kgo.Client, records []*kgo.Record) {
	_ = m.CommitRecords(ctx, records...)
}

func twoProducersAndAGroupOfTwo(c *Case) {
	producer(c, "p1")
	producer(c, "p2")
	member(c, "a", commit)
	member(c, "b", commit)
}

func TestCorrectClientsBreakNoInvariant(t *testing.T) {
	Check(t, Config{Topics: []string{"t"}, Cases: 30}, twoProducersAndAGroupOfTwo)
}

const failover = `
cluster brokers=3 offsets.topic.num.partitions=1
topic t partitions=6 replication.factor=3 min.insync.replicas=2
#app begins
#app do p1 3
#app do p2 3
wait 10s
#app do p1 3
#app do p2 2
crash 1
#app do p1 3
#app do p2 3
wait 15s
#app crash a
#app do p2 3
start 1
wait 50s
#app start a
#app do p1 1
wait 10s
`

// usualDigest returns in how many runs the most frequent digest came.
func usualDigest(t *testing.T, runs int, scenario string, start func(*Case)) int {
	counts := map[string]int{}
	for range runs {
		report := Replay(t, Config{}, scenario, start)
		require.Positive(t, report.Acked)
		counts[report.Digest]++
	}
	t.Log(counts)
	return slices.Max(slices.Collect(maps.Values(counts)))
}

func TestRunsRepeat(t *testing.T) {
	if builtWith("-race") == "true" {
		t.Skip("the race detector shuffles goroutines on purpose")
	}
	assert.GreaterOrEqual(t, usualDigest(t, *repeats, failover, twoProducersAndAGroupOfTwo), *repeats*8/10)
}
