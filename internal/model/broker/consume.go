package broker

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/replica"
)

// consumerFetch is a connection's current fetch from a consumer: a long poll for the HW to move.
type consumerFetch struct {
	c        *connection
	request  *protocol.Fetch
	readings []reading // one for each partition of the request
	watching []watched
	woke     func() // nil until a fetch is idle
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
	if c.conn.Asleep() {
		c.consume.park(request)
		return
	}
	locked := func(part protocol.FetchPartition) bool { return c.b.locks.holds(c.b.partitions.Get(part.Partition)) }
	if len(c.b.locks.held) > 0 && c.b.profile.Has(rule.ConsumersTakePartitionLock) && slices.ContainsFunc(request.Partitions, locked) {
		c.b.locks.wait(func() { c.serveConsumerFetch(request) })
		return
	}
	if c.consume == nil {
		c.consume = &consumerFetch{c: c}
	}
	f := c.consume
	f.request, f.readings = request, slices.Grow(f.readings[:0], len(request.Partitions))[:len(request.Partitions)]
	if f.read(true) || request.MaxWait <= 0 || len(request.Partitions) == 0 {
		f.answer()
		return
	}
	for i := range f.readings {
		if p := f.readings[i].p; len(p.consumers) == 0 || p.consumers[len(p.consumers)-1].consumerFetch != f {
			f.watching = append(f.watching, watched{p, len(p.consumers)})
			p.consumers = append(p.consumers, watcher{f, len(f.watching) - 1})
		}
	}
	f.park(request)
}

func (f *consumerFetch) park(request *protocol.Fetch) {
	c := f.c
	c.b.parkedFetches++
	f.request, c.parked = request, f
	c.timer.Reset(request.MaxWait)
	f.noteIdle()
}

// read fills in the answer, and reports whether it should be sent now.
func (f *consumerFetch) read(arriving bool) bool {
	b := f.c.b
	budget := b.newBudget(f.request.MaxBytes)
	for i := range f.request.Partitions {
		part, last := &f.request.Partitions[i], &f.readings[i]
		if !arriving && last.stillEmpty() {
			continue
		}
		p, err := last.find(b, part.Partition)
		resp := replica.FetchResponse{Err: err, HW: -1, LogStart: -1}
		part.Redirected = false
		if p != nil {
			req := replica.FetchRequest{
				From: kafka.Clients, Offset: part.Offset, MaxBytes: part.MaxBytes, ReadCommitted: f.request.ReadCommitted,
				LeaderEpoch: part.LeaderEpoch, LastFetchedEpoch: part.LastFetchedEpoch, BrokerEpoch: kafka.NoEpoch, AnyReplica: f.request.AnyReplica,
			}
			budget.limit(&req)
			if resp = p.Read(req); f.mayRedirect(p) {
				f.redirect(p, part, &resp, &budget)
			}
		}
		budget.spend(&resp)
		part.Err, part.Entries, part.HW, part.LogStart = resp.Err, resp.Entries, resp.HW, resp.LogStart
		part.Diverged, part.Diverging = resp.Diverged, resp.Diverging
		p.describeTransactions(part, f.request.ReadCommitted)
		if f.request.WantsCut {
			part.Cut, part.CutBytes = p.cut(resp.Slice)
		}
		last.note(f, part)
	}
	return budget.satisfied(f.request.MinBytes)
}

// cut returns the batch in which a read ends, and how many of its bytes are sent. A broker sends a stretch of the file, and does not look for a batch's end.
func (p *partition) cut(read log.Slice) (_ log.Entry, bytes int) {
	bytes = read.Bytes
	for _, e := range read.Entries {
		bytes -= e.Batch.Size()
	}
	if n := len(read.Entries); n > 0 && bytes > 0 {
		if next := p.Log().Read(read.Entries[n-1].End(), p.Log().End(), 0, true); len(next.Entries) > 0 {
			return next.Entries[0], bytes
		}
	}
	return log.Entry{}, 0
}

// recheckConsumers answers the parked fetches that a replica now satisfies, oldest connection first.
func (b *Broker) recheckConsumers(p *partition) {
	satisfied := make([]*consumerFetch, 0, 8)
	for _, w := range p.consumers {
		if w.read(false) {
			satisfied = append(satisfied, w.consumerFetch)
		}
	}
	slices.SortFunc(satisfied, func(x, y *consumerFetch) int { return x.c.serial - y.c.serial })
	for _, f := range satisfied {
		f.answer()
	}
}

func (f *consumerFetch) expire() {
	if !f.c.conn.Asleep() {
		f.read(false)
	}
	f.answer()
}

func (f *consumerFetch) answer() {
	if len(f.watching) > 0 {
		f.c.b.parkedFetches--
	}
	if !f.c.conn.Asleep() {
		f.unwatch()
	}
	request := f.request
	f.request = nil
	f.c.returnAsAnswer(request)
}

func (f *consumerFetch) unwatch() {
	for _, w := range f.watching {
		last := len(w.p.consumers) - 1
		moved := w.p.consumers[last]
		w.p.consumers[w.at], moved.watching[moved.at].at = moved, w.at
		w.p.consumers = slices.Delete(w.p.consumers, last, last+1)
	}
	clear(f.watching)
	f.watching = f.watching[:0]
}
