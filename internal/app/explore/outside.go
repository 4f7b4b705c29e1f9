package explore

import (
	"regexp"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// outside keeps the script in step with an application that uses the cluster directly,
// between commands. Its writes and faults are rebuilt from their events.
type outside struct {
	watched    bool
	muted      bool          // a command is running, so the events are that command's
	recordedTo time.Duration // the time at the end of the script
	loaded     bool          // a load has been started, and its records cannot be told from an application's
}

// WatchOutside has the run also record what others do to its cluster.
func (r *Run) WatchOutside() { r.outside.watched = true }

// catchUp records the time that has passed outside any command.
func (r *Run) catchUp() {
	if c := r.Cluster(); c != nil {
		r.catchUpTo(c.Now())
	}
}

func (r *Run) catchUpTo(now time.Duration) {
	if waited := now - r.outside.recordedTo; waited > 0 {
		r.append(&script.Wait{Duration: waited})
		r.outside.recordedTo = now
	}
}

func (r *Run) noteOutside(e event.Event) {
	o := &r.outside
	if !o.watched {
		return
	}
	var command script.Command
	switch e := e.(type) {
	case *event.Sent:
		if !o.loaded {
			command = asProduce(e)
		}
	case *event.Fault:
		command = asFault(e)
	case *event.Stalled:
		command = &script.Stall{Broker: e.Broker, Partitions: e.Partitions, OK: e.Ended}
	case *event.Injected:
		command = &script.Inject{Injection: e.Injection}
	}
	if command != nil && !o.muted {
		r.catchUpTo(e.Stamp().Time)
		r.append(command)
	}
}

func asProduce(e *event.Sent) script.Command {
	produce := &script.Produce{Partition: e.Partition, Acks: e.Acks, Async: true}
	if e.Count > 1 {
		produce.Batch = e.Count
	}
	if e.Payload != nil {
		for _, value := range e.Payload.Values() {
			produce.Values = append(produce.Values, string(value))
		}
	}
	if len(produce.Values) == 0 || slices.ContainsFunc(produce.Values, func(v string) bool { return !plainValue.MatchString(v) }) {
		produce.Values, produce.Count = nil, produce.Batch
	}
	return produce
}

// plainValue is worth keeping in a scenario. Other records are kept as a count.
var plainValue = regexp.MustCompile(`^[\w.:=@/-]{1,64}$`)

// asFault returns nil for a fault whose event does not say enough to do it again.
func asFault(e *event.Fault) script.Command {
	switch e.Kind {
	case event.Crash, event.Start, event.Pause, event.Resume, event.PowerOff, event.Flush:
		return &script.Fault{Kind: e.Kind, Broker: e.Broker}
	case event.Cut:
		return &script.Cut{Broker: e.Broker, From: e.Peers}
	case event.Disk, event.Detach, event.Attach:
		return script.DiskOf(e)
	case event.Heal:
		return &script.Heal{}
	}
	return nil
}
