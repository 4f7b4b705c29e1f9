//go:build unix

package bench

import (
	"syscall"
	"time"
)

// cpuTime returns the user and system time of all the process's threads.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
