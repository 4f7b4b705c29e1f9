//go:build !race

package importer

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/base/memory"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/paste"
)

// The test runs itself again, since the limit on memory would hold for all other tests too.
func TestWithoutRoomForACopyTheFindingsStand(t *testing.T) {
	const child = "ISRSIM_TEST_FULL_MACHINE"
	if os.Getenv(child) == "" {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), child+"=1", "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1") // or each thread takes 64 MiB of addresses
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return
	}
	s, err := paste.Read([]paste.File{{Name: "large", Text: large(60_000, true)}}, paste.Options{})
	require.NoError(t, err)
	statm, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	var pages uint64
	_, err = fmt.Sscan(string(statm), &pages)
	require.NoError(t, err)
	most := pages*uint64(os.Getpagesize()) + 256<<20
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: most, Max: most}))

	_, err = Import(t.Context(), s)
	require.ErrorIs(t, err, memory.ErrExhausted)
	require.ErrorContains(t, err, "this needs about")

	diagnosis, err := Diagnose(t.Context(), s)
	require.NoError(t, err)
	require.NotEmpty(t, diagnosis.Findings)
	first := diagnosis.Findings[0].FixTrial
	require.Equal(t, doctor.Untried, first.Verdict)
	require.Contains(t, first.Summary, "the machine is out of memory")
}
