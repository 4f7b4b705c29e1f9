package isrsim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

func TestAFillThatIsRefusedChangesNothing(t *testing.T) {
	c, err := isrsim.New(isrsim.Config{Brokers: 3})
	require.NoError(t, err)
	defer c.Close()
	_, err = c.CreateTopic(t.Context(), "t", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1, 2}, {2, 3}}, Settings: kafka.Settings{"segment.bytes": "1048576"}})
	require.NoError(t, err)
	require.NoError(t, c.Crash(3))
	before := c.Report().Digest
	for want, fill := range map[string]isrsim.Fill{
		"from 1 byte to the limit of 1024 TiB": {Topic: "t"},
		"limit of 30000000 segments":           {Topic: "t", Bytes: 100e12},
		"make them larger":                     {Topic: "t", Bytes: 100e12, BatchBytes: 1},
		"no follower of t-1":                   {Topic: "t", Bytes: 1e6, Held: map[kafka.BrokerID]int64{2: 0}},
		"can hold from 0 to 1000000 bytes":     {Topic: "t", Partitions: []int{0}, Bytes: 1e6, Held: map[kafka.BrokerID]int64{2: 2e6}},
		"only if it is running":                {Topic: "t", Partitions: []int{1}, Bytes: 1e6, Held: map[kafka.BrokerID]int64{3: 0}},
		"there is no partition t-2":            {Topic: "t", Partitions: []int{0, 2}, Bytes: 1e6},
	} {
		require.ErrorContains(t, c.Fill(fill), want)
	}
	assert.Equal(t, before, c.Report().Digest)
}
