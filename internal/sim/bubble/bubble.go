// Package bubble looks at the goroutines of a [testing/synctest] bubble.
//
// A bubble's clock moves only when all its goroutines wait for a channel, a timer or a condition.
// One that waits for a mutex stops the clock, and [testing/synctest.Wait] never returns. So code
// that has to go on then needs other means to tell that the bubble has come to rest, and these are they.
package bubble

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
)

// Bubble is for one goroutine at a time.
type Bubble struct {
	id      string
	samples []metrics.Sample
	crowded int // how many more times other tests are taken to keep the process busy
	records []runtime.StackRecord
}

// inCalls is how many goroutines of the process were in a system call, such as a wait for signals, when a bubble last rested.
var inCalls atomic.Uint64

// Current returns the caller's bubble, or nil if it is in none.
func Current() *Bubble {
	header := make([]byte, 256)
	self := parse(string(header[:runtime.Stack(header, false)]))
	if self.bubble == "" {
		return nil
	}
	return &Bubble{id: self.bubble, samples: []metrics.Sample{
		{Name: "/sched/goroutines/running:goroutines"},
		{Name: "/sched/goroutines/runnable:goroutines"},
		{Name: "/sched/goroutines/not-in-go:goroutines"},
	}}
}

const (
	// firstDump is how many looks at the scheduler cost about as much as a dump of all stacks.
	firstDump = 1 << 12
	// lastDump ends the wait for a goroutine that never rests, and may be polling for what the caller is to do.
	lastDump = 1 << 20
	// crowdedFor is how many calls a dump speaks for, if it shows that the process is busy with other things.
	crowdedFor = 1 << 10
	// crowdedYields is all that the bubble then gets.
	crowdedYields = 4
)

// Settle returns once every other goroutine of the bubble is blocked, by whatever means, and reports
// whether that is certain. It is not while parallel tests keep the process busy: to be sure would cost too much.
func (b *Bubble) Settle() bool {
	if b.crowded > 0 {
		b.crowded--
		for range crowdedYields {
			if runtime.Gosched(); b.idle() {
				return true
			}
		}
		return false
	}
	for looks, next := 1, firstDump; looks <= lastDump; looks++ {
		if b.idle() {
			return true
		}
		if looks < next {
			continue
		}
		next *= 2
		if s := look(b.id); !s.busy {
			if inCalls.Store(b.samples[2].Value.Uint64()); s.othersBusy {
				b.crowded = crowdedFor
			}
			return true
		}
	}
	b.crowded = crowdedFor
	return false
}

// idle reports whether nothing in the process but the caller runs or could. It yields to what could.
func (b *Bubble) idle() bool {
	// The scheduler's counts are not taken at one instant, so a goroutine that changes threads can slip past one look.
	for range 2 {
		metrics.Read(b.samples)
		elsewhere := b.samples[0].Value.Uint64() > 1 || b.samples[2].Value.Uint64() > inCalls.Load()
		if elsewhere {
			yieldThread()
		}
		if b.samples[1].Value.Uint64() > 0 {
			runtime.Gosched()
			return false
		}
		if elsewhere {
			return false
		}
	}
	return true
}

// Locked reports whether the bubble is at rest with a goroutine that waits for a mutex, so that its clock cannot move.
func (b *Bubble) Locked() bool {
	if b.Settle() && !b.anyMutexWait() {
		return false
	}
	const tries = 100
	for range tries {
		if s := look(b.id); !s.busy {
			return s.locked != nil
		}
		b.Settle()
	}
	return false
}

// anyMutexWait is many times cheaper than a dump, but cannot tell one bubble from another.
func (b *Bubble) anyMutexWait() bool {
	n, ok := runtime.GoroutineProfile(b.records)
	for ; !ok; n, ok = runtime.GoroutineProfile(b.records) {
		b.records = make([]runtime.StackRecord, 2*n)
	}
	const runtimeFrames = 5
	for i := range b.records[:n] {
		stack := b.records[i].Stack()
		for _, pc := range stack[:min(len(stack), runtimeFrames)] {
			if f := runtime.FuncForPC(pc - 1); f != nil && mutexWaits[f.Name()] {
				return true
			}
		}
	}
	return false
}

var mutexWaits = map[string]bool{
	"internal/sync.runtime_SemacquireMutex": true, "sync.runtime_SemacquireRWMutex": true, "sync.runtime_SemacquireRWMutexR": true,
}
