// Package live_test reads a real Kafka cluster as isrsim does with --bootstrap-server.
package live_test

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/conformance/internal/runner"
	"github.com/isrsim/isrsim/internal/app/live"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

var version = flag.String("kafka", "4.4", "the release to start")

// Broker 2 leaves one partition below its min ISR, and is the target of a move.
const broken = `cluster brokers=2 racks=a,b offsets.topic.num.partitions=1 offsets.topic.replication.factor=1 replica.lag.time.max.ms=20000
topic t replicas=1,2 min.insync.replicas=2
topic m replicas=1
produce m-0 count=40 size=100KB batch=5
reassign m-0 replicas=1,2 throttle=1KB
stop 2
wait until t-0 isr=1
wait 1s
`

func TestABrokenClusterIsReadAsItIs(t *testing.T) {
	type ids = []kafka.BrokerID
	scenario, err := script.Parse("broken", strings.NewReader(broken))
	require.NoError(t, err)
	plan, err := runner.NewPlan(scenario, *version, "", true)
	require.NoError(t, err)
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	kafkas := &runner.Runner{Cache: filepath.Join(cache, "isrsim-realkafka"), Output: io.Discard}
	defer kafkas.Close()
	recording, err := kafkas.Run(t.Context(), plan)
	require.NoError(t, err)
	require.Len(t, recording.Steps, len(plan.Lines), "%+v", recording.Steps)

	cluster, err := live.Open(kafkas.Servers(), "")
	require.NoError(t, err)
	defer cluster.Close()
	s, err := cluster.Read(t.Context())
	require.NoError(t, err)
	s, err = paste.Read(nil, paste.Options{Base: s})
	require.NoError(t, err)
	t.Log(s.Account())

	if s.Brokers[1].Settings[snapshot.LeaderRate] != "null" { // which some releases keep secret
		assert.Empty(t, s.Inputs[0].PassedOver)
		assert.Equal(t, "1000", s.Brokers[1].Settings[snapshot.LeaderRate])
	}
	assert.Empty(t, s.Warnings)
	assert.NotEmpty(t, s.Releases.Where(func(p *kafka.Profile) bool { return p.Version() == plan.Profile.Version() }), "%v", s.Releases)
	assert.Equal(t, snapshot.Known(snapshot.OnZooKeeper(plan.Profile)), s.Releases.Ask(snapshot.OnZooKeeper))
	assert.Equal(t, []any{"a", snapshot.No, "20000"}, []any{s.Brokers[1].Rack, s.Brokers[2].Up, s.ServerSettings["replica.lag.time.max.ms"]})
	moving, short := s.Find(kafka.TopicPartition{Topic: "m"}), s.Find(kafka.TopicPartition{Topic: "t"})
	assert.Equal(t, ids{2}, moving.Adding)
	assert.Greater(t, moving.Logs[1].Bytes, int64(10_000))
	assert.Equal(t, []any{2, kafka.Settings{"min.insync.replicas": "2"}}, []any{short.MinISR, s.Topics["t"].Settings})
	if *version == "4.4" {
		assert.Equal(t, ids{2}, short.ELR)
		assert.Equal(t, []snapshot.QuorumMember{{ID: *s.Controller, Measured: true}}, s.Quorum.Voters)
		assert.Positive(t, s.Brokers[1].Dirs[0].Size)
	}
	var causes []string
	for _, f := range doctor.Diagnose(s).Findings {
		causes = append(causes, f.Cause+" "+f.Partition.String())
	}
	assert.Equal(t, []string{"under-min-isr t-0", "target-down m-0", "under-replicated t-0"}, causes)
}
