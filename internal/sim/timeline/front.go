package timeline

// frontSize bounds what an insertion moves.
const frontSize = 16

// inFront is the ticket of an alarm whose entry is in the front.
const inFront ticket = -1

// front is the few entries that are due before all those in the heap, in order, with the next last.
// In a small cluster they are the messages in flight, which so never pass the timers in the heap.
type front struct {
	n       int
	entries [frontSize]entry
}

// insert needs room.
func (f *front) insert(a *Alarm) {
	a.ticket, a.queued = inFront, a.due
	i := f.n
	for ; i > 0 && f.entries[i-1].before(a.due) == 1; i-- {
		f.entries[i] = f.entries[i-1]
	}
	e := &f.entries[i]
	e.key, e.alarm = a.due, a
	f.n++
}

// pop removes the next entry, and returns its alarm.
func (f *front) pop() *Alarm {
	f.n--
	e := &f.entries[f.n]
	a := e.alarm
	a.ticket, e.alarm = 0, nil
	return a
}

func (f *front) remove(a *Alarm) {
	i := f.n - 1
	for f.entries[i].alarm != a {
		i--
	}
	copy(f.entries[i:], f.entries[i+1:f.n])
	f.n--
	a.ticket, f.entries[f.n].alarm = 0, nil
}
