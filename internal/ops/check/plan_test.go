package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

const gigabyte = 1_000_000_000

func moving(topic string, n int32, to ...kafka.BrokerID) []kafka.Move {
	return []kafka.Move{{Partition: kafka.TopicPartition{Topic: topic, Partition: n}, Replicas: to}}
}

func TestPlanFlaws(t *testing.T) {
	// Broker 6 is down.
	cluster := racked("abcab") + described("t", two, "1,2,3", "1,4,2", "1,2,6/1,2") + described("gone", "", "6/") + described("one", "", "1")
	cluster = strings.Replace(cluster, "Leader: \t", "Leader: none\t", 1)
	for name, c := range map[string]struct {
		moves            []kafka.Move
		unsafe, warnings []string
	}{
		"sound":               {moves: moving("t", 0, 4, 2, 3)},
		"only the order":      {moves: moving("t", 0, 3, 2, 1)},
		"off a dead broker":   {moves: moving("t", 2, 1, 2, 3)},
		"two in a rack":       {moves: moving("t", 0, 1, 4, 3), unsafe: []string{"t:shared-rack"}},
		"as bad as before":    {moves: moving("t", 1, 1, 4, 5), warnings: []string{"t:still-shared-rack"}},
		"a rack is emptied":   {moves: moving("t", 0, 1, 2, 4), warnings: []string{"t:fewer-racks"}},
		"fewer replicas":      {moves: moving("t", 0, 1, 3), unsafe: []string{"t:lower-factor"}},
		"fewer than min ISR":  {moves: moving("t", 0, 3), unsafe: []string{"t:lower-factor", "t:below-min-isr"}},
		"more replicas":       {moves: moving("one", 0, 1, 2), warnings: []string{"one:higher-factor"}},
		"an unknown broker":   {moves: moving("t", 0, 9, 2, 3), unsafe: []string{"refused", "t:unknown-broker"}},
		"a dead broker":       {moves: moving("t", 0, 6, 2, 3), unsafe: []string{"refused", "t:dead-broker"}},
		"no leader":           {moves: moving("gone", 0, 1), unsafe: []string{"gone:no-leader"}},
		"a partition too far": {moves: slices.Concat(moving("t", 0, 4, 2, 3), moving("t", 3, 1, 2, 3)), unsafe: []string{"t:unknown-partition"}},
	} {
		t.Run(name, func(t *testing.T) {
			v, err := Plan(t.Context(), read(t, cluster, "kafka=2.8"), c.moves, Figures{})
			require.NoError(t, err)
			assert.ElementsMatch(t, c.unsafe, causes(v, verdict.Unsafe), v.Text(true))
			assert.ElementsMatch(t, c.warnings, causes(v, verdict.Warning), v.Text(true))
			replay(t, v.Scenario)
		})
	}
}

func TestAPlanThatNeedsADeadBrokerMindsItsDisk(t *testing.T) {
	cluster := racked("abc") + described("t", two, "1,2,3", "1,2,4/1,2")
	for version, warned := range map[string]bool{"4.4": true, "3.9": false} {
		v, err := Plan(t.Context(), read(t, cluster, "kafka="+version), moving("t", 0, 4, 2, 3), Figures{})
		require.NoError(t, err)
		assert.Equal(t, warned, slices.Contains(causes(v, verdict.Warning), "emptied-segment"), v.Text(true))
	}
}

func TestPlanBesideARunningMove(t *testing.T) {
	running := "\tTopic: m\tPartition: 0\tLeader: 1\tReplicas: 4,1\tIsr: 1\tAdding Replicas: 4\tRemoving Replicas: 1\n"
	v, err := Plan(t.Context(), read(t, racked("abca")+running+described("t", two, "1,2,3"), "kafka=3.9"), moving("t", 0, 4, 2, 3), Figures{})
	require.NoError(t, err)
	assert.True(t, v.Safe(), v.Text(true))
	assert.Equal(t, []string{"move-running"}, causes(v, verdict.Warning))
	assert.Contains(t, replay(t, v.Scenario), "additional")
}

func TestPlanCosts(t *testing.T) {
	ask := func(figures Figures, flags ...string) *verdict.Verdict {
		s := read(t, racked("abca")+described("t", two, "1,2,3", "2,3,1"), append(flags, "kafka=3.9")...)
		v, err := Plan(t.Context(), s, slices.Concat(moving("t", 0, 4, 2, 3), moving("t", 1, 2, 3, 4)), figures)
		require.NoError(t, err)
		return v
	}
	size, none := new(int64(100*gigabyte)), new(int64)

	v := ask(Figures{Size: size, WriteRate: none, DiskSize: new(int64(200 * gigabyte))}, "throttle=10MB")
	assert.Equal(t, "YES: the plan may run.", v.Headline())
	assert.EqualValues(t, 200*gigabyte, field(v, "bytes"))
	assert.InEpsilon(t, 20_000_000, field(v, "time_ms"), 0.15, "both go through the one follower's throttle")
	assert.Contains(t, field(v, "bottleneck"), "Broker 4 has follower.replication.throttled.rate")
	assert.Contains(t, v.Text(false), "extended")

	v = ask(Figures{Size: size, DiskSize: new(int64(199 * gigabyte)), Bandwidth: new(int64(100_000_000))})
	assert.Equal(t, []string{"disk-too-small"}, causes(v, verdict.Unsafe))
	assert.InEpsilon(t, 2_000_000, field(v, "time_ms"), 0.15)

	v = ask(Figures{Size: size, WriteRate: new(int64(6_000_000))}, "throttle=10MB")
	assert.Equal(t, []string{"never-catches-up"}, causes(v, verdict.Unsafe))
	assert.Equal(t, []string{"the size of the disks"}, missing(v))

	v = ask(Figures{})
	assert.Equal(t, []string{"the size of t-0, t-1"}, missing(v))
	assert.EqualValues(t, 0, field(v, "time_ms"))
}

