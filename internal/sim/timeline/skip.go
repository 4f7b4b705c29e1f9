package timeline

import "time"

// This file lets alarms stay out of the queue, and then find their places as if they had never left.

// Due returns when the alarm rings, or [End].
func (a *Alarm) Due() time.Duration {
	if a.stopped() {
		return End
	}
	return a.due.at
}

// Imminent reports whether the alarm was set for the present instant, and has yet to ring.
func (a *Alarm) Imminent() bool { return !a.stopped() && a.due.order < firstRank }

// passed reports whether an alarm with this key would have rung by now.
func (q *Queue) passed(k key) bool {
	return k.at < q.now || k.at == q.now && (q.ahead == 0 || k.order < q.ahead)
}

// SetTick has a ring at the first of first, first+period and so on that is no earlier than from, and whose turn has not passed.
func (q *Queue) SetTick(a *Alarm, first, period, from time.Duration) {
	at := first
	if from = min(max(from, q.now), End); from > first {
		at = Add(from, (period-(from-first)%period)%period)
	}
	if q.passed(key{at, a.rank}) {
		at = Add(at, period)
	}
	if a.Stop(); at < End {
		a.due = key{at, a.rank}
		q.place(a)
	}
}

// Hold takes an alarm that is not imminent out of the queue. It can be set and stopped, but only [Queue.Replay] rings it.
func (q *Queue) Hold(a *Alarm) { a.held = true }

// Release puts a held alarm back. Its turn must not have passed.
func (q *Queue) Release(a *Alarm) {
	if a.held = false; !a.stopped() {
		q.place(a)
	}
}

// Postpone moves a held alarm, if it is set.
func (a *Alarm) Postpone(d time.Duration) {
	if a.due.at = Add(a.due.at, d); a.due.at == End {
		a.Stop()
	}
}

// First returns the alarm that is due soonest, or nil if none is set.
func First(alarms []*Alarm) (first *Alarm) {
	for _, a := range alarms {
		if !a.stopped() && (first == nil || a.due.before(first.due) == 1) {
			first = a
		}
	}
	return first
}

// Replay rings held alarms until none is left whose turn has passed. Each finds the clock at its own time, and must set no others.
func (q *Queue) Replay(alarms []*Alarm) {
	now := q.now
	for a := First(alarms); a != nil && q.passed(a.due); a = First(alarms) {
		q.now = a.due.at
		a.Stop()
		a.Ringer.Ring()
		q.now = now
	}
}
