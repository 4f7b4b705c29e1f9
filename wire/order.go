package wire

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/wire/internal/ledger"
	"github.com/isrsim/isrsim/wire/internal/socket"
)

// greets reports whether the request is one with which every connection begins.
func (h *header) greets() bool {
	return h.key == kmsg.ApiVersions || h.key == kmsg.SASLHandshake || h.key == kmsg.SASLAuthenticate
}

// polls reports whether a client expects the request to wait.
func (h *header) polls() bool { return h.key == kmsg.Fetch }

func (c *conn) sender(h *header) ledger.Client {
	return ledger.Client{ID: h.clientID, Process: socket.Caller(c.socket)}
}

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
			cmp.Compare(socket.Caller(one.c.socket), socket.Caller(other.c.socket)),
			cmp.Compare(first[one].clientID, first[other].clientID), cmp.Compare(first[one].key, first[other].key),
			bytes.Compare(first[one].body, first[other].body))
	})
	return arrived
}

// sortPartitions takes the order of a client's maps out of a request. Kafka promises no order in its answers to these.
func sortPartitions(request kmsg.Request) {
	switch r := request.(type) {
	case *kmsg.OffsetCommitRequest:
		sortBy(r.Topics, func(t kmsg.OffsetCommitRequestTopic) string { return t.Topic })
		for _, t := range r.Topics {
			sortBy(t.Partitions, func(p kmsg.OffsetCommitRequestTopicPartition) int32 { return p.Partition })
		}
	case *kmsg.TxnOffsetCommitRequest:
		sortBy(r.Topics, func(t kmsg.TxnOffsetCommitRequestTopic) string { return t.Topic })
		for _, t := range r.Topics {
			sortBy(t.Partitions, func(p kmsg.TxnOffsetCommitRequestTopicPartition) int32 { return p.Partition })
		}
	case *kmsg.OffsetFetchRequest:
		sortBy(r.Topics, func(t kmsg.OffsetFetchRequestTopic) string { return t.Topic })
		for _, t := range r.Topics {
			slices.Sort(t.Partitions)
		}
		for _, g := range r.Groups {
			sortBy(g.Topics, func(t kmsg.OffsetFetchRequestGroupTopic) string { return t.Topic })
			for _, t := range g.Topics {
				slices.Sort(t.Partitions)
			}
		}
	case *kmsg.ListOffsetsRequest:
		sortBy(r.Topics, func(t kmsg.ListOffsetsRequestTopic) string { return t.Topic })
		for _, t := range r.Topics {
			sortBy(t.Partitions, func(p kmsg.ListOffsetsRequestTopicPartition) int32 { return p.Partition })
		}
	}
}

func sortBy[T any, K cmp.Ordered](list []T, key func(T) K) {
	slices.SortStableFunc(list, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
}
