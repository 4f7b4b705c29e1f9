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
	// at is when it falls due, and looked when it was last set or put off, both by the client's clock.
	at, looked time.Duration
}

func newDeadline(host *coordinator.Host, missed func()) *deadline {
	d := &deadline{host: host}
	d.timer = host.NewTimer(func() {
		switch now := d.now(); {
		case !d.real || now >= d.at:
			missed()
		case now == d.looked: // the jump goes on
			d.timer.Reset(max(d.at-now, recheck))
		default:
			d.looked = now
			d.timer.Reset(d.at - now)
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
	d.at, d.looked = d.now()+after, d.now()
	d.timer.Reset(after)
}

func (d *deadline) stop() { d.timer.Stop() }
