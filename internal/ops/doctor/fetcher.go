package doctor

import (
	"math"
	"slices"
)

// follower is one replica in a rehearsal.
type follower struct {
	*source
	// old is what must still be sent of its backlog, and copied how much it has of what was written since.
	old, copied float64
	inSync      bool
	// lagging is set if the last answer left something behind. Only then does its own throttle hold it back.
	lagging bool
	// Its two throttles, or nil where it is not listed.
	sending, receiving *gate

	asked   bool
	carried float64
}

func (c *follower) behind(now float64) float64 { return c.old + max(c.written(now)-c.copied, 0) }

// take sends it up to a number of bytes.
func (c *follower) take(now, limit float64) {
	c.carried = min(c.behind(now), limit)
	c.lagging = c.behind(now) > limit
	switch {
	case !c.lagging:
		c.old, c.copied = 0, c.written(now)
	case c.old > 0:
		c.old, c.copied = max(c.old-limit, 0), c.copied+max(limit-c.old, 0)
	default:
		c.copied += wholeBatches(c.Partition, limit)
	}
}

// fetcher is one broker's thread that copies from another, with one request outstanding.
type fetcher struct {
	*rehearsal
	out, in *link
	// followers take turns: those that an answer served go to the back.
	followers []*follower

	at       float64
	step     func(*fetcher)
	deadline float64
}

// send asks for each replica that its own throttle does not hold back, or sleeps if there is none.
func (f *fetcher) send() {
	f.at, f.step = f.now+f.backoff, (*fetcher).send
	for _, c := range f.followers {
		if c.asked = !c.lagging || !c.receiving.exceeded(f.now); c.asked {
			f.at, f.step = f.now+f.latency, (*fetcher).arrive
		}
	}
}

// arrive lets replicas that lack nothing into the ISR.
func (f *fetcher) arrive() {
	for _, c := range f.followers {
		if c.asked && !c.inSync && c.behind(f.now) == 0 {
			c.inSync = true
			f.caughtUp(c.source)
		}
	}
	f.followers = slices.DeleteFunc(f.followers, func(c *follower) bool { return c.moved })
	f.deadline = f.now + f.wait
	f.serve()
}

// serve answers or, with nothing to send, parks the fetch until the next write.
func (f *fetcher) serve() {
	bytes, wake, kept := 0.0, f.deadline, f.followers[:0]
	served := f.spare[:0]
	for _, c := range f.followers {
		if c.carried = 0; c.asked {
			wake = min(wake, c.nextWrite(f.now))
			if room := f.responseBytes - bytes; room > 0 && (c.inSync || !c.sending.exceeded(f.now)) {
				c.take(f.now, min(f.fetchBytes, room))
			}
		}
		if bytes += c.carried; c.carried > 0 {
			served = append(served, c)
		} else {
			kept = append(kept, c)
		}
	}
	if f.followers, f.spare = append(kept, served...), served; bytes == 0 && f.now < f.deadline {
		f.at, f.step = wake, (*fetcher).serve
		return
	}
	for _, c := range f.followers {
		c.sending.record(f.now, c.carried)
	}
	through := math.Max(f.out.carry(f.now, bytes), f.in.carry(f.now, bytes))
	f.at, f.step = through+f.latency*(0.8+0.4*f.random.Float64()), (*fetcher).receive
}

func (f *fetcher) receive() {
	for _, c := range f.followers {
		if c.carried > 0 {
			c.receiving.record(f.now, c.carried)
		}
	}
	f.send()
}

// agenda is a heap of fetchers, by the time of their next step.
type agenda []*fetcher

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].at < a[j].at }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(f any)        { *a = append(*a, f.(*fetcher)) }
func (a *agenda) Pop() any          { panic("a fetcher never leaves the agenda") }
