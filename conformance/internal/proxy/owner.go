package proxy

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// owner returns the node whose process holds the other end of an accepted connection.
func owner(conn net.Conn, owners map[int]kafka.BrokerID) (kafka.BrokerID, bool) {
	socket := "socket:[" + inode(conn.RemoteAddr(), conn.LocalAddr()) + "]"
	for pid, node := range owners {
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		files, _ := os.ReadDir(dir) // the process may have ended
		for _, file := range files {
			if target, _ := os.Readlink(dir + file.Name()); target == socket {
				return node, true
			}
		}
	}
	return kafka.NoBroker, false
}

// inode looks a socket up in the kernel's table, and is empty if it is not there.
func inode(local, remote net.Addr) string {
	table, err := os.Open("/proc/net/tcp")
	if err != nil {
		return ""
	}
	defer table.Close() //nolint:errcheck // read only
	ends := spell(local) + " " + spell(remote)
	for rows := bufio.NewScanner(table); rows.Scan(); {
		if row := rows.Text(); strings.Contains(row, ends) {
			return strings.Fields(row)[9]
		}
	}
	return ""
}

func spell(address net.Addr) string {
	tcp, _ := address.(*net.TCPAddr)
	return fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32(tcp.IP.To4()), tcp.Port)
}
