package driver

import (
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// steppedThread is the simulated driver's thread: the loop of [liveThread.run], cut
// into callbacks at the places where that one blocks. It does the job of a [node.Caller]
// itself, in one piece of memory, because a large cluster has ten thousand of them.
type steppedThread struct {
	p      *process
	worker node.Worker
	conn   *conn // nil until there is something to send
	peer   kafka.BrokerID

	waiting, asleep, stopped bool
	repeats                  bool // Next has said so of its request
	timeout, wake            timer
}

func startSteppedThread(p *process, peer kafka.BrokerID, w node.Worker) *steppedThread {
	t := &steppedThread{p: p, worker: w, peer: peer}
	t.timeout.init(p, func() {
		t.disconnect()
		t.done(nil, kafka.ErrRequestTimedOut)
	})
	t.wake.init(p, t.next)
	t.wake.Reset(0)
	return t
}

func (t *steppedThread) next() {
	t.repeats = false
	request, timeout := t.worker.Next()
	switch {
	case t.stopped:
	case request == nil:
		t.asleep = true
	default:
		if t.conn == nil {
			t.conn = t.p.dial(t.peer, t)
		}
		t.waiting = true
		t.timeout.Reset(timeout)
		if t.conn.Send(request); t.repeats {
			t.conn.Repeat(node.Asking{Timers: [3]node.Timer{&t.timeout}})
		}
	}
}

// Receive implements [node.Handler].
func (t *steppedThread) Receive(_ node.Conn, answer node.Message) { t.done(answer, kafka.NoError) }

// Closed implements [node.Handler].
func (t *steppedThread) Closed(node.Conn) {
	t.disconnect()
	t.done(nil, kafka.ErrNetworkException)
}

func (t *steppedThread) done(answer node.Message, err kafka.Error) {
	if !t.waiting {
		return
	}
	t.waiting = false
	t.timeout.Stop()
	t.worker.Done(answer, err)
	if !t.stopped && t.p.state != Down {
		t.next()
	}
}

func (t *steppedThread) disconnect() {
	if t.conn != nil {
		t.conn.Release()
		t.conn = nil
	}
}

func (t *steppedThread) Wake() {
	if t.asleep {
		t.asleep = false
		t.wake.Reset(0)
	}
}

func (t *steppedThread) Repeat() { t.repeats = true }

func (t *steppedThread) WakeConn() {
	if t.conn != nil {
		t.conn.Wake()
	}
}

func (t *steppedThread) Stop() {
	t.WakeConn()
	t.waiting, t.asleep, t.stopped = false, false, true
	t.wake.Stop()
	t.disconnect()
	t.timeout.Stop()
}
