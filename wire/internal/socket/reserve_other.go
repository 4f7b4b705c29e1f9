//go:build !linux

package socket

import "net"

// reserve finds a free port. It cannot keep others from taking it while its broker is down.
func reserve(addr *net.TCPAddr) (port int, release func(), err error) {
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return 0, nil, err
	}
	return listener.Addr().(*net.TCPAddr).Port, func() {}, listener.Close()
}
