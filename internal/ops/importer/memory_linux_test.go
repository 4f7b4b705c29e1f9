//go:build !race

package importer

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/base/memory"
	"github.com/isrsim/isrsim/internal/dev/cramped"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/paste"
)

func TestWithoutRoomForACopyTheFindingsStand(t *testing.T) {
	cramped.Run(t, func(leave func(uint64)) {
		s, err := paste.Read([]paste.File{{Name: "large", Text: large(60_000, true)}}, paste.Options{})
		require.NoError(t, err)
		leave(256 << 20)

		_, err = Import(t.Context(), s)
		require.ErrorIs(t, err, memory.ErrExhausted)
		require.ErrorContains(t, err, "this needs about")

		diagnosis, err := Diagnose(t.Context(), s)
		require.NoError(t, err)
		require.NotEmpty(t, diagnosis.Findings)
		first := diagnosis.Findings[0].FixTrial
		require.Equal(t, doctor.Untried, first.Verdict)
		require.Contains(t, first.Summary, "the machine is out of memory")
	})
}
