package isrsim

import (
	"context"
	"time"

	"github.com/isrsim/isrsim/event"
)

// AddInvariant has check called with every later event, as a listener is. Its first
// error becomes an [outcome.Violation] of that name in the report, and it is not called again.
func (c *Cluster) AddInvariant(name string, check func(event.Event) error) error {
	return c.engine().AddInvariant(name, check)
}

// AwaitRecovery is the check of liveness, for when the faults have ended. It waits, a second
// at a time, until every partition has a leader, and all its replicas are in the ISR with the
// leader's log. After within, for which zero is 10 minutes, the error is [ErrTimeout] and says what is amiss.
//
// It excuses what cannot recover: replicas on brokers that are not running, and
// partitions whose every candidate for leader is on one. It does not excuse a cut.
func (c *Cluster) AwaitRecovery(ctx context.Context, within time.Duration) error {
	return c.engine().AwaitRecovery(ctx, within)
}
