package explore

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// awaitLeaders ends every fault but the brokers that are down. A partition must not have to wait for
// those, if a member of its ISR is running. Their return would hide that, since it prompts an election.
func (r *Run) awaitLeaders() {
	c := r.Cluster()
	if !slices.ContainsFunc(c.Brokers(), func(b isrsim.BrokerState) bool { return b.Status == isrsim.Down }) {
		return
	}
	r.mendNetwork()
	for _, broker := range c.Brokers() {
		if broker.Status == isrsim.Paused {
			r.Do(&script.Fault{Kind: event.Resume, Broker: broker.ID})
		}
	}
	start := c.Now()
	for step := time.Second; !r.ended(); step = min(2*step, supervision) {
		amiss := r.needlesslyOffline()
		if amiss == nil {
			return
		}
		// A short time to recover is for the faults' end, and may be less than it takes to miss a broker.
		if c.Now()-start >= max(r.space.Recovery, DefaultRecovery) {
			r.stall, r.replicasStalled = amiss, true
			return
		}
		r.Do(&script.Wait{Duration: step})
	}
}

func (r *Run) needlesslyOffline() error {
	sound := func(id kafka.BrokerID) bool { return r.status(id) == isrsim.Running && len(r.brokenDirs(id)) == 0 }
	for _, topic := range r.Cluster().Topics() {
		for _, p := range topic.Partitions {
			if at := slices.IndexFunc(p.ISR, sound); at >= 0 && (p.Leader == kafka.NoBroker || r.status(p.Leader) == isrsim.Down) {
				return fmt.Errorf("%v has no leader that runs, although broker %v does and is in its ISR", p.Partition, p.ISR[at])
			}
		}
	}
	return nil
}
