package isrsim

import (
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/sim/driver"
)

// The simulator's own errors, for [errors.Is]. What Kafka itself would answer wraps a [kafka.Error] instead.
var (
	// ErrInvalid is a call that makes no sense, such as one that names an unknown broker. It has had no effect.
	ErrInvalid = engine.ErrInvalid
	// ErrClosed is a call that came after [Cluster.Close], or that Close cut short.
	ErrClosed = driver.ErrClosed
	// ErrTimeout is a wait that reached its limit on the cluster's clock.
	ErrTimeout = driver.ErrDeadline
	// ErrReentrant is a call that waits, made by a listener.
	ErrReentrant = driver.ErrInListener
)
