package apptest

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/isrsim/isrsim/internal/sim/bubble"
)

// ErrCrashed is the [context.Cause] with which a [Case.Process] is crashed. Go cannot kill a goroutine,
// so a fake database can look for this to drop what a dead process goes on to write.
var ErrCrashed = errors.New("the process has crashed")

// restartDelay is how long a supervisor takes to start a process that has exited.
const restartDelay = time.Second

type process struct {
	r      *run
	name   string
	number int
	main   func(context.Context, Dialer) error

	// mu is never held across anything that waits.
	mu         sync.Mutex
	wanted     bool
	supervised bool
	life       *life // the latest
}

// life is one run of a process.
type life struct {
	ctx   context.Context
	end   context.CancelCauseFunc
	conns []net.Conn
}

// start reports whether the process had been stopped. A new life begins only once the last has returned.
func (p *process) start() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wanted {
		return false
	}
	if p.wanted = true; !p.supervised {
		p.supervised = true
		p.r.spawn("process "+p.name, p.supervise)
	}
	return true
}

func (p *process) supervise() {
	for l := p.next(); l != nil; l = p.next() {
		err := p.main(l.ctx, func(ctx context.Context, network, address string) (net.Conn, error) {
			return p.dial(ctx, l, network, address)
		})
		unasked := l.ctx.Err() == nil
		p.sever(l)
		if unasked {
			p.r.logf("%s exits by itself: %v", p.name, err)
			select {
			case <-time.After(restartDelay):
			case <-p.r.ctx.Done():
			}
		}
	}
}

// next returns nil if the process is to stay down.
func (p *process) next() *life {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.supervised = p.wanted && p.r.ctx.Err() == nil; !p.supervised {
		return nil
	}
	p.life = &life{}
	p.life.ctx, p.life.end = context.WithCancelCause(p.r.ctx)
	return p.life
}

// stop reports whether the process had been running.
func (p *process) stop(crash bool) bool {
	p.mu.Lock()
	was, l := p.wanted, p.life
	p.wanted = false
	p.mu.Unlock()
	switch {
	case !was || l == nil:
	case crash:
		p.sever(l)
	default:
		l.end(nil)
	}
	return was
}

// sever ends a life as the death of a process would, and its connections with it.
func (p *process) sever(l *life) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range l.conns {
		_ = conn.Close() // it may be closed already
	}
	l.conns = nil
	l.end(ErrCrashed)
}

func (p *process) dial(ctx context.Context, l *life, network, address string) (net.Conn, error) {
	dead := func() bool { return errors.Is(context.Cause(l.ctx), ErrCrashed) }
	if dead() {
		return nil, ErrCrashed
	}
	conn, err := p.r.server.Dial(bubble.WithCaller(ctx, p.number), network, address)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if dead() {
		return nil, errors.Join(ErrCrashed, conn.Close())
	}
	l.conns = append(l.conns, conn)
	return conn, nil
}
