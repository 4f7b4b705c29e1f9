package importer

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/isrsim/isrsim/internal/engine"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/tool/describe"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

// rebuild imports a paste, and runs what that prints.
func rebuild(t require.TestingT, text string, options paste.Options) (string, *script.Session) {
	snapshot, err := paste.Read([]paste.File{{Name: "paste", Text: text}}, options)
	require.NoError(t, err)
	imported, err := Import(context.Background(), snapshot)
	require.NoError(t, err, text)
	parsed, err := script.Parse("imported", strings.NewReader(imported.String()))
	require.NoError(t, err)
	session := script.NewSession(script.Options{})
	require.NoError(t, session.Run(context.Background(), parsed), imported.String())
	return imported.String(), session
}

func fixtures(t *testing.T, names ...string) (text string) {
	for _, name := range names {
		data, err := os.ReadFile("../paste/testdata/" + name)
		require.NoError(t, err)
		text += string(data)
	}
	return text
}

func states(c *isrsim.Cluster) (all []string) {
	for _, topic := range c.Topics() {
		for _, p := range topic.Partitions {
			all = append(all, fmt.Sprint(p.Partition, p.Leader, p.Replicas, slices.Sorted(slices.Values(p.ISR)), p.Adding, p.Removing))
		}
	}
	return all
}

func TestARandomClusterIsRebuilt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := script.NewSession(script.Options{})
		do := func(format string, args ...any) {
			require.NoError(t, original.Exec(context.Background(), fmt.Sprintf(format, args...)))
		}
		do("cluster kafka=%s brokers=6", rapid.SampledFrom([]string{"1.1", "2.3", "2.8", "3.5", "3.9", "4.2", "4.4"}).Draw(t, "release"))
		do("topic t partitions=%d replication.factor=%d min.insync.replicas=%d",
			rapid.IntRange(1, 5).Draw(t, "partitions"), rapid.IntRange(2, 3).Draw(t, "replication factor"), rapid.IntRange(1, 2).Draw(t, "min ISR"))
		c := original.Cluster()
		if c.Profile().Has(rule.DescribeReassignments) && rapid.Bool().Draw(t, "moving") {
			do("produce t-0 count=20000 size=10KB batch=90")
			do("reassign t-0 replicas=%s throttle=10KB", kafka.FormatBrokers(rapid.Permutation(brokerList{1, 2, 3, 4, 5, 6}).Draw(t, "target")[:rapid.IntRange(2, 3).Draw(t, "new factor")]))
		}
		order := rapid.Permutation([]int{2, 3, 4, 5, 6}).Draw(t, "order")
		if rapid.Bool().Draw(t, "a restart moves leaders") {
			do("stop %d", order[0])
			do("start %d", order[0])
			do("wait 30s")
		}
		for _, id := range order[:rapid.IntRange(0, 4).Draw(t, "crashes")] {
			do("crash %d", id)
			do("wait 25s")
		}
		if rapid.Bool().Draw(t, "a follower lags") {
			do("cut %d from=%d", order[4], order[3])
			do("load t rate=5 acks=1")
			do("wait 1m")
		}

		options := paste.Options{Kafka: new(c.Profile().Version()), Size: new(int64(0))}
		for _, b := range c.Brokers() {
			if b.Status == isrsim.Running {
				options.Live = append(options.Live, b.ID)
			}
		}
		pasted := describe.Topics(c.Profile(), nil, (*engine.Cluster)(c).Image())
		text, rebuilt := rebuild(t, pasted, options)
		require.Equal(t, states(c), states(rebuilt.Cluster()), "%s\n%s", pasted, text)
		require.NotContains(t, text, "NOT REBUILT", pasted)
	})
}

func TestThrottlesAndSettingsAreRebuilt(t *testing.T) {
	text, session := rebuild(t, fixtures(t, "describe.txt", "configs.txt", "log-dirs.txt", "brokers.txt"), paste.Options{WriteRate: new(int64(megabyte))})
	assert.NotContains(t, text, "NOT REBUILT")
	assert.Contains(t, text, "min.cleanable.dirty.ratio=1 keeps the cleaner away")
	c := session.Cluster()
	assert.Equal(t, kafka.Settings{
		"cleanup.policy": "compact,delete", "min.cleanable.dirty.ratio": "1",
		"min.insync.replicas": "2", snapshot.LeaderReplicas: "0:1,0:2,0:3,1:1,1:2,1:3", snapshot.FollowerReplicas: "0:4,1:5",
	}, c.Topics()[0].Settings)
	assert.Equal(t, kafka.Settings{"num.replica.fetchers": "2", snapshot.FollowerRate: "10000000"}, c.Brokers()[4].Settings)

	// 6 GB at the 7 MB/s that the writes leave.
	require.NoError(t, session.Exec(t.Context(), "wait 13m"))
	require.NoError(t, session.Exec(t.Context(), "expect orders-1 adding=5"))
	require.NoError(t, session.Exec(t.Context(), "wait until orders-1 adding=none within=5m"))
}

func TestAnUnnoticedPlanIsRebuilt(t *testing.T) {
	text, session := rebuild(t, fixtures(t, "zookeeper.txt"), paste.Options{})
	assert.Contains(t, text, "\nexpect doctor cause=plan-unnoticed\n")
	require.NoError(t, session.Exec(t.Context(), "zk delete /prod/controller"))
	require.NoError(t, session.Exec(t.Context(), "wait until clicks-0 replicas=1,3"))
}

func TestWhatIsAssumedOrNotRebuiltIsSaid(t *testing.T) {
	const line = "Topic: t Partition: %d Leader: %s Replicas: %s Isr: %s\n"
	for pasted, want := range map[string]string{
		fmt.Sprintf(line, 2, "1", "1,2", "1"):                                               "made up to fill the numbers: t-0, t-1.",
		fmt.Sprintf(line, 0, "1", "1,2", "1"):                                               "Taken to be down, for being in no ISR: broker 2.",
		fmt.Sprintf(line, 0, "-1", "0", "0"):                                                "Broker 1 is made up",
		fmt.Sprintf(line, 0, "1", "1,2", "1") + fmt.Sprintf(line, 1, "2", "1,2,3", "1,2,3"): "keeps replicas behind on broker 2",
		fmt.Sprintf(line, 0, "none", "1", "1") + fmt.Sprintf(line, 1, "1", "1", "1"):        "# NOT REBUILT: expected t-0 leader=none, actual leader=1",
		fixtures(t, "generate.txt"):                                                         "\n# reassign audit-0 replicas=2,3 audit-1 replicas=3,2\n",
	} {
		text, _ := rebuild(t, pasted, paste.Options{})
		assert.Contains(t, text, want)
	}
}
