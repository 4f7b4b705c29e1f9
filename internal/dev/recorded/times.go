package recorded

import (
	"time"

	"github.com/isrsim/isrsim"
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

// Stopwatch times a run of the model, from each thing that is done to the cluster to the end of the wait until that follows.
type Stopwatch struct {
	began time.Duration
	// untimed says that the real time includes a pause, or the start of a JVM, which the model does not have.
	untimed bool
	cause   cause
}

// Lap is the time of one wait. Two clusters' periodic tasks are out of phase, so another's may be off by the periods involved.
type Lap struct{ Took, Leeway time.Duration }

// Admits reports whether another cluster's time is near enough.
func (l Lap) Admits(took time.Duration) bool { return (took - l.Took).Abs() <= l.Leeway }

// Observe must hear every event of the run.
func (s *Stopwatch) Observe(e event.Event) {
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

// Note takes in a command that the cluster has just carried out. It returns a lap if the command's time can be compared.
func (s *Stopwatch) Note(cluster *isrsim.Cluster, command script.Command) (*Lap, error) {
	was := *s
	*s = Stopwatch{began: cluster.Now(), untimed: true} // what follows a wait has had time to settle
	switch command := command.(type) {
	case *script.Wait, *script.Expect, *script.Show:
	case *script.WaitUntil:
		if was.untimed {
			break
		}
		config, err := cluster.Profile().BrokerConfig(cluster.Settings())
		if err != nil {
			return nil, err
		}
		return &Lap{Took: cluster.Now() - was.began, Leeway: spread(cluster.Profile(), config, was.cause) + hostAllowance}, nil
	case *script.Fault:
		s.untimed = command.Kind == event.Start || command.Kind == script.Restart
	default:
		s.untimed = false
	}
	return nil, nil
}

// compareTime holds the time at which a wait until came true to the model's.
func (p *replay) compareTime(command script.Command, actual Step, failed bool) error {
	lap, err := p.clock.Note(p.session.Cluster(), command)
	if actual.Output != nil { // a tool is a JVM
		p.clock.untimed = true
	}
	if lap == nil || failed || actual.Failed != "" {
		return err
	}
	took := time.Duration(actual.Millis) * time.Millisecond
	if p.Times++; !lap.Admits(took) {
		p.differ("it took %v on Kafka and %v in the model, and the settings allow %v between them", took, lap.Took.Round(time.Millisecond), lap.Leeway)
	}
	return nil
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
