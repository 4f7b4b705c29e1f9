package film

import (
	"time"

	"github.com/isrsim/isrsim/internal/lang/script"
)

// What a recording holds at most.
const (
	maxPartitions = 8
	maxReplicas   = 10 // of one partition
	maxConsumers  = 3
	maxDone       = 4
	maxLinks      = 16
	maxRuns       = 40
	maxRecords    = 300 // with a story, of one partition, and again for those that are cut off
	maxMoments    = 24
	maxNotes      = 8
	maxNote       = 400 // bytes
	maxValue      = 80
	maxOutput     = 8 << 10
	maxProblems   = 50

	// roomBytes is about how much is recorded in detail. Later frames are few, and ever further apart.
	roomBytes = 4 << 20
)

// How many steps in a row get a frame. Under a load they are all alike, so a few are enough.
const (
	stepsWhenIdle  = 36
	stepsUnderLoad = 8
	fewRequests    = 5
	notablePerLine = 60
	eventsPerFrame = 50
)

// camera decides which moments become frames.
type camera struct {
	line      int
	lineBegan time.Duration
	setup     bool            // the line only builds the cluster
	bulk      bool            // it sends many requests
	moving    bool            // a partition that is followed is being reassigned
	loads     map[string]bool // the targets that are under load

	steps, notable int // how many may still get a frame
	merged         int // events in the last frame
	last           time.Duration
	open           bool // the last frame can take more events of its time
	stale          bool // something has changed since the last frame
	bytes          int

	earlier, remarks []string // for the next frame, besides what the narrator holds
}

func (c *camera) hasRoom() bool { return c.bytes < roomBytes }

func (c *camera) begin(line script.Line, now time.Duration) {
	c.line, c.lineBegan, c.notable, c.open = line.Number, now, notablePerLine, false
	c.setup, c.bulk = false, false
	switch command := line.Command.(type) {
	case *script.Topic, *script.AddPartitions:
		c.setup = true
	case *script.Produce:
		c.bulk = max(command.Count, len(command.Values))/max(command.Batch, 1) > fewRequests
	case *script.Load:
		if c.loads == nil {
			c.loads = map[string]bool{}
		}
		if c.loads[command.Target] = true; command.Rate == 0 {
			delete(c.loads, command.Target)
		}
	}
	c.steps = c.allowance()
}

func (c *camera) allowance() int {
	if c.bulk || c.moving || len(c.loads) > 0 {
		return stepsUnderLoad
	}
	return stepsWhenIdle
}

// detailed reports whether a step at this time would be shown.
func (c *camera) detailed(now time.Duration) bool {
	return !c.setup && c.hasRoom() && (c.steps > 0 && (!c.open || now > c.last) || c.joins(now))
}

func (c *camera) joins(now time.Duration) bool {
	return c.open && now == c.last && c.merged < eventsPerFrame
}

// due reports whether it is time for a sample. The intervals grow, so a wait of any length has few.
func (c *camera) due(now, latency time.Duration) bool {
	if !c.hasRoom() {
		return now-c.last > max(now/5, 20*latency)
	}
	return !c.setup && now-c.last > max((now-c.lineBegan)/14, 20*latency)
}

// admit reports whether something of that weight gets a frame, and with what weight.
func (c *camera) admit(now time.Duration, weight Weight, latency time.Duration) (Weight, bool) {
	switch {
	case c.setup:
	case weight >= Notable && c.notable > 0 && c.hasRoom():
		c.notable--
		c.steps = max(c.steps, c.allowance())
		return weight, true
	case weight > Sample && c.joins(now):
		return Sample, true
	case weight > Sample && c.detailed(now):
		c.steps--
		return Step, true
	case c.due(now, latency):
		return Sample, true
	}
	c.stale = true
	return Sample, false
}

// shoot adds a frame, or brings the last one up to date if it is of the same moment.
func (r *recorder) shoot(now time.Duration, weight Weight, opens bool) {
	if r.merged++; opens || !r.open || now != r.last {
		r.Frames = append(r.Frames, Frame{Time: now, Line: r.line, Opens: opens})
		r.merged = 0
		r.bytes += 100
	}
	r.last, r.open, r.stale = now, !opens, false
	frame := &r.Frames[len(r.Frames)-1]
	frame.Weight = max(frame.Weight, weight)

	before := len(frame.Earlier) + len(frame.Notes)
	frame.Earlier = addNotes(frame.Earlier, r.earlier)
	frame.Notes = addNotes(frame.Notes, append(r.narrator.Sentences(), r.remarks...))
	r.bytes += 100 * (len(frame.Earlier) + len(frame.Notes) - before)
	r.earlier, r.remarks = nil, nil
	if r.output.Len() > 0 {
		frame.Output = clip(frame.Output+r.output.String(), maxOutput)
		r.bytes += len(frame.Output)
		r.output.Reset()
	}
	r.look(frame)
	r.chartFrame(opens)
}

func addNotes(notes, more []string) []string {
	for _, note := range more {
		if len(notes) < maxNotes {
			notes = append(notes, clip(note, maxNote))
		} else if len(notes) == maxNotes {
			notes = append(notes, "and more: isrsim run tells it all")
		}
	}
	return notes
}
