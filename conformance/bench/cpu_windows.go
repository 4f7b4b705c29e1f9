package bench

import (
	"syscall"
	"time"
)

// cpuTime returns the user and kernel time of all the process's threads.
func cpuTime() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess()                               // a constant
	_ = syscall.GetProcessTimes(self, &created, &exited, &kernel, &user) // it fails only for a bad handle
	ticks := func(t syscall.Filetime) time.Duration {
		return time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)
	}
	return (ticks(kernel) + ticks(user)) * 100 * time.Nanosecond
}
