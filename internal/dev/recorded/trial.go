package recorded

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Trial is one run of the model under conditions that a real cluster may have, and that nobody can see from outside:
// the network's latency, the phase of each broker's timers, and how long the host takes between two commands.
type Trial struct {
	*script.Session
	random *rand.Rand
	// dawdle is the most time that passes before a command.
	dawdle time.Duration
}

const (
	leastLatency = 100 * time.Microsecond
	mostLatency  = 10 * time.Millisecond
	// longestPeriod is no less than that of any timer that a generated schedule depends on.
	longestPeriod = 20 * time.Second
)

// NewTrial draws the conditions from a number, which is the model's seed too.
func NewTrial(number uint64, options script.Options, dawdle time.Duration) *Trial {
	options.Seed = &number
	return &Trial{Session: script.NewSession(options), random: rand.New(rand.NewPCG(number, 1)), dawdle: dawdle}
}

func (t *Trial) upTo(d time.Duration) time.Duration {
	return time.Duration(t.random.Int64N(int64(d) + 1)).Truncate(time.Microsecond)
}

// Exec runs a line. The first must be the cluster's.
func (t *Trial) Exec(ctx context.Context, text string) error {
	if t.Cluster() == nil {
		err := t.Session.Exec(ctx, fmt.Sprintf("%s latency=%dus", text, (leastLatency+t.upTo(mostLatency-leastLatency)).Microseconds()))
		if err != nil || t.Cluster() == nil { // its guard may have left it out
			return err
		}
		return t.stagger(ctx)
	}
	line, err := script.ParseLine(text)
	if err != nil {
		return err
	}
	switch line.Command.(type) {
	case *script.Wait, *script.WaitUntil, *script.Expect:
	default:
		if err := t.Cluster().Wait(ctx, t.upTo(t.dawdle)); err != nil {
			return err
		}
	}
	return t.Session.Exec(ctx, text)
}

// stagger puts the brokers' timers out of phase, by restarting each while there is no topic. A controller stays.
func (t *Trial) stagger(ctx context.Context) error {
	controller, err := t.Actual(script.Subject{}, "controller")
	if err != nil {
		return err
	}
	for _, b := range t.Cluster().Brokers() {
		if err := t.Cluster().Wait(ctx, t.upTo(longestPeriod)); err != nil {
			return err
		}
		if t.Cluster().Profile().Metadata() == kafka.ZooKeeper && controller.Number == int64(b.ID) {
			continue
		}
		if err := t.Session.Exec(ctx, "restart "+b.ID.String()); err != nil {
			return err
		}
	}
	return t.Cluster().Wait(ctx, t.upTo(longestPeriod))
}
