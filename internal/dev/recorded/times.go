package recorded

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// hostAllowance is for what no setting bounds: a busy host, and the runner's polling.
const hostAllowance = time.Second

// cause is the timer that ended a wait in the model.
type cause int

const (
	retry cause = iota
	cleaning
	expiryCheck
	lagCheck
	sessionCheck
)

// stopwatch measures, on both sides, the time since the last thing that was done to the cluster.
type stopwatch struct {
	actual, modelBegan time.Duration
	// untimed says that the real time includes a pause, or the start of a JVM, which the model does not have.
	untimed bool
	cause   cause
}

func (s *stopwatch) observe(e event.Event) {
	switch e := e.(type) {
	case *event.ISRProposed:
		if len(e.Evictions) > 0 {
			s.cause = max(s.cause, lagCheck)
		}
	case *event.Compacted:
		s.cause = max(s.cause, cleaning)
	case *event.OffsetsRemoved:
		s.cause = max(s.cause, expiryCheck)
	case *event.MembershipChanged, *event.SessionChanged:
		s.cause = sessionCheck
	}
}

// compareTime holds the time at which a wait until came true to the model's. The two clusters'
// periodic tasks are out of phase, so they may be as far apart as the periods involved.
func (p *replay) compareTime(command script.Command, actual Step, failed bool) error {
	cluster, clock := p.session.Cluster(), &p.clock
	clock.actual += time.Duration(actual.Millis) * time.Millisecond
	switch command := command.(type) {
	case *script.Wait, *script.Expect, *script.Show:
		// What follows has had time to settle, so the next wait says nothing of when it did.
		clock.untimed = true
	case *script.WaitUntil:
		if clock.untimed || failed || actual.Failed != "" {
			return nil
		}
		config, err := p.config()
		if err != nil {
			return err
		}
		model, bound := cluster.Now()-clock.modelBegan, spread(cluster.Profile(), config, clock.cause)+hostAllowance
		if p.Times++; (clock.actual - model).Abs() > bound {
			p.differ("it took %v on Kafka and %v in the model, and the settings allow %v between them", clock.actual, model.Round(time.Millisecond), bound)
		}
		clock.untimed = true
	default:
		fault, _ := command.(*script.Fault)
		*clock = stopwatch{modelBegan: cluster.Now(), untimed: actual.Output != nil || fault != nil && (fault.Kind == event.Start || fault.Kind == script.Restart)}
	}
	return nil
}

func (p *replay) config() (*kafka.BrokerConfig, error) {
	first, _ := p.session.Scenario().Lines[0].Command.(*script.Cluster)
	return p.session.Cluster().Profile().BrokerConfig(first.Settings)
}

// spread returns how much the time of an event can vary with the phase of the timers behind it.
func spread(profile *kafka.Profile, c *kafka.BrokerConfig, why cause) time.Duration {
	zooKeeper := profile.Metadata() == kafka.ZooKeeper
	switch {
	case why == cleaning:
		return c.CleanerBackoff + c.ReplicaFetchWaitMax
	case why == expiryCheck:
		return c.Groups.RetentionCheckInterval + c.ReplicaFetchWaitMax
	case why == lagCheck && profile.Has(rule.HalfLagShrinkInterval):
		return c.ReplicaLagTimeMax/2 + c.ReplicaFetchWaitMax
	case why == lagCheck:
		return c.ReplicaLagTimeMax + c.ReplicaFetchWaitMax
	case why == sessionCheck && zooKeeper:
		return c.ZooKeeperSessionTimeout / 2 // a ping every third of a session, and the server's tick
	case why == sessionCheck:
		return c.BrokerHeartbeatInterval + c.BrokerSessionTimeout/8 + c.ReplicaFetchBackoff
	}
	const reconnectBackoffMax = time.Second
	return c.ReplicaFetchBackoff + c.ReplicaFetchWaitMax + reconnectBackoffMax
}
