package timeline

import "math/bits"

// frontSize bounds what an insertion moves.
const frontSize = 128

// inFront is the ticket of an alarm whose entry is in the front.
const inFront ticket = -1

// front is the entries that are due before all those in the heap, in order, with the next last.
// A small cluster has no others, and so finds each alarm's place once.
type front []entry

// insert needs room.
func (f *front) insert(a *Alarm) {
	a.ticket, a.queued = inFront, a.due
	i := len(*f)
	*f = append(*f, entry{})
	entries := *f
	// Most alarms are messages, which pass only the few others in flight.
	if near := i - 3; near >= 0 && entries[near].before(a.due) == 1 {
		i = entries[:near+1].search(a.due)
		copy(entries[i+1:], entries[i:])
	}
	for ; i > 0 && entries[i-1].before(a.due) == 1; i-- {
		entries[i] = entries[i-1]
	}
	e := &entries[i]
	e.key, e.alarm = a.due, a
}

// search returns how many entries are due after k. There must be some entry.
func (f front) search(k key) int {
	step := 1 << (bits.Len(uint(len(f))) - 1)
	later := (len(f) - step) * k.before(f[step-1].key)
	for step /= 2; step > 0; step /= 2 {
		later += step * k.before(f[later+step-1].key)
	}
	return later + k.before(f[later].key)
}

// pop removes the next entry, and returns its alarm.
func (f *front) pop() *Alarm {
	last := len(*f) - 1
	e := &(*f)[last]
	a := e.alarm
	a.ticket, e.alarm, *f = 0, nil, (*f)[:last]
	return a
}

func (f *front) remove(a *Alarm) {
	entries, last := *f, len(*f)-1
	if entries[last].alarm != a {
		i := entries.search(a.queued)
		copy(entries[i:], entries[i+1:])
	}
	a.ticket, entries[last].alarm, *f = 0, nil, entries[:last]
}
