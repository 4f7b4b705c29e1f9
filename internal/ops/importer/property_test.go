package importer

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/tool/describe"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

func states(c *isrsim.Cluster) (all []string) {
	for _, topic := range c.Topics() {
		for _, p := range topic.Partitions {
			all = append(all, fmt.Sprint(p.Partition, p.Leader, p.Replicas, slices.Sorted(slices.Values(p.ISR)), p.ELR, p.LastKnownELR, p.Adding, p.Removing))
		}
	}
	return all
}

// broken returns a cluster that has had some of: a move, a restart, followers that lag, a failed log directory and crashes.
func broken(t *rapid.T, withDirs bool) *script.Session {
	original := script.NewSession(script.Options{})
	do := func(format string, args ...any) {
		require.NoError(t, original.Exec(context.Background(), fmt.Sprintf(format, args...)))
	}
	release, dirs := rapid.SampledFrom([]string{"4.4", "4.2", "3.9", "3.5", "2.8", "2.7", "2.3", "1.1", "0.10.0", "0.8.2"}).Draw(t, "release"), 1
	if withDirs && release != "3.5" && release[0] != '0' {
		dirs = 2
	}
	do("cluster kafka=%s brokers=6 dirs=%d", release, dirs)
	partitions := rapid.IntRange(1, 5).Draw(t, "partitions")
	do("topic t partitions=%d replication.factor=%d min.insync.replicas=%d unclean.leader.election.enable=false",
		partitions, rapid.IntRange(2, 3).Draw(t, "replication factor"), rapid.IntRange(1, 2).Draw(t, "min ISR"))
	do("fill t size=1GB")
	if original.Cluster().Profile().Has(rule.DescribeReassignments) && rapid.Bool().Draw(t, "moving") {
		target := rapid.Permutation(brokerList{1, 2, 3, 4, 5, 6}).Draw(t, "target")[:rapid.IntRange(2, 3).Draw(t, "new factor")]
		do("stall %v partitions=t-0", target[rapid.IntRange(0, 1).Draw(t, "slow target")])
		do("reassign t-0 replicas=%s", kafka.FormatBrokers(target))
		do("wait 10s")
	}
	order := rapid.Permutation([]int{2, 3, 4, 5, 6}).Draw(t, "order")
	if rapid.Bool().Draw(t, "a restart moves leaders") {
		do("restart %d", order[0])
		do("wait 30s")
	}
	for range rapid.IntRange(0, 3).Draw(t, "lagging") {
		do("stall %d partitions=t-%d", rapid.IntRange(1, 6).Draw(t, "laggard"), rapid.IntRange(0, partitions-1).Draw(t, "of"))
		do("fill t size=1MB")
		do("wait 50s")
	}
	if dirs > 1 && rapid.Bool().Draw(t, "a directory fails") {
		do("disk %d fail dir=2", order[4])
		do("wait 25s")
	}
	for _, id := range order[:rapid.IntRange(0, 4).Draw(t, "crashes")] {
		do("crash %d", id)
		do("wait 25s")
	}
	return original
}

func TestARandomClusterIsRebuiltFromItsDescription(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := broken(t, false)
		c := original.Cluster()
		options := paste.Options{Kafka: new(c.Profile().Version()), Size: new(rapid.SampledFrom([]int64{0, 5e9}).Draw(t, "size"))}
		for _, b := range c.Brokers() {
			if b.Status == isrsim.Running {
				options.Live = append(options.Live, b.ID)
			}
		}
		pasted := describe.Topics(c.Profile(), nil, (*engine.Cluster)(c).Image())
		text, rebuilt := rebuild(t, pasted, options)
		story := original.Scenario().String() + pasted + text
		require.Equal(t, states(c), states(rebuilt.Cluster()), story)
		require.NotContains(t, text, "NOT REBUILT", story)
		require.NoError(t, rebuilt.Exec(context.Background(), "expect acked=0 lost=0 violation=none"), story)
		for _, p := range rebuilt.Cluster().Topics()[0].Partitions {
			require.InDelta(t, p.LEO, p.HW, float64(len(p.ELR)), "the data of %v must be committed, or its loss would not count\n%s", p.Partition, story)
		}
	})
}

func TestARandomClusterIsRebuiltWithItsSizesAndDirectories(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := broken(t, true)
		want := snapshot.Of((*engine.Cluster)(original.Cluster()))
		r, err := Rebuild(context.Background(), want)
		require.NoError(t, err, original.Scenario().String())
		_, err = r.Copy(context.Background()) // the first is the cluster that was built, and the second a replay
		require.NoError(t, err)
		rebuilt, err := r.Copy(context.Background())
		require.NoError(t, err)
		story := original.Scenario().String() + r.Scenario().String()
		require.Equal(t, states(original.Cluster()), states(rebuilt.Cluster()), story)
		require.Empty(t, r.Differences, story)
		for i, p := range snapshot.Of((*engine.Cluster)(rebuilt.Cluster())).Partitions {
			require.Equal(t, want.Partitions[i].Offline, p.Offline, story)
			for id, l := range want.Partitions[i].Logs {
				// What a replica of the ELR has beyond the HW is not rebuilt, nor what a deposed leader has beyond the new one.
				if p.Leader != kafka.NoBroker && !slices.Contains(p.ELR, id) {
					require.InDelta(t, min(l.Bytes, want.Partitions[i].Logs[p.Leader].Bytes), p.Logs[id].Bytes, 2*tokenBytes, "%v@%v\n%s", p.ID, id, story)
				}
			}
		}
	})
}
