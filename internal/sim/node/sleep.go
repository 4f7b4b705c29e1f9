package node

import "time"

// A node runs every poll and every periodic task as Kafka does. It may also say that
// the rounds to come will change nothing but the time, and a driver may then skip them.
// The node must behave the same whether or not it does.

// Periodic is the part of a [Timer] that skips the idle runs of a periodic task.
type Periodic interface {
	// Sleep says that the timer, which is set, would ring at every period from its
	// deadline on, and that no ring before until would do anything but set it again.
	// Reset and Stop take that back.
	Sleep(period, until time.Duration)
	// Wake takes it back too. The timer rings at the next of those times.
	Wake()
}

// Polling is the part of a [Conn] that skips idle rounds of request and answer. The
// connection sleeps once both ends have called a round idle, if the network is sound.
//
// To find where a sleeping connection stands, the driver replays its last few rounds,
// with the clock set back. It is the one case of a call into a process from inside
// another. So an idle round must emit nothing, draw no random number, touch no timer
// but those listed, and set afresh each time that it keeps. It must be called idle again.
type Polling interface {
	// Repeat follows the Send of a request that will be sent again and again, while its answers bring no news.
	Repeat(Asking)
	// Idle ends the handling of a request that will get the same answer, with no news, however often it comes.
	Idle(Answering)
	// Wake takes that back. It must come before any change to what the rounds read.
	// Sending, closing and setting a listed timer wake the connection too.
	Wake()
	// CatchUp must come before reading what the rounds write. The connection sleeps on.
	CatchUp()
	// Asleep reports whether rounds are being skipped. Requests then come within [Answering.Patience],
	// and a handler that is called is in a replay.
	Asleep() bool
}

// Asking is how one end repeats a request.
type Asking struct {
	// Pause is from an answer to the next request.
	Pause time.Duration
	// Every, unless it is zero, is instead from one request to the next.
	Every time.Duration
	// Timers are all that a round sets or stops. Some may be nil.
	Timers [3]Timer
}

// Answering is how the other end answers it.
type Answering struct {
	// Hold is from a request to its answer. If it is zero, the answer has been sent.
	Hold time.Duration
	// Patience is a time between two requests that would be too long.
	Patience time.Duration
	// Timer is the one that a round sets or stops, or nil.
	Timer Timer
	// Woke, unless nil, is called when the connection has woken, for whatever reason. It must not send or emit.
	Woke func()
}
