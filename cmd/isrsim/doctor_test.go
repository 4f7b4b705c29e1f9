package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const movingPaste = "Topic: t\tPartition: 0\tLeader: 1\tReplicas: 2,1\tIsr: 1\tAdding Replicas: 2\tRemoving Replicas: 1\n"

func TestDoctor(t *testing.T) {
	for _, c := range []struct {
		flags, stdin string
		status       int
		want         string
	}{
		{"", movingPaste, 1, "It could be target-down, throttle-too-low, cannot-fetch, large-backlog."},
		{"--live-brokers 1", movingPaste, 1, "target-down: t-0 (broker 2)"},
		{"--live-brokers 1,2 --throttle 1MB --write-rate 1MB", movingPaste, 1, "throttle-too-low: t-0"},
		{"--live-brokers 1,2 --throttle 10MB --write-rate 0 --size 9GB", movingPaste, 1, "large-backlog: t-0"},
		{"", "Topic: t PartitionCount: 1 Configs: min.insync.replicas=2\nTopic: t Partition: 0 Leader: 1 Replicas: 1,2 Isr: 1", 1, "under-min-isr: t-0 (broker 2)"},
		{"", "get /a;b/admin/reassign_partitions\n{\"partitions\":[{\"topic\":\"t\",\"partition\":0,\"replicas\":[3]}]}\n" + movingPaste, 1, "delete '/a;b/controller'\n"},
		{"", "There is an existing assignment running.", 1, "get /admin/reassign_partitions"},
		{"", "\ufeffTopic: t Partition: 0 Leader: 1 Replicas: 1 Isr: 1\r\n", 0, "No findings."},
		{"", "\nTopic: t Partition: 0 Leader: 1", 2, "stdin:2: this looks like a partition"},
		{"--size lots", movingPaste, 2, "--size: "},
		{"--live-brokers a", movingPaste, 2, "--live-brokers: "},
	} {
		status, stdout, stderr := invoke(t, c.stdin, strings.Fields("doctor - "+c.flags)...)
		assert.Equal(t, c.status, status, c)
		assert.Contains(t, stdout+stderr, c.want)
	}
}

func TestDoctorJSON(t *testing.T) {
	_, stdout, _ := invoke(t, movingPaste, "doctor", "-", "--json", "--live-brokers", "1")
	var got struct {
		Partitions json.RawMessage
		Findings   []jsonFinding
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &got))
	assert.JSONEq(t, `[{"topic":"t","partition":0,"leader":1,"replicas":[2,1],"isr":[1],"adding":[2],"removing":[1],"state_known":true}]`, string(got.Partitions))
	require.Len(t, got.Findings, 1)
	assert.Equal(t, "target-down t-0", got.Findings[0].Cause+" "+got.Findings[0].Partition)
}

func TestAnImportRuns(t *testing.T) {
	status, imported, _ := invoke(t, movingPaste, "import", "-", "--live-brokers", "1")
	require.Equal(t, exitOK, status)
	status, stdout, stderr := invoke(t, imported+"show doctor\nstart 2\nwait until t-0 replicas=2\n", "run", "-", "-q")
	assert.Equal(t, exitOK, status, stderr)
	assert.Contains(t, stdout, "target-down: t-0")
}
