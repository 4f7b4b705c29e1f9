package recorded_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func printed(t *testing.T, name, line string) paste.File {
	steps := named(t, name).Steps
	at := slices.IndexFunc(steps, func(s recorded.Step) bool { return s.Line == line })
	require.GreaterOrEqual(t, at, 0, line)
	return paste.File{Name: line, Text: strings.Join(steps[at].Output, "\n") + "\n"}
}

func causes(s *snapshot.Snapshot) (all []string) {
	for _, f := range doctor.Diagnose(s).Findings {
		all = append(all, f.Cause)
	}
	return all
}

func TestDoctorReadsWhatTheRealToolsPrint(t *testing.T) {
	type ids = []kafka.BrokerID
	read := func(options paste.Options, files ...paste.File) *snapshot.Snapshot {
		s, err := paste.Read(files, options)
		require.NoError(t, err)
		return s
	}
	t0 := kafka.TopicPartition{Topic: "t"}

	offline := read(paste.Options{}, printed(t, "describe", "show describe"))
	assert.Equal(t, ids{3}, offline.Find(t0).ELR)
	assert.Equal(t, 3, offline.Find(t0).MinISR)
	assert.Contains(t, causes(offline), "no-leader")

	starved := read(paste.Options{Throttle: new(int64(1)), WriteRate: new(int64(1000)), Live: ids{1, 2, 3}},
		printed(t, "reassign-starved", "reassign t-0 replicas=1,2 throttle=1"),
		printed(t, "reassign-starved", "reassign verify"), printed(t, "reassign-starved", "show describe"))
	assert.Equal(t, ids{2}, starved.Find(t0).Adding)
	assert.Equal(t, ids{1}, starved.Find(t0).Original)
	assert.Contains(t, causes(starved), "throttle-too-low")

	moving := read(paste.Options{Live: ids{1, 2}}, printed(t, "reassign-throttled", "reassign list"))
	assert.Equal(t, ids{1}, moving.Find(t0).Removing)
	assert.Contains(t, causes(moving), "target-down")

	assert.Contains(t, causes(read(paste.Options{}, printed(t, "reassign-throttled", "show describe"))), "leftover-throttle")
}
