package proxy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/isrsim/isrsim/kafka"
)

// socket is a row of the kernel's table. Its ends are as [spell] has them.
type socket struct{ local, remote, inode string }

func sockets() (all []socket) {
	table, _ := os.ReadFile("/proc/net/tcp") // without it no caller is known, and all are refused
	for row := range strings.Lines(string(table)) {
		if fields := strings.Fields(row); len(fields) > 9 {
			all = append(all, socket{fields[1], fields[2], fields[9]})
		}
	}
	return all
}

func spell(address net.Addr) string {
	tcp, _ := address.(*net.TCPAddr)
	return fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32(tcp.IP.To4()), tcp.Port)
}

// holders returns the node that holds each socket, by its inode.
func (n *Network) holders() map[string]kafka.BrokerID {
	n.mu.Lock()
	owners := maps.Clone(n.owners)
	n.mu.Unlock()
	holders := map[string]kafka.BrokerID{}
	for pid, node := range owners {
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		files, _ := os.ReadDir(dir) // the process may have ended
		for _, file := range files {
			target, _ := os.Readlink(dir + file.Name())
			if inode, ok := strings.CutPrefix(target, "socket:["); ok {
				holders[strings.TrimSuffix(inode, "]")] = node
			}
		}
	}
	return holders
}

// owner returns the node whose process holds the other end of an accepted connection. It must be
// quick: a broker that gets no answer within a heartbeat connects again, and so asks again.
func (n *Network) owner(conn net.Conn) (kafka.BrokerID, bool) {
	inode, err := diagnose(conn.RemoteAddr(), conn.LocalAddr())
	if err != nil {
		inode = search(conn.RemoteAddr(), conn.LocalAddr())
	}
	if inode == "" || inode == "0" {
		return kafka.NoBroker, false // it has been closed
	}
	node, ok := n.holders()[inode]
	return node, ok
}

func search(local, remote net.Addr) string {
	want := socket{local: spell(local), remote: spell(remote)}
	for _, s := range sockets() {
		if s.local == want.local && s.remote == want.remote {
			return s.inode
		}
	}
	return ""
}

// diagnose asks the kernel for the inode of one socket, as sock_diag(7) describes. Not every kernel can tell.
func diagnose(local, remote net.Addr) (string, error) {
	const byFamily, inodeAt = 20, 84
	fd, err := syscall.Socket(syscall.AF_NETLINK, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC, syscall.NETLINK_INET_DIAG)
	if err != nil {
		return "", err
	}
	defer syscall.Close(fd) //nolint:errcheck // nothing is lost
	from, _ := local.(*net.TCPAddr)
	to, _ := remote.(*net.TCPAddr)
	request, answer := make([]byte, 72), make([]byte, 1024)
	binary.NativeEndian.PutUint32(request, uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], byFamily)
	binary.NativeEndian.PutUint16(request[6:], syscall.NLM_F_REQUEST)
	request[16], request[17] = syscall.AF_INET, syscall.IPPROTO_TCP
	binary.BigEndian.PutUint16(request[24:], uint16(from.Port))
	binary.BigEndian.PutUint16(request[26:], uint16(to.Port))
	copy(request[28:], from.IP.To4())
	copy(request[44:], to.IP.To4())
	binary.NativeEndian.PutUint64(request[64:], math.MaxUint64) // any cookie
	if _, err := syscall.Write(fd, request); err != nil {
		return "", err
	}
	if size, err := syscall.Read(fd, answer); err != nil || size < inodeAt+4 || binary.NativeEndian.Uint16(answer[4:]) != byFamily {
		return "", errors.ErrUnsupported
	}
	return fmt.Sprint(binary.NativeEndian.Uint32(answer[inodeAt:])), nil
}

// Tight returns an error if a node is connected to another past its proxy, where no cut would hold.
func (n *Network) Tight() error {
	direct := map[string]kafka.BrokerID{}
	n.change(func() {
		for port, node := range n.ports {
			direct[spell(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})] = node
		}
	})
	holders := n.holders()
	for _, s := range sockets() {
		from, known := holders[s.inode]
		if to, ok := direct[s.remote]; ok && known && from != kafka.Clients && from != to {
			return fmt.Errorf("node %v is connected to node %v past its proxy, so no cut would hold", from, to)
		}
	}
	return nil
}
