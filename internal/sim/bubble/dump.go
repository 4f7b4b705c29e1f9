package bubble

import (
	"regexp"
	"runtime"
	"strings"
)

// goroutine is one entry of a dump of all stacks.
type goroutine struct {
	id, state, bubble, stack string
}

// header matches "goroutine 7 [select (durable), 2 minutes, synctest bubble 1]:".
var header = regexp.MustCompile(`^goroutine (\d+) [^\[\n]*\[([^,\]]+)(?:[^\]\n]*synctest bubble (\d+))?`)

func parse(stack string) goroutine {
	first, _, _ := strings.Cut(stack, "\n")
	m := header.FindStringSubmatch(first)
	if m == nil {
		return goroutine{}
	}
	return goroutine{id: m[1], state: m[2], bubble: m[3], stack: stack}
}

func (g *goroutine) durable() bool { return strings.Contains(g.state, "(durable)") }

func (g *goroutine) locked() bool {
	return strings.HasPrefix(g.state, "sync.Mutex") || strings.HasPrefix(g.state, "sync.RWMutex")
}

// blocked is false also of one that the runtime holds up for a moment, as for the collector.
func (g *goroutine) blocked() bool {
	for _, state := range []string{"chan ", "select", "sync.", "IO wait", "sleep"} {
		if strings.HasPrefix(g.state, state) {
			return true
		}
	}
	return g.durable()
}

// state is what a bubble's goroutines are doing, apart from the one that looks.
type state struct {
	busy, othersBusy bool
	// locked waits for a mutex, and outward for something else that is no part of the bubble. Either stops its clock.
	locked, outward *goroutine
}

// others returns every goroutine but the caller.
func others() (all []goroutine) {
	dump := make([]byte, 1<<18)
	n := runtime.Stack(dump, true)
	for ; n == len(dump); n = runtime.Stack(dump, true) {
		dump = make([]byte, 4*len(dump))
	}
	for _, stack := range strings.Split(string(dump[:n]), "\n\n")[1:] {
		all = append(all, parse(stack))
	}
	return all
}

// Stacks returns the stacks that mention a function, of the goroutines that are in the caller's bubble, or like it in none.
func Stacks(function string) (stacks []string) {
	var own string
	if b := Current(); b != nil {
		own = b.id
	}
	for _, g := range others() {
		if g.bubble == own && strings.Contains(g.stack, function) {
			stacks = append(stacks, g.stack)
		}
	}
	return stacks
}

func look(bubble string) (s state) {
	for _, g := range others() {
		switch {
		case g.bubble != bubble:
			s.othersBusy = s.othersBusy || g.state == "running" || g.state == "runnable"
		case !g.blocked():
			s.busy = true
		case g.locked():
			s.locked = &g
		case !g.durable():
			s.outward = &g
		}
	}
	return s
}
