//go:build !race

package isrsim_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/dev/cramped"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func TestAFullMachineGivesErrorsAndNoCrash(t *testing.T) {
	cramped.Run(t, func(leave func(uint64)) {
		r := newRig(t, isrsim.Config{Settings: kafka.Settings{"message.max.bytes": "2000000"}})
		leave(640 << 20)

		_, err := r.CreateTopic(t.Context(), "large", isrsim.Topic{Partitions: 500_000, ReplicationFactor: 3})
		require.ErrorIs(t, err, isrsim.ErrInvalid)
		require.ErrorContains(t, err, "the machine is out of memory (this needs about 1430 MiB more")

		produce := isrsim.Produce{Records: []log.Record{{Value: make([]byte, 1<<20)}}}
		for range 320 {
			r.produce(produce)
		}
		_, err = r.p.Records(1)
		require.ErrorContains(t, err, "the machine is out of memory")

		for err = nil; err == nil; {
			_, err = r.p.Produce(t.Context(), produce)
		}
		require.ErrorIs(t, err, isrsim.ErrClosed)
		require.ErrorContains(t, err, "the machine is out of memory")
		require.Greater(t, r.Totals().Acked, int64(350))
	})
}
