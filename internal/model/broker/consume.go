package broker

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

// consumerFetch is a connection's current fetch from a consumer: a long poll for the HW to move.
type consumerFetch struct {
	c        *connection
	request  *protocol.Fetch
	watching []watched
}

// A parked fetch and a partition each know their place in the other's list, so that
// a fetch leaves at no cost however many consumers are waiting there.
type (
	watched struct {
		p  *partition
		at int // in p.consumers
	}
	watcher struct {
		*consumerFetch
		at int // in watching
	}
)

func (c *connection) serveConsumerFetch(request *protocol.Fetch) {
	locked := func(part protocol.FetchPartition) bool { return c.b.locks.holds(c.b.partitions.Get(part.Partition)) }
	if len(c.b.locks.held) > 0 && c.b.profile.Has(rule.ConsumersTakePartitionLock) && slices.ContainsFunc(request.Partitions, locked) {
		c.b.locks.wait(func() { c.serveConsumerFetch(request) })
		return
	}
	if c.consume == nil {
		c.consume = &consumerFetch{c: c}
	}
	f := c.consume
	f.request = request
	if f.read() || request.MaxWait <= 0 || len(request.Partitions) == 0 {
		f.answer()
		return
	}
	for i := range request.Partitions {
		if p := c.b.partitions.Get(request.Partitions[i].Partition); len(p.consumers) == 0 || p.consumers[len(p.consumers)-1].consumerFetch != f {
			f.watching = append(f.watching, watched{p, len(p.consumers)})
			p.consumers = append(p.consumers, watcher{f, len(f.watching) - 1})
		}
	}
	c.b.parkedFetches++
	c.parked = f
	c.timer.Reset(request.MaxWait)
}

// read fills in the answer, and reports whether it should be sent now.
func (f *consumerFetch) read() bool {
	b := f.c.b
	budget := b.newBudget(f.request.MaxBytes)
	for i := range f.request.Partitions {
		part := &f.request.Partitions[i]
		p, err := b.lookup(part.Partition)
		resp := replica.FetchResponse{Err: err, HW: -1, LogStart: -1}
		if p != nil {
			req := replica.FetchRequest{
				From: kafka.Clients, Offset: part.Offset, MaxBytes: part.MaxBytes,
				LeaderEpoch: part.LeaderEpoch, LastFetchedEpoch: part.LastFetchedEpoch, BrokerEpoch: kafka.NoEpoch,
			}
			budget.limit(&req)
			resp = p.Read(req)
		}
		budget.spend(&resp)
		part.Err, part.Entries, part.HW, part.LogStart = resp.Err, resp.Entries, resp.HW, resp.LogStart
		part.Diverged, part.Diverging = resp.Diverged, resp.Diverging
	}
	return budget.satisfied(f.request.MinBytes)
}

func (f *consumerFetch) recheck() {
	if f.read() {
		f.answer()
	}
}

func (f *consumerFetch) expire() {
	f.read()
	f.answer()
}

func (f *consumerFetch) answer() {
	if len(f.watching) > 0 {
		f.c.b.parkedFetches--
	}
	for _, w := range f.watching {
		last := len(w.p.consumers) - 1
		moved := w.p.consumers[last]
		w.p.consumers[w.at], moved.watching[moved.at].at = moved, w.at
		w.p.consumers = slices.Delete(w.p.consumers, last, last+1)
	}
	clear(f.watching)
	request := f.request
	f.watching, f.request = f.watching[:0], nil
	f.c.returnAsAnswer(request)
}
