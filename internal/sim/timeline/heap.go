package timeline

import (
	"math/bits"
	"time"
)

// key orders alarms by time. Within an instant, those that were set in it come first, as they were set.
// The others follow by rank. So a key says whether an alarm's turn has passed, even if it was not in the queue.
type key struct {
	at    time.Duration // never negative
	order uint64
}

// firstRank is above the order of every alarm that was set for the present instant.
const firstRank = 1 << 62

// before returns 1 if k comes first, and else 0. It subtracts, because a branch would be a coin toss.
func (k key) before(other key) int {
	_, borrow := bits.Sub64(k.order, other.order, 0)
	_, borrow = bits.Sub64(uint64(k.at), uint64(other.at), borrow)
	return int(borrow)
}

// An entry is never later than its alarm.
type entry struct {
	key
	alarm  *Alarm
	ticket ticket
}

// ticket names an entry wherever it moves.
type ticket int32

// arity is the children of an entry. A large heap costs a cache miss a level, so it has few.
const arity = 4

// heap keeps the entries' places in one array, because telling each alarm that it has moved would be another miss.
type heap struct {
	entries []entry
	places  []int32 // by ticket, from 1
	spare   []ticket
}

// push gives e a ticket.
func (h *heap) push(e entry) {
	if last := len(h.spare) - 1; last >= 0 {
		e.ticket, h.spare = h.spare[last], h.spare[:last]
	} else {
		e.ticket = ticket(len(h.entries) + 1)
		for len(h.places) <= int(e.ticket) {
			h.places = append(h.places, 0)
		}
	}
	e.alarm.ticket = e.ticket
	h.entries = append(h.entries, entry{})
	h.up(int32(len(h.entries)-1), e)
}

// pop removes the top. The caller takes the ticket from its alarm.
func (h *heap) pop() entry {
	top, last := h.entries[0], len(h.entries)-1
	h.spare = append(h.spare, top.ticket)
	e := h.entries[last]
	h.entries[last].alarm = nil
	h.entries = h.entries[:last]
	if last > 0 {
		h.down(e)
	}
	return top
}

func (h *heap) remove(a *Alarm) {
	h.up(h.places[a.ticket], entry{alarm: a, ticket: a.ticket}) // no key is before the zero one
	h.pop()
	a.ticket = 0
}

// up puts e at a place or above.
func (h *heap) up(place int32, e entry) {
	i := int(place)
	for parent := (i - 1) / arity; i > 0 && e.before(h.entries[parent].key) == 1; i, parent = parent, (parent-1)/arity {
		h.put(i, h.entries[parent])
	}
	h.put(i, e)
}

// down replaces the top with e.
func (h *heap) down(e entry) {
	entries, i := h.entries, 0
	for first := 1; first < len(entries); first = arity*i + 1 {
		child := first
		if first+arity <= len(entries) {
			child += soonest((*[arity]entry)(entries[first:]))
		} else {
			for other := first + 1; other < len(entries); other++ {
				child += (other - child) * entries[other].before(entries[child].key)
			}
		}
		if entries[child].before(e.key) == 0 {
			break
		}
		h.put(i, entries[child])
		i = child
	}
	h.put(i, e)
}

// soonest compares in pairs, which the processor does side by side.
func soonest(e *[arity]entry) int {
	left, right := e[1].before(e[0].key), 2+e[3].before(e[2].key)
	return left + (right-left)*e[right&3].before(e[left&3].key)
}

func (h *heap) put(i int, e entry) {
	h.entries[i], h.places[e.ticket] = e, int32(i)
}
