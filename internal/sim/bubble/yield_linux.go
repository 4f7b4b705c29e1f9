package bubble

import "syscall"

// yieldThread lets the thread that is being waited for have this core, if the machine has none to spare.
func yieldThread() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) } // it cannot fail
