//go:build !race

package isrsim_test

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// The test runs itself again, since the limit on memory would hold for all other tests too.
func TestAFullMachineGivesErrorsAndNoCrash(t *testing.T) {
	const child = "ISRSIM_TEST_FULL_MACHINE"
	if os.Getenv(child) == "" {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), child+"=1", "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1") // or each thread takes 64 MiB of addresses
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return
	}
	r := newRig(t, isrsim.Config{Settings: kafka.Settings{"message.max.bytes": "2000000"}})
	statm, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	var pages uint64
	_, err = fmt.Sscan(string(statm), &pages)
	require.NoError(t, err)
	most := pages*uint64(os.Getpagesize()) + 640<<20
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: most, Max: most}))

	_, err = r.CreateTopic(t.Context(), "large", isrsim.Topic{Partitions: 500_000, ReplicationFactor: 3})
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
}
