package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func shardsOf(t *testing.T, flags string, n int) (results []string) {
	t.Helper()
	for i := range n {
		_, stdout, _ := invoke(t, "", strings.Fields(fmt.Sprintf("explore %s --shard %d/%d --json", flags, i+1, n))...)
		results = append(results, stdout)
	}
	return results
}

func TestMergedShardsAreTheWholeSearch(t *testing.T) {
	const flags = "--kafka 0.10.2 --fixed-by kip-380 --faults crash,cut --runs 7"
	var whole, sum explorationJSON
	require.NoError(t, json.Unmarshal([]byte(shardsOf(t, flags, 1)[0]), &whole))
	status, stdout, _ := invoke(t, strings.Join(shardsOf(t, flags, 3), ""), "merge", "-", "--json")
	require.Equal(t, exitOK, status, stdout)
	require.NoError(t, json.Unmarshal([]byte(stdout), &sum))
	assert.InDelta(t, whole.SimulatedMS, sum.SimulatedMS, 3, "each shard rounds down")
	whole.Share, whole.SimulatedMS = nil, sum.SimulatedMS
	assert.Equal(t, whole, sum)
	assert.Positive(t, sum.PassedOver)

	status, _, stderr := invoke(t, stdout, "merge", "-")
	assert.Equal(t, exitBadInput, status, "a sum must not pass for a shard")
	assert.Contains(t, stderr, "stdin:1 is not a shard's result")
}

func TestMergeAccountsForEveryShard(t *testing.T) {
	const flags = "--runs 5 --faults crash --set min.insync.replicas=2"
	s := shardsOf(t, flags, 3) // shards 1, 2 and 0
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var interrupted strings.Builder
	execute(ctx, strings.Fields("explore --json --shard 0/3 "+flags), strings.NewReader(""), &interrupted, new(strings.Builder))
	_, failed, _ := invoke(t, "", "explore", "--json", "--acks", "2")

	for name, c := range map[string]struct {
		input  string
		status int
		want   string
	}{
		"all":     {s[0] + s[1] + s[2], exitOK, `(?s)runs: 5 \(seed 1, 3 of 3 shards\).*not a proof`},
		"Windows": {"\ufeff" + strings.ReplaceAll(s[0]+s[1]+s[2], "\n", "\r\n"), exitOK, `runs: 5 `},
		"a log":   {"9 runs, 1 a second\n" + s[0] + s[1] + "3 runs\n" + s[2], exitOK, `stdin has 2 lines outside any result`},
		"missing": {s[0] + s[2], exitBadInput, `(?s)no result from shard 2\..*\n  isrsim explore --faults crash --runs 5 --set min.insync.replicas=2 --shard 2/3 --json\n$`},
		"twice":   {s[0] + s[0] + s[2], exitBadInput, `(?s)runs: 4 .*Shard 1 is in both.*no result from shard 2`},
		"cut off": {s[0][:200] + "\n" + s[1] + s[2], exitBadInput, `(?s)stdin:1 is cut short.*no result from shard 1`},
		"failed":  {failed + s[1] + s[2], exitBadInput, `(?s)stdin:1 is a search that failed: acks.*no result from shard 1`},
		"stopped": {s[0] + s[1] + interrupted.String(), exitBadInput, `Shard 0 was interrupted`},
		"retried": {interrupted.String() + s[0] + s[1] + s[2] + interrupted.String(), exitOK, `(?s)runs: 5 .*Shard 0 is in both`},
		"timed":   {strings.Replace(s[0], `"runs": 2`, `"runs": 1`, 1) + s[1] + s[2], exitOK, `Shard 1 reached its --time after 1 of its 2 runs`},

		"nothing":       {"", exitBadInput, `no result .* stdin is empty`},
		"another seed":  {s[0] + shardsOf(t, flags+" --seed 2", 3)[1], exitBadInput, `not of one search: .*--seed 2`},
		"another split": {s[0] + shardsOf(t, flags, 2)[1], exitBadInput, `into 3 and 2 shards`},
		"another build": {s[0] + strings.Replace(s[1], `"build": "`, `"build": "v9-`, 1), exitBadInput, `from isrsim .* and v9-`},
	} {
		status, stdout, stderr := invoke(t, c.input, "merge", "-")
		assert.Equal(t, c.status, status, name)
		assert.Regexp(t, c.want, stdout+stderr, name)
		assert.Equal(t, c.status == exitOK, strings.Contains(stdout, "violation found"), name)
	}
}

func TestMergeRefusesShardsOfAnEditedBase(t *testing.T) {
	base, input := filepath.Join(t.TempDir(), "base.isr"), ""
	for i, text := range []string{"topic t replicas=1,2,3\n", "topic t replicas=3,2,1\n"} {
		require.NoError(t, os.WriteFile(base, []byte(text), 0o600))
		_, stdout, _ := invoke(t, "", "explore", base, "--runs", "1", "--json", "--shard", fmt.Sprint(i, "/2"))
		input += stdout
	}
	status, _, stderr := invoke(t, input, "merge", "-")
	assert.Equal(t, exitBadInput, status)
	assert.Contains(t, stderr, "they begin with different scenarios")
}

func TestMergeReportsAFindingEvenIfAShardIsMissing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "loss.isr")
	_, found, _ := invoke(t, "", "explore", "--acks", "1", "--shard", "1/2", "--json")
	status, stdout, _ := invoke(t, found, "merge", "-", "--out", file)
	assert.Equal(t, exitFound, status)
	assert.Regexp(t, `(?s)in shard 1, breaks the invariant acked-record-lost.*is written to.*no result from shard 0`, stdout)

	_, stdout, _ = invoke(t, "", "run", file, "--json", "--no-replay")
	assert.Regexp(t, `"lost": [1-9]`, stdout)
}

func TestAMergedFindingReadsAsTheShardsOwn(t *testing.T) {
	const flags = "--kafka 0.10.2 --faults poweroff --seed 7"
	_, own, _ := invoke(t, "", strings.Fields("explore "+flags)...)
	_, finding, found := strings.Cut(own, "breaks an invariant.")
	require.True(t, found)
	require.Contains(t, finding, "writeback")
	_, merged, _ := invoke(t, shardsOf(t, flags, 1)[0], "merge", "-")
	assert.True(t, strings.HasSuffix(merged, finding), merged)
}

func TestTheKubernetesJobCoversEveryShard(t *testing.T) {
	text, err := os.ReadFile(repository + "/examples/search/job.yaml")
	require.NoError(t, err)
	var job struct {
		Spec struct {
			Completions int
			Template    struct {
				Spec struct {
					Containers []struct{ Command, Args []string }
				}
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(text, &job))
	pod, logs := job.Spec.Template.Spec.Containers[0], ""
	for index := range job.Spec.Completions {
		line := strings.ReplaceAll(strings.Join(append(pod.Command[1:], pod.Args...), " "), "$(JOB_COMPLETION_INDEX)", fmt.Sprint(index))
		_, stdout, stderr := invoke(t, "", strings.Fields(line+" --runs=3")...)
		logs += stderr + stdout
	}
	status, stdout, _ := invoke(t, logs, "merge", "-")
	assert.Equal(t, exitOK, status)
	assert.Contains(t, stdout, "runs: 3 (seed 1, 20 of 20 shards)")
}
