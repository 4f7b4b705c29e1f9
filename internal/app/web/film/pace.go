package film

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// Screen times, in milliseconds.
const (
	flightTime  = 950 // of one message, however short the latency
	longestWait = 3500
	sampleTime  = 25
	longestSkip = 250
)

// holds is how long the clock stands still for a frame that has something to read.
var holds = [...]int{Sample: 0, Step: 300, Notable: 1100, Damage: 1800}

// Pace gives every frame its position on the screen, and returns the position at which
// each line opens, by line. What matters comes in bursts of milliseconds between waits
// of many seconds, so bursts are stretched and waits squeezed. Recordings of one
// scenario keep step: each line opens at the same position in all of them.
func Pace(recordings ...*Recording) (openings []Opening) {
	lengths := map[int]int{}
	for _, r := range recordings {
		for _, frame := range r.Frames {
			lengths[frame.Line] = 0
		}
	}
	lines := slices.Sorted(maps.Keys(lengths))
	for _, r := range recordings {
		r.passOver(lines)
		position := 0
		for i := range r.Frames {
			frame := &r.Frames[i]
			if i > 0 && frame.Line != r.Frames[i-1].Line {
				position = 0
			}
			if frame.Position = position; len(frame.Notes) > 0 {
				frame.Hold = holds[frame.Weight]
			}
			position += frame.Hold + 1
			if i+1 < len(r.Frames) {
				position += r.screenTime(frame, &r.Frames[i+1])
			}
			lengths[frame.Line] = max(lengths[frame.Line], position)
		}
	}
	starts, position := map[int]int{}, 0
	for _, line := range lines {
		starts[line] = position
		openings = append(openings, Opening{line, position})
		position += lengths[line]
	}
	for _, r := range recordings {
		for i := range r.Frames {
			r.Frames[i].Position += starts[r.Frames[i].Line]
		}
	}
	return openings
}

// passOver adds a frame for each of those lines that this run left out, so that it stands still while another runs it.
func (r *Recording) passOver(lines []int) {
	var frames []Frame
	for _, frame := range r.Frames {
		for ; len(lines) > 0 && lines[0] <= frame.Line; lines = lines[1:] {
			if lines[0] == frame.Line {
				continue
			}
			// The first of them takes the state, which is what the line before has left.
			early := frame
			early.Line, early.Opens, early.LeftOut = lines[0], true, true
			frames = append(frames, early)
			frame = Frame{Time: frame.Time, Line: frame.Line, Opens: frame.Opens}
		}
		frames = append(frames, frame)
	}
	r.Frames = frames
}

// Opening is where on the screen a line begins to run.
type Opening struct {
	Line     int `json:"line"`
	Position int `json:"position"`
}

// screenTime is how long the way from one frame to the next is played for.
func (r *Recording) screenTime(from, to *Frame) int {
	gap := to.Time - from.Time
	wait := min(500*math.Sqrt(gap.Seconds()), longestWait)
	switch {
	case gap == 0:
		return 0
	case to.Weight == Sample && !to.Opens:
		return sampleTime + int(min(wait, longestSkip+wait/2, float64(gap/time.Millisecond)/4))
	case r.flying(from.Time, to.Time):
		return int(flightTime*min(float64(gap)/float64(r.Latency), 1) + wait)
	}
	return int(wait)
}

// flying reports whether a message arrives soon enough after from to be under way between the two times.
func (r *Recording) flying(from, to time.Duration) bool {
	at, _ := slices.BinarySearchFunc(r.Messages, from+1, func(m Message, t time.Duration) int { return cmp.Compare(m.Arrives, t) })
	return at < len(r.Messages) && max(r.Messages[at].Sent, r.Messages[at].Arrives-r.Latency*11/10) < to
}
