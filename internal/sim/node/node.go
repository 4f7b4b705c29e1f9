// Package node is the contract between Kafka's state machines and the drivers.
//
// A node has no clock, goroutine, lock or random source of its own, and reads no
// other node's memory. A driver makes one call into a process at a time, and never
// from inside a call that the process made: Send, Close, Reset and Wake return
// before anything that they cause. [Polling] has the one exception.
package node

import (
	"math/rand/v2"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// Env is one process's only way to the world. Once the process has ended its
// timers, connections and threads are dead, and using them does nothing.
type Env interface {
	ID() kafka.BrokerID
	// Now is the time since the cluster started.
	Now() time.Duration
	// Rand is this node's own stream, which carries on across restarts.
	Rand() *rand.Rand
	// Emit stamps an event and publishes it. The caller may reuse it afterwards.
	Emit(event.Event)
	// Stir has whoever waits for a condition look again, after a change that a user can see and that is too common for an event.
	Stir()

	// NewTimer returns a stopped timer that calls fire.
	NewTimer(fire func()) Timer
	// Dial opens a connection. There is no handshake: Send may follow at once,
	// and if nothing listens the handler hears Closed a round trip later.
	Dial(to kafka.BrokerID, h Handler) Conn
	// Go starts a thread that talks to one peer.
	Go(peer kafka.BrokerID, w Worker) Thread
	// Exit ends the process and resets its connections. Nothing more is delivered to it.
	Exit()
	// WakeAll wakes all the process's timers and connections: see [Periodic] and [Polling].
	WakeAll()
}

// Process is a running node.
type Process interface {
	// Accept is called as a new connection's first message arrives. Nil refuses it.
	Accept(Conn) Handler
}

// Message is a pointer to a request or an answer. Its ownership travels with it:
// the sender does not touch it again unless it comes back. What it points to is
// either its own or immutable.
type Message any

// Sized is a message large enough to matter to a link with limited bandwidth.
type Sized interface {
	Size() int
}

// Conn is one end of a connection, which is ordered and reliable like TCP.
type Conn interface {
	Peer() kafka.BrokerID
	Send(Message)
	// Close ends the connection. Messages on their way still arrive, unless a cut
	// or packet loss is holding them. This end's handler hears nothing more.
	Close()
	// Release is Close by the dialler, who promises not to touch the connection again. Its memory may then serve another.
	Release()
	Polling
}

// Handler receives what arrives on one connection.
type Handler interface {
	Receive(Conn, Message)
	// Closed says that the peer closed or refused the connection, or ended.
	Closed(Conn)
}

// Timer calls its function once for each time that it is set. Moving a deadline
// later and stopping are nearly free, so keep one timer for each purpose.
// Timers that fall due together ring in the order that they were made.
type Timer interface {
	// Reset replaces the deadline with now plus d. [kafka.Never] stops the timer.
	Reset(d time.Duration)
	Stop()
	Periodic
}

// Worker is the body of a thread with one blocking request outstanding, such as
// a replica fetcher. The driver loops: Next, send, await, Done.
type Worker interface {
	// Next builds a request. Nil puts the thread to sleep until it is woken.
	Next() (request Message, timeout time.Duration)
	// Done takes the answer, or else [kafka.ErrRequestTimedOut] or
	// [kafka.ErrNetworkException], after which the thread uses a new connection.
	Done(answer Message, err kafka.Error)
}

// Thread is a running [Worker].
type Thread interface {
	// Wake has a sleeping thread call Next again. On a busy one it does nothing.
	Wake()
	// Stop ends the thread and closes its connection. The worker is not called again.
	Stop()
	// Repeat, called from Next, is [Polling.Repeat] for the request that Next returns, with no pause.
	Repeat()
	// WakeConn is [Polling.Wake] for the thread's connection.
	WakeConn()
}

// MinRetry is the least that a fruitless retry costs, so that no loop spins on a network without latency.
const MinRetry = time.Millisecond
