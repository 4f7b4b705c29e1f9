package console

import (
	"fmt"
	"sync"
	"time"
)

const (
	progressDelay    = 500 * time.Millisecond // quicker work shows nothing
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// Progress keeps what describe returns on the terminal's last line, until stop is called.
// It calls describe from another goroutine.
func (s *Screen) Progress(describe func() string) (stop func()) {
	if s.status == nil {
		return func() {}
	}
	done := make(chan struct{})
	var painter sync.WaitGroup
	painter.Go(func() {
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-done:
				return
			case <-time.After(wait):
				s.show(describe() + " (Ctrl-C stops)")
			}
		}
	})
	return func() {
		close(done)
		painter.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.clear()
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
