package console

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	progressDelay    = 500 * time.Millisecond // quicker work shows nothing
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// Progress keeps what describe returns on the terminal's last line, until stop is called.
// It calls describe from another goroutine. That may have to wait for a busy cluster,
// so the seconds that have passed are counted apart from it.
func (s *Screen) Progress(describe func() string) (stop func()) {
	if s.status == nil {
		return func() {}
	}
	began, done := time.Now(), make(chan struct{})
	var workers sync.WaitGroup
	repeat := func(first time.Duration, f func()) {
		workers.Go(func() {
			for wait := first; ; wait = progressInterval {
				select {
				case <-done:
					return
				case <-time.After(wait):
					f()
				}
			}
		})
	}
	var latest atomic.Value
	latest.Store("working")
	repeat(progressDelay-progressInterval/2, func() { latest.Store(describe()) })
	repeat(progressDelay, func() {
		s.show(fmt.Sprintf("%s (%v; Ctrl-C stops)", latest.Load(), time.Since(began).Truncate(time.Second)))
	})
	return func() {
		close(done)
		workers.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.clear()
	}
}

// EraseProgress erases a line of progress that any screen on this terminal has left.
func (s *Screen) EraseProgress() {
	if s.status != nil {
		fmt.Fprint(s.status, eraseLine)
	}
}

func (s *Screen) show(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A line that wraps could not be erased. Three columns are left for the echo of Ctrl-C.
	fmt.Fprintf(s.status, "%s%.*s", eraseLine, max(1, widthOf(s.status)-3), text)
	s.showing = true
}

func (s *Screen) clear() {
	if s.showing {
		fmt.Fprint(s.status, eraseLine)
		s.showing = false
	}
}
