package driver

import (
	"context"

	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// liveThread is a goroutine with one blocking request outstanding. A replica
// fetcher is one: its worker's Next builds a fetch, and Done appends the answer.
type liveThread struct {
	p      *process
	worker node.Worker
	caller *node.Caller // keeps the connection and the request's timeout
	wake   bell
	asleep bool
	cancel context.CancelFunc
}

type reply struct {
	answer node.Message
	err    kafka.Error
}

// run loops until the thread is stopped, its process ends or the cluster closes.
// It is inside the process only to build a request and to apply the answer: while
// it waits, the process serves its clients and its other threads run.
func (t *liveThread) run(ctx context.Context) {
	replies := make(chan reply, 1)
	replied := func(answer node.Message, err kafka.Error) { replies <- reply{answer, err} }

	for t.p.enter(ctx) {
		// Build a request, or sleep until there is something to ask for.
		request, timeout := t.worker.Next()
		if request == nil || ctx.Err() != nil {
			t.asleep = true
			t.p.leave()
			t.sleep(ctx)
			continue
		}

		// Send it.
		t.caller.Call(request, timeout, replied)
		t.p.leave()

		// Await the answer, the timeout or a broken connection.
		var r reply
		select {
		case r = <-replies:
		case <-ctx.Done():
			return
		}

		// Apply it.
		if !t.p.enter(ctx) {
			return
		}
		t.worker.Done(r.answer, r.err)
		t.p.leave()
	}
}

func (t *liveThread) sleep(ctx context.Context) {
	select {
	case <-t.wake:
	case <-ctx.Done():
	}
}

func (t *liveThread) Wake() {
	if t.asleep {
		t.asleep = false
		t.wake.ring()
	}
}

func (t *liveThread) Stop() {
	t.cancel()
	t.caller.Close()
}

func (l *live) startThread(p *process, peer kafka.BrokerID, w node.Worker) *liveThread {
	ctx, cancel := context.WithCancel(p.live.ctx)
	t := &liveThread{p: p, worker: w, caller: node.NewCaller(p, peer), wake: newBell(), cancel: cancel}
	l.d.group.Go(func() error {
		t.run(ctx)
		return nil
	})
	return t
}

// The live driver skips nothing.

func (t *liveThread) Repeat()   {}
func (t *liveThread) WakeConn() {}
