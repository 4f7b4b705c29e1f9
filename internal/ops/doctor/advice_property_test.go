package doctor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/doctor"
)

// breakCluster builds a cluster, and does it some random harm. It passes over a line that makes no sense, such as crashing the dead.
func breakCluster(t *rapid.T) rig {
	r := newRig(t)
	release := rapid.SampledFrom(append([]string{"0.8.2", "2.0", "4.0"}, everywhere...)).Draw(t, "release")
	r.do("cluster kafka=%s brokers=4 seed=%d", release, rapid.IntRange(1, 1000).Draw(t, "seed"))
	some := func(n int) string { return list(rapid.Permutation([]int{1, 2, 3, 4}).Draw(t, "brokers")[:n]...) }
	factor := rapid.IntRange(1, 3).Draw(t, "factor")
	r.do("topic t replicas=%s/%s min.insync.replicas=%d unclean.leader.election.enable=%v", some(factor), some(factor),
		rapid.IntRange(1, factor).Draw(t, "min ISR"), rapid.IntRange(0, 4).Draw(t, "unclean") == 0)
	r.do("topic u replicas=%s", some(2))
	for range rapid.IntRange(1, 7).Draw(t, "faults") {
		tp := rapid.SampledFrom([]string{"t-0", "t-1", "u-0"}).Draw(t, "partition")
		_ = r.Exec(t.Context(), "produce "+tp+" count=2 timeout=2s")
		line := rapid.SampledFrom([]string{
			"crash ID", "crash ID", "stop ID", "stop ID", "poweroff ID", "pause ID", "start ID", "cut ID", "cut ID from=OTHER", "disk ID fail", "disk ID size=1",
			"reassign P replicas=LIST additional", "reassign P replicas=LIST", "reassign P replicas=LIST throttle=1", "crash quorum", "delete topic u",
		}).Draw(t, "fault")
		_ = r.Exec(t.Context(), strings.NewReplacer("ID", some(1), "OTHER", some(1), "LIST", some(rapid.IntRange(1, 3).Draw(t, "target")), "P", tp).Replace(line))
		r.do("wait %s", rapid.SampledFrom([]string{"1s", "1m", "1m"}).Draw(t, "pause"))
	}
	r.do("wait 2m")
	return r
}

// follow plays a trial's scenario, as text, on a fork of the session, and lets as much time pass as the trial says.
func (r rig) follow(t *rapid.T, trial doctor.Trial) rig {
	session, err := r.Mark().Fork(t.Context(), script.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	fork := rig{t, session}
	for line := range strings.Lines(trial.Scenario) {
		fork.do("%s", strings.TrimSpace(line))
	}
	fork.do("wait %v", trial.Took+time.Minute)
	return fork
}

func (r rig) health() engine.Health { return (*engine.Cluster)(r.Cluster()).Health() }

func (r rig) lost() int64 { return r.Cluster().Report().Lost }

// changes matches a line that is not a comment, and whose command does more than look.
func changes(line string) bool {
	return !strings.HasPrefix(line, "#") && slices.ContainsFunc([]string{"--alter", "--cancel", "--execute", "-start", "-stop", " delete ", " create ", "election"},
		func(word string) bool { return strings.Contains(line, word) })
}

func TestPropertyAdviceDoesWhatItPromises(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		r := breakCluster(t)
		defer r.Close() //nolint:errcheck // it has nothing to save
		digest := r.Cluster().Report().Digest
		d := r.examine()
		require.Equal(t, digest, r.Cluster().Report().Digest)
		story := fmt.Sprintf("%v\n%s", r.Scenario(), d.Text(true))
		for _, f := range d.Findings {
			require.NotEqual(t, doctor.Undecided, f.Cause, story)
			require.Empty(t, f.Candidates, story)
			for text, trial := range map[string]doctor.Trial{f.Fix: f.FixTrial, f.LastResort: f.LastResortTrial} {
				seen[trial.Verdict]++
				require.NotEqual(t, doctor.Untried, trial.Verdict, story)
				require.True(t, trial.Verdict == doctor.Safe || !slices.ContainsFunc(strings.Split(text, "\n"), changes), story)
				if trial.Verdict == "" || strings.Contains(trial.Summary, "other fixes") {
					continue
				}
				if trial.Verdict == doctor.Withheld && trial.Worse == nil {
					continue
				}
				after, story := r.follow(t, trial), story+"\nfollowing\n"+trial.Scenario
				require.Equal(t, trial.Lost, max(after.lost()-r.lost(), 0), story)
				if trial.Verdict != doctor.Safe {
					continue
				}
				require.Subset(t, r.health().Offline, after.health().Offline, story)
				require.Subset(t, slices.Concat(r.health().Offline, r.health().UnderMinISR), after.health().UnderMinISR, story)
				if trial.Took > 0 {
					left := doctor.Glance((*engine.Cluster)(after.Cluster())).Findings
					require.False(t, slices.ContainsFunc(left, func(g doctor.Finding) bool {
						return g.Cause == f.Cause && g.Partition == f.Partition && slices.Equal(g.Brokers, f.Brokers)
					}), story)
				}
			}
		}
	})
	for _, verdict := range []string{doctor.Safe, doctor.Costly, doctor.Withheld} {
		require.NotZero(t, seen[verdict], "no fix was %s", verdict)
	}
}

// An operator who runs the first safe fix, and asks again, ends with every partition that can have a leader having one.
func TestPropertyFollowingTheDoctorHealsTheCluster(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := breakCluster(t)
		defer r.Close() //nolint:errcheck // it has nothing to save
		for range 12 {
			findings := r.Cluster().Diagnose()
			if findings == nil {
				return
			}
			var trials []isrsim.Trial
			for _, f := range findings {
				trials = append(trials, f.FixTrial)
			}
			for _, f := range findings {
				trials = append(trials, f.LastResortTrial)
			}
			usable := func(verdict string) int {
				return slices.IndexFunc(trials, func(trial isrsim.Trial) bool {
					return trial.Verdict == verdict && !strings.Contains(trial.Summary, "other fixes")
				})
			}
			at := usable(doctor.Safe)
			if at < 0 {
				at = usable(doctor.Costly)
			}
			require.GreaterOrEqual(t, at, 0, "no way on:\n%v\n%s", r.Scenario(), r.examine().Text(true))
			lost := r.lost()
			for line := range strings.Lines(trials[at].Scenario) {
				r.do("%s", strings.TrimSpace(line))
			}
			r.do("wait %v", trials[at].Took+time.Minute)
			require.LessOrEqual(t, r.lost()-lost, trials[at].Lost, "%v", r.Scenario())
		}
		t.Fatalf("the advice does not end:\n%v\n%s", r.Scenario(), r.examine().Text(true))
	})
}
