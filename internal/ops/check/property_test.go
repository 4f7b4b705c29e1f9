package check

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

func TestMain(m *testing.M) {
	seeded.Rapid()
	_ = flag.Set("rapid.checks", "25") // the command line is read later, and wins
	m.Run()
}

// holders have the replicas. Broker 6 has none, and is ZooKeeper's controller.
var holders = brokerList{1, 2, 3, 4, 5}

// original is a cluster with a past, of which a verdict sees only what kafka-topics prints.
type original struct {
	*script.Session
	t       *rapid.T
	ctx     context.Context
	printed *strings.Builder
	flags   []string
	down    brokerList
	names   []string
}

func (o *original) do(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	o.t.Log(line)
	require.NoError(o.t, o.Exec(o.ctx, line))
}

func (o *original) write() {
	for _, name := range o.names {
		o.do("produce %s acks=1 timeout=1s", name)
		o.do("produce %s timeout=1s", name)
	}
}

func some(t *rapid.T, label string, least, most int) brokerList {
	return rapid.Permutation(holders).Draw(t, label)[:rapid.IntRange(least, most).Draw(t, label+" count")]
}

// drawOriginal may crash a broker, and cut one off from the other holders so that replicas on live brokers fall behind.
func drawOriginal(ctx context.Context, t *rapid.T) *original {
	release := rapid.SampledFrom([]string{"2.8 zookeeper", "3.6 kraft", "3.9 kraft", "4.4 kraft", "2.2 zookeeper"}).Draw(t, "release")
	version, store, _ := strings.Cut(release, " ")
	o := &original{t: t, ctx: ctx, printed: &strings.Builder{}, flags: []string{"kafka=" + version, "metadata=" + store}}
	o.Session = script.NewSession(script.Options{Output: o.printed, Quiet: true})
	t.Cleanup(func() { _ = o.Close() })
	o.do("cluster kafka=%s metadata=%s brokers=6 controller=6", version, store)
	for n := range rapid.IntRange(1, 3).Draw(t, "topics") {
		factor := rapid.SampledFrom([]int{3, 2, 1, 4}).Draw(t, "factor")
		var lists []string
		for p := range 3 {
			lists, o.names = append(lists, kafka.FormatBrokers(some(t, "replicas", factor, factor))), append(o.names, fmt.Sprintf("t%d-%d", n, p))
		}
		o.do("topic t%d replicas=%s min.insync.replicas=%d unclean.leader.election.enable=%t",
			n, strings.Join(lists, "/"), rapid.IntRange(1, factor).Draw(t, "min ISR"), rapid.IntRange(0, 3).Draw(t, "unclean") == 3)
	}
	o.do("topic each replicas=1/2/3/4/5") // so that the paste names every holder
	o.names = append(o.names, "each-0", "each-1", "each-2", "each-3", "each-4")
	o.write()
	for _, id := range some(t, "cut", 0, 1) {
		o.do("cut %v from=%s", id, kafka.FormatBrokers(brokers.Without(holders, id)))
		o.write()
		o.do("wait 1m")
	}
	if rapid.IntRange(0, 3).Draw(t, "move") == 3 { // it stays open if it needs the broker that is cut off
		o.do("reassign t0-0 replicas=%s", kafka.FormatBrokers(some(t, "target", 2, 3)))
		o.do("wait 1m")
	}
	o.down = some(t, "down", 0, 1)
	for _, id := range o.down {
		o.do("crash %v", id)
		o.do("wait 1m")
	}
	o.write()
	o.do("wait 1m")
	return o
}

func (o *original) described(t *testing.T) *snapshot.Snapshot {
	o.printed.Reset()
	o.do("show describe")
	o.t.Log(o.printed.String())
	return read(t, o.printed.String(), append(o.flags, "live-brokers=6,"+kafka.FormatBrokers(brokers.Without(holders, o.down...)))...)
}

// harmedSince returns the partitions that have gone offline, and those that have begun to refuse acks=all.
func (o *original) harmedSince(before isrsim.Health) (offline, refusing []string) {
	since := func(now []kafka.TopicPartition, before ...[]kafka.TopicPartition) []string {
		return verdict.Names(slices.DeleteFunc(now, func(id kafka.TopicPartition) bool { return slices.Contains(slices.Concat(before...), id) }))
	}
	now := o.Cluster().Health()
	return since(now.Offline, before.Offline), since(now.UnderMinISR, before.Offline, before.UnderMinISR)
}