func TestDrainEvensOutBytes(t *testing.T) {
	s := read(t, racked("aaa")+described("t", "", "1", "1", "1", "1", "2"), "kafka=3.9")
	for n, size := range []int64{10, 40, 20, 30, 20} {
		s.Partitions[n].Size = new(size * 1000)
	}
	_, moves, err := Drain(t.Context(), s, 1, Figures{})
	require.NoError(t, err)
	assert.Equal(t, slices.Concat(moving("t", 0, 2), moving("t", 1, 3), moving("t", 2, 3), moving("t", 3, 2)), moves, "60 KB on each")
}

func TestDrainWithNowhereToGo(t *testing.T) {
	s := read(t, racked("abc")+described("t", two, "1,2,3")+described("one", "", "1"))
	v, moves, err := Drain(t.Context(), s, 1, Figures{})
	require.NoError(t, err)
	assert.Nil(t, moves, "half a plan would pass for a whole one")
	assert.Equal(t, []string{"t:no-spare-broker"}, causes(v, verdict.Unsafe))

	_, _, err = Drain(t.Context(), s, 7, Figures{})
	assert.ErrorContains(t, err, "does not show broker 7")
}

func TestPropertyADrainEmptiesTheBrokerAndPassesTheCheck(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		racks := rapid.StringMatching("[abc]{5}").Draw(r, "racks")
		drained := rapid.SampledFrom(holders).Draw(r, "drained")
		text := racked(racks)
		for n := range rapid.IntRange(1, 3).Draw(r, "topics") {
			factor := rapid.IntRange(1, 4).Draw(r, "factor")
			var partitions []string
			for range rapid.IntRange(1, 6).Draw(r, "partitions") {
				partitions = append(partitions, kafka.FormatBrokers(some(r, "replicas", factor, factor)))
			}
			text += described(fmt.Sprint("t", n), "", partitions...)
		}
		s := read(t, text, "throttle=10MB", "kafka="+rapid.SampledFrom([]string{"0.11", "2.3", "2.8", "3.9", "4.4"}).Draw(r, "release"))
		var bytes int64
		for _, p := range s.Partitions {
			if p.Size = new(rapid.Int64Range(0, 20_000_000).Draw(r, "size")); slices.Contains(p.Replicas, drained) {
				bytes += *p.Size
			}
		}
		v, moves, err := Drain(t.Context(), s, drained, Figures{})
		require.NoError(r, err)
		require.True(r, v.Safe(), v.Text(true))
		require.Equal(r, bytes, field(v, "bytes"), "only the broker's own replicas are copied")

		spread := func(ids brokerList) int {
			var names []byte
			for _, id := range ids {
				names = append(names, racks[id-1])
			}
			slices.Sort(names)
			return len(slices.Compact(names))
		}
		after := map[*snapshot.Partition]brokerList{}
		for _, move := range moves {
			after[s.Find(move.Partition)] = move.Replicas
		}
		others := brokers.Without(holders, brokerList{drained}...)
		for _, p := range s.Partitions {
			to := after[p]
			if require.Equal(r, slices.Contains(p.Replicas, drained), to != nil, p.ID); to != nil {
				require.Len(r, slices.Compact(brokers.Sorted(to)), len(p.Replicas))
				require.Equal(r, brokerList{drained}, brokers.Without(p.Replicas, to...))
				require.GreaterOrEqual(r, spread(to), min(spread(p.Replicas), spread(others)), "%v goes to %v", p.ID, to)
			}
		}
		if moves != nil {
			checked, err := Plan(t.Context(), s, moves, Figures{})
			require.NoError(r, err)
			require.True(r, checked.Safe(), checked.Text(true))
		}
	})
}

func TestALargePlanIsSampled(t *testing.T) {
	partitions := slices.Repeat([]string{"1,2,3", "2,3,1", "3,1,2"}, mostWhole/2)
	v, moves, err := Drain(t.Context(), read(t, racked("abca")+described("t", two, partitions...), "kafka=3.9"), 1, Figures{})
	require.NoError(t, err)
	assert.Len(t, moves, len(partitions))
	assert.True(t, v.Safe(), v.Text(true))
	assert.Contains(t, replay(t, v.Scenario), "more of its kind")
}

// BenchmarkDrain empties one broker of a cluster in three racks, whose partitions hold 1 to 50 GB.
func BenchmarkDrain(b *testing.B) {
	for _, size := range []struct{ brokers, partitions int }{{9, 600}, {60, 200_000}} {
		partitions := make([]string, size.partitions)
		for n := range partitions {
			at := func(k int) kafka.BrokerID { return kafka.BrokerID((n+k+3*k*(n/size.brokers))%size.brokers + 1) }
			partitions[n] = kafka.FormatBrokers(brokerList{at(0), at(1), at(2)})
		}
		s := read(b, racked(strings.Repeat("abc", size.brokers/3))+described("t", two, partitions...), "kafka=3.9", "throttle=50MB")
		for n, p := range s.Partitions {
			p.Size = new(int64(1+n%50) * gigabyte)
		}
		b.Run(fmt.Sprint(size.partitions), func(b *testing.B) {
			for b.Loop() {
				_, _, err := Drain(b.Context(), s, 1, Figures{})
				require.NoError(b, err)
			}
		})
	}
}
