package isrsim

import (
	"context"
	"maps"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// Cluster is brokers, their metadata store, their clients and the network between
// them. Make one with [New] or [Start]. It and its handles are safe for concurrent use.
type Cluster engine.Cluster

func (c *Cluster) engine() *engine.Cluster { return (*engine.Cluster)(c) }

// New returns a simulated cluster, once all its brokers have registered. It runs on
// one event queue in virtual time. Unless it is paced it has no goroutine, and
// the same calls from one goroutine repeat exactly.
func New(config Config) (*Cluster, error) {
	c, err := engine.New(context.Background(), engine.Config(config))
	return (*Cluster)(c), err
}

// Start returns a live cluster, once all its brokers have registered. Each broker and each of
// its fetchers is a goroutine, and time is the time package's, so it also runs in
// [testing/synctest]. It ends with ctx or with [Cluster.Close], and no run repeats.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	c, err := engine.Start(ctx, engine.Config(config))
	return (*Cluster)(c), err
}

// Fork returns a second cluster that stands exactly where this one does, with the same
// [Report.Digest]. From then on neither affects the other, so a fork answers "what if?".
// It has the same producers and consumers, and no listeners or invariants. Close it when it is done.
//
// A fork is made by repeating every call that changed this cluster, so it takes about as long as the
// run has. The error is [ErrInvalid] for a paced or live cluster, which does not repeat, and after more
// than 100,000 such calls or 64 MiB of keys and values, which are not kept. A listener may call Fork.
func (c *Cluster) Fork(ctx context.Context) (*Cluster, error) {
	fork, err := c.engine().Fork(ctx)
	return (*Cluster)(fork), err
}

// Close ends the cluster and all its goroutines, and releases every waiting call with
// [ErrClosed]. Methods that return no error, such as [Cluster.Report], go on telling
// how it ended, which in a large cluster may be half way through one step.
// Closing again does nothing. The error is always nil.
func (c *Cluster) Close() error {
	c.engine().Close()
	return nil
}

// Profile returns the cluster's release of Kafka, with its rules resolved.
func (c *Cluster) Profile() *kafka.Profile { return c.engine().Setup().Profile }

// Settings returns those that every broker starts with, from [Config].
func (c *Cluster) Settings() kafka.Settings { return maps.Clone(c.engine().Setup().Settings) }

// Seed returns the seed that the cluster was given.
func (c *Cluster) Seed() uint64 { return c.engine().Setup().Seed }

// Warnings names each setting given so far that has no effect, because it is
// not modelled or this release lacks it. New warnings go at the end.
func (c *Cluster) Warnings() (warnings []string) { return c.engine().Warnings() }
