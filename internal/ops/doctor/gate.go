package doctor

// gate is a throttle's meter in a rehearsal, in bytes and seconds. A nil one is no throttle.
type gate struct {
	rate, window, memory float64
	samples              []sample
	bytes                float64 // of all the samples
}

type sample struct{ start, bytes float64 }

func (g *gate) record(now, bytes float64) {
	if g == nil {
		return
	}
	if n := len(g.samples); n == 0 || now-g.samples[n-1].start >= g.window {
		g.samples = append(g.samples, sample{start: now})
	}
	g.samples[len(g.samples)-1].bytes += bytes
	g.bytes += bytes
}

func (g *gate) exceeded(now float64) bool {
	if g == nil {
		return false
	}
	for ; len(g.samples) > 0 && now-g.samples[0].start >= g.memory; g.samples = g.samples[1:] {
		g.bytes -= g.samples[0].bytes
	}
	return len(g.samples) > 0 && g.bytes > g.rate*max(now-g.samples[0].start, g.window)
}

// link is one direction of a broker's network in a rehearsal. It carries one message at a time.
type link struct {
	rate float64
	// produced is the bytes a second that come from producers, and free when all that it has taken on is through.
	produced, free float64
}

// carry returns when a message is through.
func (l *link) carry(now, bytes float64) float64 {
	l.free = max(l.free, now) + bytes/max(l.rate-l.produced, l.rate/100)
	return l.free
}
