package doctor

import (
	"context"
	"errors"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
)

// Glance is [Diagnose] for a simulated cluster. It is for callers who ask often, and need only the causes.
func Glance(c *engine.Cluster) Diagnosis { return Diagnose(snapshot.Of(c)) }

// Examine is [Try] for a simulated cluster, which it leaves as it is.
func Examine(ctx context.Context, c *engine.Cluster) (Diagnosis, error) {
	if c.MidWait() {
		return Try(ctx, snapshot.Of(c), func(context.Context) (*engine.Cluster, error) { return nil, errMidWait })
	}
	return Try(ctx, snapshot.Of(c), Forks(c))
}

// A condition or a listener is called after every event, and a fork each time would replay the whole past.
var errMidWait = errors.New("it is in the middle of a wait")

// Forks copies a simulated cluster as it is now.
func Forks(c *engine.Cluster) Copy {
	mark := c.Mark()
	return func(ctx context.Context) (*engine.Cluster, error) {
		fork, _, err := mark.Fork(ctx, nil)
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return fork, err
	}
}
