//go:build unix

package socket

import (
	"errors"

	"golang.org/x/sys/unix"
)

// readable reports whether the kernel holds data or a connection for the socket.
func readable(fd uintptr) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}
