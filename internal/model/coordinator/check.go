package coordinator

import (
	"time"

	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Check is one thing's part in a periodic task. Kafka looks at every group or transaction each
// time. Only the looks that can find something are made here, at the same times. The zero Check plans none.
type Check struct {
	timer node.Timer
	at    time.Duration // of the next look, or 0
}

// Checked is what a [Check] looks at. It must plan its next look itself.
type Checked interface{ Checked() }

// By has a thing looked at by the task's first run at or after a time, unless it will be sooner. It must be the same thing each time.
func (c *Check) By(host *Host, interval, at time.Duration, thing Checked) {
	if at >= kafka.Never || interval >= kafka.Never {
		return
	}
	now := host.Now()
	at = max(at, now+1)
	if at += (interval - (at-host.Started)%interval) % interval; c.at != 0 && at >= c.at {
		return
	}
	if c.timer == nil {
		c.timer = host.NewTimer(func() {
			c.at = 0
			thing.Checked()
		})
	}
	c.at = at
	c.timer.Reset(at - now)
}

// Stop takes back the look that was planned.
func (c *Check) Stop() {
	if c.at = 0; c.timer != nil {
		c.timer.Stop()
	}
}

// Timestamp returns a time as records have it, in milliseconds since 1970.
func (h *Host) Timestamp(t time.Duration) int64 { return h.Origin() + t.Milliseconds() }

// TimeOf undoes [Host.Timestamp].
func (h *Host) TimeOf(timestamp int64) time.Duration {
	return time.Duration(min(max(timestamp-h.Origin(), 0), kafka.Never.Milliseconds())) * time.Millisecond
}
