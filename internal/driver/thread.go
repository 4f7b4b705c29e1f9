package driver

import (
	"github.com/isrsim/isrsim/internal/node"
	"github.com/isrsim/isrsim/kafka"
)

// steppedThread is the simulated driver's thread: the loop of [liveThread.run],
// cut into callbacks at the places where that one blocks.
type steppedThread struct {
	p        *process
	worker   node.Worker
	caller   *node.Caller
	wake     node.Timer
	answered func(node.Message, kafka.Error) // t.done, bound once

	asleep, stopped bool
}

func startSteppedThread(p *process, peer kafka.BrokerID, w node.Worker) *steppedThread {
	t := &steppedThread{p: p, worker: w, caller: node.NewCaller(p, peer)}
	t.answered = t.done
	t.wake = p.NewTimer(t.next)
	t.wake.Reset(0)
	return t
}

func (t *steppedThread) next() {
	request, timeout := t.worker.Next()
	switch {
	case t.stopped:
	case request == nil:
		t.asleep = true
	default:
		t.caller.Call(request, timeout, t.answered)
	}
}

func (t *steppedThread) done(answer node.Message, err kafka.Error) {
	t.worker.Done(answer, err)
	if !t.stopped && t.p.state != Down {
		t.next()
	}
}

func (t *steppedThread) Wake() {
	if t.asleep {
		t.asleep = false
		t.wake.Reset(0)
	}
}

func (t *steppedThread) Stop() {
	t.asleep, t.stopped = false, true
	t.wake.Stop()
	t.caller.Close()
}
