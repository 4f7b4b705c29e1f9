package main

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExploreWritesAScenarioThatRunReplays(t *testing.T) {
	file := filepath.Join(t.TempDir(), "loss.isr")
	status, stdout, _ := invoke(t, "", "explore", "--kafka", "0.10.2", "--out", file, "--json")
	require.Equal(t, exitFound, status)
	var found explorationJSON
	require.NoError(t, json.Unmarshal([]byte(stdout), &found))
	assert.Equal(t, "0.10.2.2", found.Kafka)
	assert.Positive(t, found.SimulatedMS)
	require.NotEmpty(t, found.Violations)
	assert.Equal(t, "acked-record-lost", found.Violations[0].Name)

	status, stdout, _ = invoke(t, "", "run", file, "--json", "--no-replay")
	assert.Equal(t, exitOK, status)
	assert.Regexp(t, `"lost": [1-9]`, stdout)
}

func TestExploreSaysWhatItSearched(t *testing.T) {
	for args, want := range map[string]string{
		"--runs 10 --faults crash,cut --shard 2/2": `(?s)faults: crash,cut\n\nruns: 5 \(seed 1, shard 0/2\).*\nelections +[1-9].*not a proof`,
		"--runs 3 --cures":                         `, rule.cures=on, `,
		"--runs 3 --faults failover":               `these runs tested little`,
		"--runs 3 --faults crash --json":           `"violations": \[\]`,
	} {
		status, stdout, _ := invoke(t, "", strings.Fields("explore "+args)...)
		assert.Equal(t, exitOK, status, args)
		assert.Regexp(t, want, stdout)
	}
}

func TestInterruptedExplorePrintsWhatItHas(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stdout, stderr strings.Builder
	assert.Equal(t, exitInterrupted, execute(ctx, []string{"explore"}, strings.NewReader(""), &stdout, &stderr))
	assert.Contains(t, stdout.String(), "runs: 0")
}

func TestExploreRefusesBadInput(t *testing.T) {
	for args, want := range map[string]string{
		"--faults crush":               "did you mean crash?",
		"--allow everything":           "use unclean, overlap, resize",
		"--runs 0":                     "--runs must be at least 1",
		"--time -1s":                   "--time must be above 0",
		"--workers 0":                  "--workers must be from 1",
		"--shard 3/2":                  "--shard takes I/N",
		"--acks 2":                     "acks must be 0, 1 or all",
		"--set min.insync":             "--set takes SETTING=V",
		"--set rule.nonesuch=1":        "nonesuch",
		"--metadata etcd":              "etcd",
		"--out no/such/x.isr":          "there is no directory",
		"--fixed-by kip-101":           "has kip-101 already",
		"--cures --set rule.cures=off": "keep one",
		"no-such.isr":                  "there is no file",
	} {
		status, _, stderr := invoke(t, "", strings.Fields("explore "+args)...)
		assert.Equal(t, exitBadInput, status, args)
		assert.Contains(t, stderr, want)
	}
}
