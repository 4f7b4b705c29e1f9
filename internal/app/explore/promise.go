package explore

import (
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// A loser is a broker that has lost data, and may not have caught up since.
type loser struct {
	id         kafka.BrokerID
	registered bool // since the loss; until then its place in an ISR is that of its last process
}

// losesData returns the broker whose data a command destroys.
func losesData(command script.Command) (kafka.BrokerID, bool) {
	switch c := command.(type) {
	case *script.Fault:
		return c.Broker, c.Kind == event.PowerOff && c.Broker >= 0
	case *script.Disk:
		return c.Broker, c.Wipe || c.Fail
	}
	return kafka.NoBroker, false
}

// withinPromises holds that one broker at a time loses data. The run enforces
// this and not the generator, lest shrinking take out the wait that kept to it.
// It looks at the losers before every command, so that a replay allows all that its run did.
func (r *Run) withinPromises(command script.Command) bool {
	r.losers = slices.DeleteFunc(r.losers, r.caughtUp)
	id, loses := losesData(command)
	return !loses || r.replacesFailedDir(command) || r.mayLoseData(id)
}

func (r *Run) mayLoseData(id kafka.BrokerID) bool {
	r.losers = slices.DeleteFunc(r.losers, r.caughtUp)
	return r.space.allows(Overlap) || !slices.ContainsFunc(r.losers, func(l loser) bool { return l.id != id })
}

func (r *Run) noteLoss(command script.Command) {
	if id, loses := losesData(command); loses {
		r.losers = append(slices.DeleteFunc(r.losers, func(l loser) bool { return l.id == id }), loser{id: id})
	}
}

func (r *Run) noteMembership(e *event.MembershipChanged) {
	if e.Membership != event.Registered {
		return
	}
	for i := range r.losers {
		if r.losers[i].id == e.Broker {
			r.losers[i].registered = true
		}
	}
}

// caughtUp reports whether a broker is back in each of its ISRs, with all that has been committed.
func (r *Run) caughtUp(l loser) bool {
	if !l.registered || r.status(l.id) != isrsim.Running {
		return false
	}
	for _, topic := range r.Cluster().Topics() {
		for _, p := range topic.Partitions {
			if slices.Contains(p.Replicas, l.id) && (!slices.Contains(p.ISR, l.id) || r.lacksCommitted(p.Partition, l.id)) {
				return false
			}
		}
	}
	return true
}

func (r *Run) lacksCommitted(tp kafka.TopicPartition, id kafka.BrokerID) bool {
	var leo int64
	r.engine().Inspect(func() { _, _, leo = r.engine().Offsets(tp, id) })
	return max(leo, 0) < r.committed[tp] // no replica is an empty one
}
