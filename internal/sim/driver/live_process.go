package driver

import (
	"context"
	"sync"
)

// liveProcess is what a process needs to run on goroutines: one for its mailbox,
// and one for each of its threads. They take turns, so the node needs no lock.
type liveProcess struct {
	ctx     context.Context // ends with the process
	cancel  context.CancelFunc
	turn    sync.Mutex
	mail    bell
	resumed chan struct{} // closed when the latest pause ends
}

func (l *live) startProcess(p *process) {
	p.live = &liveProcess{mail: newBell()}
	p.live.ctx, p.live.cancel = context.WithCancel(l.d.ctx)
	l.d.group.Go(p.serve)
}

// serve hands the process its messages and timers until it ends.
func (p *process) serve() error {
	ctx := p.live.ctx
	for {
		select {
		case <-p.live.mail:
		case <-ctx.Done():
			return nil
		}
		for more := true; more && p.enter(ctx); p.leave() {
			var in input
			if in, more = p.take(); more {
				in.handle()
			}
		}
	}
}

// enter waits for a turn inside the process, through any pause. It reports false if ctx ends first.
func (p *process) enter(ctx context.Context) bool {
	world := &p.d.live.world
	for {
		p.live.turn.Lock()
		world.RLock()
		over := ctx.Err() != nil || p.d.closed()
		if !over && p.state == Running {
			return true
		}
		resumed := p.live.resumed
		world.RUnlock()
		p.live.turn.Unlock()
		if over {
			return false
		}
		select {
		case <-resumed:
		case <-ctx.Done():
		}
	}
}

// leave ends a turn.
func (p *process) leave() {
	p.d.live.dispatch()
	p.d.live.world.RUnlock()
	p.live.turn.Unlock()
}
