//go:build !linux

package bubble

// yieldThread has no portable form, so here the wait for another thread spins.
func yieldThread() {}