func TestPropertyVerdictIsWhatHappens(t *testing.T) {
	certain, unsafe, runs := 0, 0, 0
	rapid.Check(t, func(rt *rapid.T) {
		o := drawOriginal(t.Context(), rt)
		struck, lose := some(rt, "struck", 1, 2), rapid.Bool().Draw(rt, "lose")
		list := kafka.FormatBrokers(struck)
		asked := Outage{Stop: list}
		if lose {
			asked = Outage{Lose: list}
		}
		v, err := WhatIf(t.Context(), o.described(t), asked)
		require.NoError(rt, err)
		rt.Log(v.Text(true), v.Scenario)
		if runs++; len(v.Missing) > 0 {
			return
		}
		if certain++; slices.ContainsFunc(v.Topics(verdict.Unsafe), func(name string) bool { return name != "each" }) {
			unsafe++
		}

		before, lostBefore := o.Cluster().Health(), o.Cluster().Report().Losses
		if up := brokers.Without(struck, o.down...); up != nil {
			o.do("%s %s", map[bool]string{true: "crash", false: "stop"}[lose], kafka.FormatBrokers(up))
		}
		o.do("wait 1m")
		offline, refusing := o.harmedSince(before)
		require.Equal(rt, offline, field(v, "offline"))
		require.Subset(rt, field(v, "under_min_isr"), refusing)
		require.Subset(rt, verdict.Names(o.Cluster().Health().UnderMinISR), field(v, "under_min_isr"))
		if lose {
			for _, id := range struck {
				o.do("disk %v wipe", id)
			}
			o.do("start %s", list)
			o.do("wait 1m")
		}
		// A paste does not show whether a replica out of sync lacks a committed record, so the verdict may fear more than happens.
		committed, all := []string{}, []string{}
		for _, loss := range o.Cluster().Report().Losses {
			old := slices.ContainsFunc(lostBefore, func(l outcome.Loss) bool { return l.Partition == loss.Partition })
			if all = append(all, loss.Partition.String()); loss.Committed && !old {
				committed = append(committed, loss.Partition.String())
			}
		}
		require.Subset(rt, field(v, "lost"), committed)
		require.Subset(rt, all, field(v, "lost"))
	})
	require.Greater(t, certain, runs*3/4, "too few verdicts were certain to compare")
	require.Greater(t, unsafe, runs/5)
	require.Less(t, unsafe, certain)
}

func TestPropertyOneOfEachKindStandsForAll(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		c, err := newCluster(drawOriginal(t.Context(), rt).described(t))
		require.NoError(rt, err)
		o := outage{stop: brokers.Sorted(some(rt, "stop", 0, 2))}
		o.lose = brokers.Sorted(brokers.Without(some(rt, "lose", 0, 2), o.stop...))
		whole, _, err := c.try(t.Context(), sampleOf(c.partitions, nil), c.ids, o)
		require.NoError(rt, err)
		sampled, _, err := c.try(t.Context(), sampleOf(c.partitions, func(p *partition) string { return c.kind(p, o.role) }), c.ids, o)
		require.NoError(rt, err)
		for i, f := range whole {
			if !f.doubtful && !sampled[i].doubtful {
				require.Equal(rt, []harm{f.outage(), f.worst()}, []harm{sampled[i].outage(), sampled[i].worst()}, c.partitions[i].ID)
			}
		}
	})
}

func TestPropertyARollHarmsOnlyItsBlockers(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		o := drawOriginal(t.Context(), rt)
		v, err := Roll(t.Context(), o.described(t))
		require.NoError(rt, err)
		rt.Log(v.Text(true))
		blocked := []string{}
		for _, b := range field(v, "blockers").([]blocker) {
			blocked = append(blocked, b.Partitions...)
		}
		batches := field(v, "batches").([]brokerList)
		require.ElementsMatch(rt, append(brokerList{6}, holders...), slices.Concat(batches...))
		before := o.Cluster().Health()
		for _, batch := range batches {
			if slices.Contains(batch, 6) {
				batch = brokers.Without(batch, 6) // as the controller it would move to a broker that is cut off
			}
			if up := brokers.Without(batch, o.down...); up != nil {
				o.do("stop %s", kafka.FormatBrokers(up))
				o.do("wait 30s")
				offline, refusing := o.harmedSince(before)
				require.Subset(rt, blocked, append(offline, refusing...))
			}
			if batch != nil {
				o.do("start %s", kafka.FormatBrokers(batch))
			}
			o.do("heal")
			o.do("wait 1m")
		}
	})
}
