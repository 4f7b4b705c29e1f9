// Package cramped runs a test with little memory to spare.
package cramped

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

const child = "ISRSIM_TEST_FULL_MACHINE"

// Run plays a test in a process of its own, since a limit on memory would hold for all other tests too.
// Once the test has called leave, its process can take only so many more bytes.
func Run(t *testing.T, test func(leave func(bytes uint64))) {
	t.Helper()
	if os.Getenv(child) == "" {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), child+"=1", "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1") // or each thread takes 64 MiB of addresses
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	test(func(bytes uint64) {
		if err := limit(bytes); err != nil {
			t.Fatal(err)
		}
	})
}

func limit(spare uint64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	if _, err = fmt.Sscan(string(statm), &pages); err != nil {
		return err
	}
	most := pages*uint64(os.Getpagesize()) + spare
	return syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: most, Max: most})
}
