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
	// looked says that the last command was an expect.
	looked bool
	// sending says that the last command was a produce that did not wait for its answer.
	sending bool
}

const (
	leastLatency = 100 * time.Microsecond
	mostLatency  = 10 * time.Millisecond
	// longestLook is what it may take to read a real cluster. Its timers go on meanwhile.
	longestLook = 2 * time.Second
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
	produce, _ := line.Command.(*script.Produce)
	inOneBreath := t.sending && produce != nil
	t.sending = produce != nil && produce.Async
	switch line.Command.(type) {
	case *script.Wait, *script.WaitUntil:
	case *script.Expect:
		t.looked = true
	default:
		delay := t.upTo(t.dawdle)
		if inOneBreath && delay < t.dawdle/2 {
			delay = 0 // a host that is not busy has the two on their way together
		}
		if t.looked {
			delay, t.looked = delay+t.upTo(longestLook), false
		}
		if err := t.Cluster().Wait(ctx, delay); err != nil {
			return err
		}
	}
	return t.Session.Exec(ctx, text)
}

// stagger puts the brokers' timers out of phase with each other and with the store's, by restarting each while there is no topic.
// Under ZooKeeper all stop first, so that the first to return is the controller again.
func (t *Trial) stagger(ctx context.Context) error {
	var ids []kafka.BrokerID
	controller, _ := t.Cluster().Controller()
	for _, b := range t.Cluster().Brokers() {
		if ids = append(ids, b.ID); b.ID == controller {
			ids[0], ids[len(ids)-1] = b.ID, ids[0]
		}
	}
	for i := len(ids) - 1; i >= 0 && t.Cluster().Profile().Metadata() == kafka.ZooKeeper; i-- {
		if err := t.Cluster().Stop(ctx, ids[i]); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if err := t.Cluster().Wait(ctx, t.upTo(longestPeriod)); err != nil {
			return err
		}
		if err := t.Session.Exec(ctx, "restart "+id.String()); err != nil {
			return err
		}
	}
	return t.Cluster().Wait(ctx, t.upTo(longestPeriod))
}
