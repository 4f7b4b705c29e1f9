package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/dev/released"
)

const drainPaste = "Topic: t\tPartitionCount: 1\tReplicationFactor: 2\tConfigs:\n\tTopic: t\tPartition: 0\tLeader: 1\tReplicas: 1,2\tIsr: 1,2\n"

func TestADrainsPlanIsWrittenAndChecked(t *testing.T) {
	out := filepath.Join(t.TempDir(), "plan.json")
	run := func(args string) (int, string) {
		words := strings.Fields(args + " - --live-brokers 1,2,3")
		for i := range words {
			words[i] = strings.Replace(words[i], "OUT", out, 1)
		}
		status, stdout, stderr := invoke(t, drainPaste, words...)
		return status, stdout + stderr
	}
	const plan = `{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[3,2]}]}` + "\n"
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"plan drain 1", exitOK, plan},
		{"plan drain 1 --out OUT", exitOK, "The plan is in"},
		{"plan drain 1 --out OUT", exitOK, "The plan is in"},
		{"plan drain 2 --out OUT", exitBadInput, "--out would replace"},
		{"plan drain 3 --out OUT", exitOK, "is not written"},
		{"plan drain", exitBadInput, "takes a broker's id first"},
		{"check --plan OUT", exitOK, "the plan may run"},
		{"check --plan OUT --size 2GB --disk-size 1GB", exitFound, "disk-too-small"},
		{"check --plan OUT --stop 1", exitBadInput, "a question of its own"},
		{"check --plan OUT --bandwidth 0", exitBadInput, "at least 1 byte"},
		{"check --plan -", exitBadInput, "cannot be both"},
		{"check --plan=", exitBadInput, "needs the file"},
		{"check --disk-size 1TB", exitBadInput, "are for --plan"},
	} {
		status, output := run(c.args)
		assert.Equal(t, c.status, status, c.args)
		assert.Contains(t, output, c.want, c.args)
	}
	written, err := os.ReadFile(out)
	require.NoError(t, err)
	assert.Equal(t, plan, string(written)) //nolint:testifylint // to the byte

	_, output := run("plan drain 1 --json --size 1GB --throttle 10MB")
	released.JSON(t, "testdata/released/plan-drain.json", []byte(output))
}
