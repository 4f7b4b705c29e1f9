package socket

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

// maxReads is how many more reads a socket gets to run dry, so that a client that never stops holds nobody up.
const maxReads = 256

// Intake tells when the one goroutine that reads a socket has dealt with all that the socket has received.
type Intake struct {
	raw         syscall.RawConn // nil in memory, where nothing is buffered
	setDeadline func(time.Time) error

	mu    sync.Mutex
	asked chan struct{} // nil unless someone waits
	reads int           // since then
	held  bool
}

func newIntake(socket any, setDeadline func(time.Time) error) *Intake {
	i := &Intake{setDeadline: setDeadline}
	if s, ok := socket.(syscall.Conn); ok {
		i.raw, _ = s.SyscallConn() // it fails only if the socket is closed
	}
	return i
}

// Drained returns a channel that is closed once the reader comes back for more and finds nothing.
func (i *Intake) Drained() <-chan struct{} {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.held {
		return already()
	}
	if i.asked == nil {
		i.asked, i.reads = make(chan struct{}), 0
		_ = i.setDeadline(time.Unix(1, 0)) // wakes the reader; if the socket is closed, that has woken it
	}
	return i.asked
}

// Hold says that the reader has to wait for something else, and so is not worth waiting for, until [Intake.Resume].
func (i *Intake) Hold() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.held = true
	if i.asked != nil {
		_ = i.setDeadline(time.Time{})
		i.answer()
	}
}

// Resume ends a [Intake.Hold].
func (i *Intake) Resume() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.held = false
}

// await calls read, again and again if it is woken only to say whether the socket is dry.
func (i *Intake) await(read func() error) error {
	for {
		i.report()
		if err := read(); !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
	}
}

func (i *Intake) report() {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.asked == nil {
		return
	}
	_ = i.setDeadline(time.Time{})
	more := false
	if i.raw != nil {
		_ = i.raw.Control(func(fd uintptr) { more = readable(fd) })
	}
	if i.reads++; !more || i.reads > maxReads {
		i.answer()
	}
}

func (i *Intake) answer() {
	close(i.asked)
	i.asked = nil
}

// already returns a closed channel. A shared one could not be used both inside and outside a synctest bubble.
func already() <-chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}
