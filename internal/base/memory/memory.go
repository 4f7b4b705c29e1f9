// Package memory keeps the process out of Go's out-of-memory crash, from which nothing can recover.
// The limits of package limit cannot do that alone: each fits a small machine, but their sum need not.
//
// It is the one thing that looks at the real machine. It decides no outcome, only whether there is one.
package memory

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// ErrExhausted is work for which the machine has no room.
var ErrExhausted = errors.New("the machine is out of memory")

const (
	// A process under small is left alone: if the machine is full, something else has filled it.
	small = 128 << 20
	// Go lets garbage grow as large as the live heap. Between these two sizes of process,
	// that would be the difference between fitting a laptop and not.
	thriftFrom, thriftUntil = 4400 << 20, 8 << 30
	// step is how much a [Meter] lets pass between two looks.
	step = 8 << 20
)

// Need returns nil if there is room for so many more bytes. It may collect the garbage first.
func Need(bytes int64) error { return process.need(exactly(bytes)) }

func exactly(bytes int64) func(usage) int64 { return func(usage) int64 { return bytes } }

// Before is [Need] for a caller that comes often. It does not look if the bytes are few.
func Before(bytes int64) error {
	if bytes < step {
		return nil
	}
	return Need(bytes)
}

// Ample is [Need] for work that is watched from outside. That does not wait for a collection, and may
// grow a long list at any moment, so it needs room for a third of what the process will have.
func Ample(bytes int64) error {
	return process.need(func(u usage) int64 { return bytes + (u.used+bytes)/3 })
}

// Meter says when to call [Need], for work that takes its memory a little at a time. The zero Meter is ready.
type Meter struct{ unseen int64 }

// Add counts bytes that may have been taken, and reports whether it is time to call [Need].
func (m *Meter) Add(bytes int) (due bool) {
	if m.unseen += int64(bytes); m.unseen < step {
		return false
	}
	m.unseen = 0
	return true
}

var process = warden{
	usage: readUsage, room: systemRoom, collect: runtime.GC,
	// Whoever has tuned the collector has chosen how much garbage to keep.
	tuned: func() bool { return os.Getenv("GOGC") != "" || debug.SetMemoryLimit(-1) != math.MaxInt64 },
}

type warden struct {
	usage   func() usage
	room    func(usage) int64 // how much more the process can use
	collect func()
	tuned   func() bool

	mu sync.Mutex // held while it collects, so that the other clusters wait too
	// safe is a use below which the system need not be asked again.
	safe int64
}

// usage is the bytes of Go's runtime.
type usage struct {
	live     int64 // as of the last collection
	used     int64 // with the garbage
	free     int64 // not in use, but still in the machine's memory
	released int64 // given back, but for their addresses
}

func (w *warden) need(more func(usage) int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	u := w.usage()
	bytes := more(u)
	collect := func() {
		w.collect()
		u = w.usage()
		bytes = more(u)
	}
	if u.used+bytes < small {
		return nil
	}
	if u.used+bytes > thriftFrom && u.used > u.live+u.live/5 && u.live < thriftUntil && !w.tuned() {
		collect()
	}
	if u.used+bytes < w.safe {
		return nil
	}
	// The reserve is for what is taken between two looks. To go on after collecting takes
	// twice as much, or a process that is all but full would do nothing but collect.
	reserve := func() int64 { return max(u.used/32, 4*step) }
	spare := w.room(u) - bytes
	if spare < reserve() {
		collect()
		if spare = w.room(u) - bytes; spare < 2*reserve() {
			w.safe = 0
			return exhausted(u.used, bytes, spare+bytes-2*reserve())
		}
	}
	w.safe = u.used + bytes + min((spare-reserve())/2, small)
	return nil
}

func exhausted(used, wanted, room int64) error {
	if wanted < step {
		return fmt.Errorf("%w (this process holds %d MiB)", ErrExhausted, used>>20)
	}
	return fmt.Errorf("%w (this needs about %d MiB more, and %d MiB can be spared)", ErrExhausted, wanted>>20, max(room, 0)>>20)
}

func readUsage() usage {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	at := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return usage{live: at(0), used: at(1) - at(2) - at(3), free: at(2), released: at(3)}
}
