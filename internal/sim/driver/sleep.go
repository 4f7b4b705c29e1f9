package driver

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/ring"
	"github.com/isrsim/isrsim/internal/sim/timeline"
	"github.com/isrsim/isrsim/kafka"
)

// dormant is what is out of the event queue until it is woken: [ticks] or [rounds].
type dormant interface{ wake() }

// WakeAll implements node.Env.
func (p *process) WakeAll() {
	p.wakings++
	wakeEach(&p.sleepingConns)
	wakeEach(&p.sleepingTimers)
}

// wakeConnections must come before a change to a node's links.
func (d *Driver) wakeConnections(id kafka.BrokerID) {
	if m := d.nodes[id]; m != nil && m.process != nil {
		wakeEach(&m.process.sleepingConns)
	}
}

func wakeEach(list *ring.Ring[dormant]) {
	for _, s := range list.Members() {
		s.wake()
	}
}

// ticks are the times at which a sleeping timer would ring.
type ticks struct {
	timer         *timer
	first, period time.Duration
	place         ring.Ring[dormant]
}

// Sleep implements node.Periodic.
func (t *timer) Sleep(period, until time.Duration) {
	p := t.p
	if p.d.sleepless || p.state != Running {
		return
	}
	t.Wake()
	first := t.alarm.Due()
	if until <= first || period <= 0 || t.alarm.Imminent() {
		return
	}
	if t.ticks == nil {
		t.ticks = &ticks{timer: t}
	}
	t.asleep, t.ticks.first, t.ticks.period = t.ticks, first, min(period, timeline.End)
	p.sleepingTimers.Add(&t.ticks.place, t.ticks)
	p.d.clock.SetTick(&t.alarm, first, t.ticks.period, until)
}

// Wake implements node.Periodic.
func (t *timer) Wake() {
	if t.asleep != nil {
		t.asleep.wake()
	}
}

func (k *ticks) wake() {
	t := k.timer
	t.asleep = nil
	k.place.Leave()
	t.p.d.clock.SetTick(&t.alarm, k.first, k.period, 0)
}
