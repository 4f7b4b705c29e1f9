package socket

import (
	"net"

	"golang.org/x/sys/unix"
)

// reserve binds a socket that never listens. Linux lets a listener share its port, and
// hands that port to nobody who asks for a free one, so a broker finds it again on restarting.
func reserve(addr *net.TCPAddr) (port int, release func(), err error) {
	family, bind := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Port: addr.Port, Addr: [16]byte(addr.IP.To16())})
	if ip := addr.IP.To4(); ip != nil {
		family, bind = unix.AF_INET, &unix.SockaddrInet4{Port: addr.Port, Addr: [4]byte(ip)}
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, nil, err
	}
	release = func() { _ = unix.Close(fd) }
	if err = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1); err == nil {
		if err = unix.Bind(fd, bind); err == nil {
			bind, err = unix.Getsockname(fd)
		}
	}
	if err != nil {
		release()
		return 0, nil, err
	}
	if v4, ok := bind.(*unix.SockaddrInet4); ok {
		return v4.Port, release, nil
	}
	return bind.(*unix.SockaddrInet6).Port, release, nil
}
