package doctor_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/ops/doctor"
)

var brokenClusters = flag.Int("clusters", 20, "how many clusters to break and mend")

func anyOf[T any](d *rand.Rand, items ...T) T { return items[d.IntN(len(items))] }

// breakCluster builds a cluster, and does it some random harm. It passes over a line that makes no sense, such as crashing the dead.
func breakCluster(t *testing.T, seed int) rig {
	d := rand.New(rand.NewPCG(uint64(seed), 0))
	some := func(n int) string {
		ids := []int{1, 2, 3, 4}
		d.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
		return list(ids[:n]...)
	}
	factor := 1 + d.IntN(3)
	r := rigOf(t, "cluster kafka=%s brokers=4 seed=%d", anyOf(d, append([]string{"0.8.2", "2.0", "4.0"}, everywhere...)...), seed)
	r.do("topic t replicas=%s/%s min.insync.replicas=%d unclean.leader.election.enable=%v", some(factor), some(factor), 1+d.IntN(factor), d.IntN(5) == 0)
	r.do("topic u replicas=%s", some(2))
	for range 1 + d.IntN(6) {
		tp := anyOf(d, "t-0", "t-1", "u-0")
		_ = r.Exec(t.Context(), "produce "+tp+" count=2 timeout=2s")
		line := anyOf(d, "crash ID", "crash ID", "stop ID", "stop ID", "poweroff ID", "pause ID", "start ID", "cut ID", "cut ID from=OTHER", "disk ID fail", "disk ID size=1",
			"reassign P replicas=LIST additional", "reassign P replicas=LIST", "reassign P replicas=LIST throttle=1", "crash quorum", "delete topic u")
		_ = r.Exec(t.Context(), strings.NewReplacer("ID", some(1), "OTHER", some(1), "LIST", some(1+d.IntN(3)), "P", tp).Replace(line))
		r.do("wait %s", anyOf(d, "1s", "25s", "25s"))
	}
	r.do("wait 1m")
	return r
}

// carryOut plays a trial's scenario as text, and lets as much time pass as the trial says.
func (r rig) carryOut(trial doctor.Trial) {
	for line := range strings.Lines(trial.Scenario) {
		r.do("%s", strings.TrimSpace(line))
	}
	r.do("wait %v", trial.Took+time.Minute)
}

func (r rig) health() engine.Health { return (*engine.Cluster)(r.Cluster()).Health() }

func (r rig) lost() int64 { return r.Cluster().Report().Lost }

// changes matches a line that is not a comment, and whose command does more than look.
func changes(line string) bool {
	return !strings.HasPrefix(line, "#") && slices.ContainsFunc([]string{"--alter", "--cancel", "--execute", "-start", "-stop", " delete ", " create ", "election"},
		func(word string) bool { return strings.Contains(line, word) })
}

// next returns the advice that an operator would follow: the first that is safe, or else the first that has a price.
func next(findings []doctor.Finding) (doctor.Finding, doctor.Trial, bool) {
	for _, verdict := range []string{doctor.Safe, doctor.Costly} {
		for _, f := range findings {
			for _, trial := range []doctor.Trial{f.FixTrial, f.LastResortTrial} {
				if trial.Verdict == verdict && !strings.Contains(trial.Summary, "other fixes") {
					return f, trial, true
				}
			}
		}
	}
	return doctor.Finding{}, doctor.Trial{}, false
}

// The operator follows one piece of advice and asks again. Each must do what its trial says, and in the end nothing may be wrong.
func TestPropertyFollowingTheAdviceHealsTheCluster(t *testing.T) {
	followed := map[string]int{}
	for seed := range *brokenClusters {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := breakCluster(t, seed)
			for round := 0; ; round++ {
				digest := r.Cluster().Report().Digest
				d := r.examine()
				require.Equal(t, digest, r.Cluster().Report().Digest)
				if d.Findings == nil {
					return
				}
				story := fmt.Sprintf("%v\n%s", r.Scenario(), d.Text(true))
				require.Less(t, round, 12, story)
				for _, f := range d.Findings {
					require.True(t, f.Cause != doctor.Undecided && f.Candidates == nil, story)
					for text, trial := range map[string]doctor.Trial{f.Fix: f.FixTrial, f.LastResort: f.LastResortTrial} {
						require.NotEqual(t, doctor.Untried, trial.Verdict, story)
						require.True(t, trial.Verdict == doctor.Safe || !slices.ContainsFunc(strings.Split(text, "\n"), changes), story)
					}
				}
				f, trial, ok := next(d.Findings)
				require.True(t, ok, "there is no way on:\n%s", story)
				followed[trial.Verdict]++
				r.requirePromise(f, trial, d.Findings[0].Cause != doctor.StoreDown, story+"\nfollowing\n"+trial.Scenario)
			}
		})
	}
	require.NotZero(t, followed[doctor.Safe])
}

// requirePromise carries out some advice. The metadata shows what is offline only while its store is up.
func (r rig) requirePromise(f doctor.Finding, trial doctor.Trial, metadataTrue bool, story string) {
	lost, before := r.lost(), r.health()
	r.carryOut(trial)
	require.Equal(r.t, trial.Lost, max(r.lost()-lost, 0), story)
	if after := r.health(); metadataTrue {
		require.Subset(r.t, slices.Concat(before.Offline, trial.Worse), after.Offline, story)
		require.Subset(r.t, slices.Concat(before.Offline, before.UnderMinISR, trial.Worse), after.UnderMinISR, story)
	}
	if trial.Took > 0 {
		require.False(r.t, slices.ContainsFunc(doctor.Glance((*engine.Cluster)(r.Cluster())).Findings, func(g doctor.Finding) bool {
			return g.Cause == f.Cause && g.Partition == f.Partition && slices.Equal(g.Brokers, f.Brokers)
		}), story)
	}
}
