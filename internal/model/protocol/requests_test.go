package protocol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

func TestAReleaseHasNoMishapThatCameAfterIt(t *testing.T) {
	for version, want := range map[string][]kafka.Error{
		"0.11": {kafka.ErrKafkaStorageError, kafka.ErrUnknownLeaderEpoch}, "2.0": {kafka.ErrUnknownLeaderEpoch}, "2.1": nil,
	} {
		profile, err := kafka.NewProfile(version, "", nil)
		require.NoError(t, err)
		var lacking []kafka.Error
		for _, m := range protocol.Mishaps("Fetch") {
			if !m.In(profile) {
				lacking = append(lacking, m.Err)
			}
		}
		assert.Equal(t, want, lacking, version)
	}
}
