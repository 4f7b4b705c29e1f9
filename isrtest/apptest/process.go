package apptest

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/isrsim/isrsim/internal/sim/bubble"
)

// ErrCrashed is the [context.Cause] with which a [Case.Process] is crashed. Go cannot kill a goroutine,
// so a fake database can look for this to drop what a dead process goes on to write.
var ErrCrashed = errors.New("the process has crashed")

const (
	// restartDelay is how long a supervisor takes to start a process that has exited.
	restartDelay = time.Second
	// gracePeriod is how long a process gets to stop before it is crashed, as in Kubernetes.
	gracePeriod = 30 * time.Second
	// deathThroes is how long the next life waits for a crashed one to return. That may be never: a client can retry a write for good.
	deathThroes = 5 * time.Second
)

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
	ctx     context.Context
	end     context.CancelCauseFunc
	conns   []net.Conn
	crashed atomic.Bool
}

// start reports whether the process had been stopped.
func (p *process) start() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wanted {
		return false
	}
	if p.wanted = true; !p.supervised {
		p.supervised = true
		go p.supervise()
	}
	return true
}

func (p *process) supervise() {
	for l := p.next(); l != nil; l = p.next() {
		returned := make(chan struct{})
		p.r.spawn("process "+p.name, func() {
			defer close(returned)
			err := p.main(l.ctx, func(ctx context.Context, network, address string) (net.Conn, error) {
				return p.dial(ctx, l, network, address)
			})
			if l.ctx.Err() == nil {
				p.r.logf("%s exits by itself: %v", p.name, err)
			}
		})
		select {
		case <-returned:
		case <-l.ctx.Done():
		}
		exited := l.ctx.Err() == nil
		if !l.crashed.Load() {
			p.wait(returned, gracePeriod)
		}
		if p.sever(l); exited {
			p.wait(nil, restartDelay)
		} else {
			p.wait(returned, deathThroes)
		}
	}
}

func (p *process) wait(returned <-chan struct{}, d time.Duration) {
	select {
	case <-returned:
	case <-time.After(d):
	case <-p.r.ctx.Done():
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
	if p.r.ctx.Err() != nil {
		return
	}
	l.crashed.Store(true)
	for _, conn := range l.conns {
		_ = conn.Close() // it may be closed already
	}
	l.conns = nil
	l.end(ErrCrashed)
}

func (p *process) dial(ctx context.Context, l *life, network, address string) (net.Conn, error) {
	// Once the case has been judged the dead may finish what they were doing, which is the only way to be rid of their goroutines.
	dead := func() bool { return l.crashed.Load() && p.r.ctx.Err() == nil }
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
