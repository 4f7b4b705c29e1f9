package kafka

import (
	"fmt"
	"time"
)

// LagKind is how a follower fell out of sync.
type LagKind string

const (
	// Stuck is a follower that has stopped fetching.
	Stuck LagKind = "stuck"
	// Slow is a follower that fetches and does not keep up.
	Slow LagKind = "slow"
)

// Eviction is why a leader drops a follower from the ISR. It broke one limit:
// MaxMessages if that is set, and MaxLag otherwise.
type Eviction struct {
	Follower BrokerID
	Kind     LagKind

	Behind      int64 // records; -1 if the leader does not know the follower's LEO
	MaxMessages int64 // replica.lag.max.messages, or -1

	Lag    time.Duration // since it last caught up or, before KIP-16, since it last fetched
	MaxLag time.Duration // replica.lag.time.max.ms
}

// String says what the follower did, and by how much it broke which limit.
func (e Eviction) String() string {
	lag := e.Lag.Round(time.Millisecond)
	var why string
	switch {
	case e.MaxMessages >= 0:
		return fmt.Sprintf("broker %v is %s, %d records behind (replica.lag.max.messages is %d)", e.Follower, e.Kind, e.Behind, e.MaxMessages)
	case e.Kind == Stuck:
		why = fmt.Sprintf("silent and out of sync for %v", lag)
	default:
		why = fmt.Sprintf("not caught up for %v", lag)
	}
	if e.Behind > 0 {
		why += fmt.Sprintf(", %d behind", e.Behind)
	}
	return fmt.Sprintf("broker %v is %s, %s (replica.lag.time.max.ms is %v)", e.Follower, e.Kind, why, e.MaxLag)
}
