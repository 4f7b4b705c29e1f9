package wire

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// greets reports whether the request is one with which every connection begins.
func (h *header) greets() bool {
	return h.key == kmsg.ApiVersions || h.key == kmsg.SASLHandshake || h.key == kmsg.SASLAuthenticate
}

// polls reports whether a client expects the request to wait.
func (h *header) polls() bool { return h.key == kmsg.Fetch }

// inOrder sorts what has arrived at one moment: old connections by their age, and
// new ones by who made them and what they say. Each connection keeps its own order.
func inOrder(arrived []arrival) []arrival {
	first := map[*link]*header{}
	for _, a := range arrived {
		if first[a.link] == nil {
			if first[a.link] = new(header); a.x != nil {
				first[a.link] = &a.x.header
			}
		}
	}
	slices.SortStableFunc(arrived, func(a, b arrival) int {
		one, other := a.link, b.link
		if order := cmp.Or(cmp.Compare(one.number, other.number), cmp.Compare(one.c.broker, other.c.broker)); order != 0 || one == other {
			return order
		}
		return cmp.Or(
			cmp.Compare(one.c.socket.RemoteAddr().String(), other.c.socket.RemoteAddr().String()),
			cmp.Compare(first[one].clientID, first[other].clientID), cmp.Compare(first[one].key, first[other].key),
			bytes.Compare(first[one].body, first[other].body))
	})
	return arrived
}
