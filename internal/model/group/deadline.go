package group

import (
	"time"

	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/sim/node"
)

// recheck is the least time between two looks at a deadline that a jump has put off, so that a long jump stays cheap.
const recheck = time.Second

// deadline is a timer for something that a client has to do. A real client lives on the
// wall clock and can do nothing while the cluster's clock jumps, so for it jumps do not count.
type deadline struct {
	host  *coordinator.Host
	timer node.Timer
	real  bool
	at    time.Duration // by the client's clock
}

func newDeadline(host *coordinator.Host, missed func()) *deadline {
	d := &deadline{host: host}
	d.timer = host.NewTimer(func() {
		if left := d.at - d.now(); d.real && left > 0 {
			d.timer.Reset(max(left, recheck))
		} else {
			missed()
		}
	})
	return d
}

func (d *deadline) now() time.Duration {
	if d.real {
		return d.host.Now() - d.host.Jumped()
	}
	return d.host.Now()
}

func (d *deadline) set(after time.Duration, isReal bool) {
	d.real = isReal
	d.at = d.now() + after
	d.timer.Reset(after)
}

func (d *deadline) stop() { d.timer.Stop() }
