package driver

import (
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/fifo"
)

// Listen has f called with a clone of each later event: in order, one at a time,
// between steps, with no lock of the driver held, and before the call that caused
// the event returns. f runs on whichever goroutine is calling the driver, or on one
// of the driver's own. It may call Do and Close; a blocking call returns [ErrInListener].
//
// The simulated driver stands still while f runs. The live driver goes on, and keeps the events.
func (d *Driver) Listen(f func(event.Event)) (cancel func()) {
	ls, l := &d.listeners, &listener{hear: f}
	ls.edit(func(all []*listener) []*listener { return append(all, l) })
	return func() {
		l.cancelled.Store(true)
		ls.edit(func(all []*listener) []*listener {
			return slices.DeleteFunc(all, func(other *listener) bool { return other == l })
		})
	}
}

// InListener reports whether a listener is the caller, so that a call which is
// going to block can refuse before it has any effect.
func (d *Driver) InListener() bool { return d.listeners.busy.Load() && insideListener() }

type listener struct {
	hear      func(event.Event)
	cancelled atomic.Bool
}

// notice is an event, and who was listening when it happened.
type notice struct {
	event    event.Event
	audience []*listener
}

// listeners keeps events until no lock is held, when whoever needs them delivered does it.
type listeners struct {
	all    atomic.Pointer[[]*listener] // nil if there is none
	behind atomic.Bool                 // delivered < published
	busy   atomic.Bool                 // a listener is running

	mu                   sync.Mutex
	pending              fifo.Queue[notice]
	published, delivered uint64
	caused               uint64        // the count of published events when a listener last added to them
	progress             chan struct{} // closed at the next delivery, if anyone waits for it
}

func (ls *listeners) edit(change func([]*listener) []*listener) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	var all []*listener
	if old := ls.all.Load(); old != nil {
		all = slices.Clone(*old)
	}
	if all = change(all); len(all) > 0 {
		ls.all.Store(&all)
	} else {
		ls.all.Store(nil)
	}
}

func (ls *listeners) publish(e event.Event) {
	if all := ls.all.Load(); all != nil {
		ls.keep(notice{event.Clone(e), *all})
	}
}

func (ls *listeners) keep(n notice) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.pending.Push(n)
	ls.published++
	ls.behind.Store(true)
}

// flush sees to it that every event so far is delivered, and any that listeners
// cause on the way. It reports false if a listener is the caller, or if either
// channel closed while another goroutine was delivering.
func (ls *listeners) flush(cancelled, closed <-chan struct{}) bool {
	if !ls.behind.Load() {
		return true
	}
	ls.mu.Lock()
	for goal := ls.published; ls.delivered < max(goal, ls.caused); ls.mu.Lock() {
		if !ls.busy.Load() {
			ls.busy.Store(true)
			next := ls.pending.Pop()
			ls.mu.Unlock()
			ls.deliver(next)
			continue
		}
		if insideListener() {
			ls.caused = ls.published
			ls.mu.Unlock()
			return false
		}
		if ls.progress == nil {
			ls.progress = make(chan struct{})
		}
		progress := ls.progress
		ls.mu.Unlock()
		select {
		case <-progress:
		case <-cancelled:
			return false
		case <-closed:
			return false
		}
	}
	ls.mu.Unlock()
	return true
}

func (ls *listeners) deliver(n notice) {
	defer func() { // also if a listener panics
		ls.mu.Lock()
		defer ls.mu.Unlock()
		ls.delivered++
		ls.busy.Store(false)
		ls.behind.Store(ls.delivered < ls.published)
		if ls.progress != nil {
			close(ls.progress)
			ls.progress = nil
		}
	}()
	tell(n)
}

// tell is the frame that insideListener looks for.
//
//go:noinline
func tell(n notice) {
	for _, l := range n.audience {
		if !l.cancelled.Load() {
			l.hear(n.event)
		}
	}
}

var tellEntry = reflect.ValueOf(tell).Pointer()

// insideListener tells a listener, which would wait for itself for ever, from
// another goroutine, which only has to wait for the listener. Go has no goroutine
// identity, so it reads the stack. It is asked only while a listener is running.
func insideListener() bool {
	var callers [32]uintptr
	for skip := 2; ; skip += len(callers) {
		n := runtime.Callers(skip, callers[:])
		for _, pc := range callers[:n] {
			if f := runtime.FuncForPC(pc - 1); f != nil && f.Entry() == tellEntry {
				return true
			}
		}
		if n < len(callers) {
			return false
		}
	}
}
