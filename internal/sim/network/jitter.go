package network

import (
	"math/bits"
	"time"

	"github.com/isrsim/isrsim/internal/sim/timeline"
)

// jitter is what a pipe adds to the latency of its messages: from nothing to a tenth.
//
// Each message has an offset, which follows from its number alone. It takes the mean
// time, plus its own offset, less that of the message before. So the offsets
// cancel in a sum, and the time of any number of messages is known at once.
type jitter struct {
	number uint64 // of the last message, from a random start
	offset time.Duration
}

// flights returns how long the pipe's next count messages take in all, and counts them as sent.
func (p *pipe) flights(count int64) time.Duration {
	j, spread := &p.jitter, p.net.spread
	j.number += uint64(count)
	offset, _ := bits.Mul64(mix(j.number), uint64(spread))
	sum := time.Duration(count)*(p.net.latency+spread) + time.Duration(offset) - j.offset
	j.offset = time.Duration(offset)
	return sum
}

// arrival returns when something that is sent now would reach the far end of a sound link.
func (p *pipe) arrival() time.Duration { return timeline.Add(p.net.clock.Now(), p.flights(1)) }
