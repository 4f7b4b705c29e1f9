package bubble

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	pollEvery = 100 * time.Millisecond
	// A mutex may be held outside the bubble, by something that is slow and will let go. So may a socket answer in the end.
	lockedFor        = time.Second
	lockedInCrowdFor = 10 * time.Second
	outwardFor       = 30 * time.Second
)

// Watch notices that a bubble is stuck for good. Nothing outside a bubble may wake anything in it, so that cannot be undone.
type Watch struct {
	bubble string
	stuck  func(why string)
	beats  atomic.Uint64

	// The watchdog's.
	seen    uint64
	culprit string
	since   time.Time
}

var watchdog struct {
	sync.Mutex
	watches map[string][]*Watch // by bubble, oldest first
	started bool
}

// Watch has stuck called, on any goroutine, if the bubble hangs. Of several watches on one bubble, only the oldest is told.
func (b *Bubble) Watch(stuck func(why string)) *Watch {
	w := &Watch{bubble: b.id, stuck: stuck}
	watchdog.Lock()
	if watchdog.watches == nil {
		watchdog.watches = map[string][]*Watch{}
	}
	watchdog.watches[b.id] = append(watchdog.watches[b.id], w)
	started := watchdog.started
	watchdog.started = true
	watchdog.Unlock()
	if !started {
		// A goroutine that was started here would be in the bubble, and one that was started
		// by init would look like a leak in every program. But clean-ups run outside all bubbles.
		runtime.AddCleanup(new(*int), func(struct{}) { go patrol() }, struct{}{})
		runtime.GC()
	}
	return w
}

// Beat says that the bubble is alive, which saves the cost of a look at it.
func (w *Watch) Beat() { w.beats.Add(1) }

// Stop ends the watch.
func (w *Watch) Stop() {
	watchdog.Lock()
	defer watchdog.Unlock()
	rest := slices.DeleteFunc(slices.Clone(watchdog.watches[w.bubble]), func(other *Watch) bool { return other == w })
	if watchdog.watches[w.bubble] = rest; len(rest) == 0 {
		delete(watchdog.watches, w.bubble)
	}
}

func patrol() {
	for {
		time.Sleep(pollEvery)
		watchdog.Lock()
		all := maps.Clone(watchdog.watches)
		watchdog.started = len(all) > 0
		watchdog.Unlock()
		if len(all) == 0 {
			return
		}
		for bubble, watches := range all {
			var beats uint64
			for _, w := range watches {
				beats += w.beats.Load()
			}
			if why := watches[0].examine(beats); why != "" {
				report(bubble, why)
			}
		}
	}
}

// examine returns why the bubble is stuck, once one goroutine has stopped its clock for long enough.
func (w *Watch) examine(beats uint64) string {
	if beats != w.seen {
		w.seen, w.culprit = beats, ""
		return ""
	}
	s := look(w.bubble)
	g, patience := s.locked, lockedFor
	if g == nil {
		g, patience = s.outward, outwardFor
	} else if s.othersBusy {
		patience = lockedInCrowdFor
	}
	switch {
	case s.busy || g == nil:
		w.culprit = ""
	case g.id != w.culprit:
		w.culprit, w.since = g.id, time.Now()
	case time.Since(w.since) >= patience:
		return explain(g)
	}
	return ""
}

// Report is for a bubble that is busy, but whose clock a mutex keeps from ever moving.
func (w *Watch) Report() {
	why := "the synctest bubble is stuck: at every moment some goroutine waits for a mutex, which stops the bubble's clock"
	if g := look(w.bubble).locked; g != nil {
		why = explain(g)
	}
	report(w.bubble, why)
}

func report(bubble, why string) {
	watchdog.Lock()
	watches := watchdog.watches[bubble]
	delete(watchdog.watches, bubble)
	watchdog.Unlock()
	if len(watches) > 0 {
		watches[0].stuck(why)
	}
}

func explain(g *goroutine) string {
	const mutex = "A goroutine waits for a mutex, which stops the bubble's clock, and the mutex will not be free until time has passed."
	cause, cure := mutex, "Do not hold that mutex across a call to Kafka or a sleep, or use a channel in its place."
	switch caller := g.caller(); {
	case !g.locked():
		cause = "A goroutine waits for something outside the bubble, such as a socket, which stops the bubble's clock."
		cure = "Give every client the server's dialer, and keep sockets and channels from outside out of the bubble."
	case strings.HasPrefix(caller, "github.com/twmb/franz-go/"):
		cure = `The mutex is franz-go's. Run "go test -tags synctests", which gives franz-go mutexes that a bubble can see through.`
	}
	return fmt.Sprintf("the synctest bubble is stuck. %s\n%s\nOr test over TCP, outside a bubble. This is the goroutine:\n\n%s", cause, cure, g.stack)
}

// caller returns the innermost function that is not the runtime's or package sync's.
func (g *goroutine) caller() string {
	for _, line := range strings.Split(g.stack, "\n")[1:] {
		if !slices.ContainsFunc([]string{"\t", "runtime.", "sync.", "internal/"}, func(own string) bool { return strings.HasPrefix(line, own) }) {
			return line
		}
	}
	return ""
}
