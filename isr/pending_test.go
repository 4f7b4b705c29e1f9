package isr_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
)

// The store may have admitted the newcomer already, and so may elect it.
func TestHWWaitsForAProposedMemberThatNeverCaughtUp(t *testing.T) {
	profile, err := kafka.NewProfile("4.4", "", nil)
	require.NoError(t, err)
	const now, hw, leo, minISR = time.Minute, 4, 10, 2
	state := &kafka.PartitionState{Leader: 1, Replicas: []kafka.BrokerID{1, 2, 3}, ISR: []kafka.BrokerID{1, 2}}
	tracker := isr.New(&isr.Config{Profile: profile, MaxLag: 30 * time.Second}, 0, state, 0)

	tracker.RecordFetch(now, 3, hw, leo, kafka.NoEpoch)
	require.True(t, tracker.MayJoin(3, hw))
	tracker.ProposeExpand(3)
	tracker.RecordFetch(now, 2, leo, leo, kafka.NoEpoch)
	assert.EqualValues(t, hw, tracker.HighWatermark(now, hw, leo, minISR))

	tracker.Withdraw()
	assert.EqualValues(t, leo, tracker.HighWatermark(now, hw, leo, minISR))
}
