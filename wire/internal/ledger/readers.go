package ledger

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Readers tells the checker what real clients read, and for which group.
//
// A fetch does not name its group. But a consumer asks for its group's offset before it reads a partition,
// under the same client id, and from then on each fetch begins where the last ended. Where
// that could mean two groups, the reads are told without one: to guess could invent a skipped record.
type Readers struct {
	env node.Env
	// member returns the id of a group's member that has a client id and reads a partition, or "".
	member func(group, clientID string, tp kafka.TopicPartition) string
	// places has, for each client id and partition, one for each group.
	places map[placeKey][]*Place
	read   event.Read
}

// Client is who sends a request.
type Client struct {
	ID string
	// Process tells apart those with one ID. It is 0 unless a test's harness knows.
	Process int
}

type placeKey struct {
	client    Client
	partition kafka.TopicPartition
}

// Place is where one run of a consumer stands in a partition, from its OffsetFetch on.
type Place struct {
	group, member string
	committed     int64
	// taken is set by its first fetch, and started by the first that succeeds.
	taken, started bool
	dropped        bool // a connection that fetched for it has ended, and no other has begun to
	// The last answer went from from to next. A client may drop an answer and ask again.
	from, next int64
}

// Places is those that one connection has fetched for.
type Places map[kafka.TopicPartition]*Place

// NewReaders returns readers that know of no group yet.
func NewReaders(env node.Env, member func(group, clientID string, tp kafka.TopicPartition) string) *Readers {
	return &Readers{env: env, member: member, places: map[placeKey][]*Place{}}
}

// Told notes that a client has been told its group's offsets.
func (r *Readers) Told(client Client, group string, offsets []protocol.Offset) {
	for _, o := range offsets {
		if o.Err != kafka.NoError {
			continue
		}
		key := placeKey{client, o.Partition}
		others := slices.DeleteFunc(r.places[key], func(p *Place) bool { return p.group == group })
		r.places[key] = append(others, &Place{group: group, committed: o.Offset, from: o.Offset, next: o.Offset})
	}
}

// Fetching returns the place of a fetch that is being sent, or nil if it is of no group that can be told.
func (r *Readers) Fetching(own Places, client Client, tp kafka.TopicPartition, offset int64) *Place {
	all, last := r.places[placeKey{client, tp}], own[tp]
	if last != nil { // a connection is one client's, and so stays with its group
		for _, fresh := range all {
			if fresh.group == last.group && !fresh.taken && (offset == fresh.committed || offset != last.next) {
				fresh.member, fresh.taken, own[tp] = r.member(fresh.group, client.ID, tp), true, fresh
			}
		}
		return own[tp]
	}
	if _, known := own[tp]; !known {
		own[tp] = r.match(all, client, tp, offset)
	}
	return own[tp]
}

// Close says that the connection has ended.
func (own Places) Close() {
	for _, p := range own {
		if p != nil {
			p.dropped = true
		}
	}
}

// match finds the one place that a connection's first fetch of a partition can belong to.
func (r *Readers) match(all []*Place, client Client, tp kafka.TopicPartition, offset int64) *Place {
	var candidates []*Place
	for _, p := range all {
		member := r.member(p.group, client.ID, tp)
		starts := !p.taken && (offset == p.committed || member != "")
		goesOn := p.taken && (member != "") == (p.member != "") && p.from <= offset && offset <= p.next // with a new leader, or after a broken connection
		// A client may break its connection in order to seek. Among strangers with one id, that would be a guess.
		seeks := p.dropped && client.Process != 0 && member != ""
		if starts || goesOn || seeks {
			candidates = append(candidates, p)
		}
	}
	if len(candidates) != 1 {
		for _, p := range candidates {
			if !p.taken {
				p.taken, p.from, p.next = true, -1, -1 // so that no later fetch is taken for its first
			}
		}
		return nil
	}
	p := candidates[0]
	if p.dropped = false; !p.taken {
		p.member, p.taken, p.from, p.next = r.member(p.group, client.ID, tp), true, offset, offset
	}
	return p
}

// Fetched notes the answer to a fetch. place may be nil.
func (r *Readers) Fetched(place *Place, broker kafka.BrokerID, answer *protocol.FetchPartition, readCommitted bool) {
	if answer.Err != kafka.NoError || answer.Diverged {
		return
	}
	from := answer.Offset
	r.read = event.Read{Partition: answer.Partition, Broker: broker, HW: answer.HW, ReadCommitted: readCommitted}
	if place != nil {
		r.position(place, answer.Partition, answer.Offset)
		from, r.read.Consumer, r.read.Member, r.read.Real = place.next, place.group, place.member, true
		if n := len(answer.Entries); n > 0 {
			place.next = max(place.next, answer.Entries[n-1].End())
		}
	}
	read := r.read
	for e := range answer.Delivered() {
		for offset, count := range e.Runs(from) {
			r.read = read
			r.read.Offset, r.read.Count, r.read.First = offset, count, e.Batch.First()+kafka.RecordID(offset-e.Offset)
			r.env.Emit(&r.read)
		}
	}
}

// position says so if a consumer starts, or does not go on from where it was.
func (r *Readers) position(p *Place, tp kafka.TopicPartition, offset int64) {
	if p.started && p.from <= offset && offset <= p.next {
		p.from = offset
		return
	}
	reason := "the client has moved there"
	switch {
	case p.started:
	case offset == p.committed:
		reason = "that is its committed offset"
	case p.committed < 0:
		reason = "its group has no committed offset"
	}
	r.env.Emit(&event.ConsumerPositioned{
		Consumer: p.group, Member: p.member, Real: true, Partition: tp, Offset: offset, Restarted: !p.started, Reason: reason,
	})
	p.started, p.from, p.next = true, offset, offset
}
