//go:build !unix

package socket

// readable cannot see into the kernel here, so only what has been read counts as received.
func readable(uintptr) bool { return false }
