package isrsim

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/kraft"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/internal/observe/checker"
	"github.com/isrsim/isrsim/internal/observe/digest"
	"github.com/isrsim/isrsim/internal/observe/metrics"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Cluster is brokers, their metadata store, their clients and the network between
// them. Make one with [New] or [Start]. It and its handles are safe for concurrent use.
type Cluster struct {
	driver    *driver.Driver
	config    control.Config
	plane     control.Plane
	seed      uint64
	bandwidth int64
	latency   time.Duration
	paced     bool
	produces  produceCalls

	// The rest is used only while the world is stopped: in do, in inspect and as an event is emitted.
	store     control.Store
	admin     control.Admin
	operator  control.Surveyor // admin within the limits, which package wire may wrap to record the calls
	clients   *client.Node
	machines  []*machine // by id
	consumers []*Consumer
	warnings  []string
	usage     usage
	checker   *checker.Checker
	metrics   *metrics.Metrics
	digest    *digest.Digest

	inspecting sync.Mutex // stands in for the driver's lock once that has closed
	endedAt    time.Duration
}

// New returns a simulated cluster, once all its brokers have registered. It runs on
// one event queue in virtual time. Unless it is paced it has no goroutine, and
// the same calls from one goroutine repeat exactly.
func New(config Config) (*Cluster, error) { return simulate(context.Background(), config) }

// simulate is [New], giving up on the start if ctx ends.
func simulate(ctx context.Context, config Config) (*Cluster, error) {
	newDriver := driver.NewManual
	if config.Paced {
		newDriver = driver.NewPaced
	}
	return launch(ctx, config, newDriver)
}

// Start returns a live cluster, once all its brokers have registered. Each broker and each of
// its fetchers is a goroutine, and time is the time package's, so it also runs in
// [testing/synctest]. It ends with ctx or with [Cluster.Close], and no run repeats.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	if ctx == nil {
		return nil, errNilContext
	}
	if config.Paced {
		return nil, invalid("only a simulated cluster can be paced: use New, or leave Paced unset")
	}
	return launch(ctx, config, func(c driver.Config) *driver.Driver { return driver.NewLive(ctx, c) })
}

func launch(ctx context.Context, config Config, newDriver func(driver.Config) *driver.Driver) (*Cluster, error) {
	p, err := config.plan()
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		config: p.Config, seed: config.Seed, bandwidth: config.Bandwidth, latency: p.latency, warnings: p.warnings,
		checker: checker.New(), metrics: metrics.New(), digest: digest.New(), endedAt: -1,
		usage: usage{maxBatches: limit.Batches, spare: limit.Batches},
	}
	if p.Profile.Metadata() == kafka.ZooKeeper {
		c.plane = zk.New(p.Config)
	} else {
		c.plane = kraft.New(p.Config)
	}
	c.driver = newDriver(driver.Config{Seed: config.Seed, Latency: p.latency, Observe: c.observe})
	c.Listen(config.Listener)

	err = c.do(func(w *driver.World) error {
		c.boot(w)
		for i, id := range p.ids {
			rack := ""
			if len(config.Racks) > 0 {
				rack = config.Racks[i]
			}
			c.addMachine(w, id, rack)
		}
		return nil
	})
	if err == nil {
		err = c.awaitRegistration(ctx, p.ids...)
	}
	if err != nil {
		c.driver.Close()
		return nil, fmt.Errorf("start the cluster: %w", err)
	}
	c.paced = config.Paced // only now, so that starting takes no real time
	return c, nil
}

// boot starts the two nodes that are not brokers. Neither ever ends.
func (c *Cluster) boot(w *driver.World) {
	w.Start(kafka.Quorum, func(env node.Env) node.Process {
		c.store = c.plane.NewStore(env)
		return c.store
	})
	w.Start(kafka.Clients, func(env node.Env) node.Process {
		c.admin = c.plane.NewAdmin(env)
		c.operator = limitedAdmin{c.admin.(control.Surveyor), c}
		c.clients = client.New(env, c.config.Profile)
		return c.clients
	})
}

func (c *Cluster) observe(e event.Event) {
	c.checker.Observe(e)
	c.metrics.Observe(e)
	c.digest.Observe(e)
	c.watchLogs(e)
}

// Close ends the cluster and all its goroutines, and releases every waiting call with
// [ErrClosed]. Methods that return no error, such as [Cluster.Report], go on telling
// how it ended. Closing again does nothing. The error is always nil.
func (c *Cluster) Close() error {
	c.driver.Close()
	c.inspect(func(*driver.World) {
		if c.endedAt < 0 {
			c.endedAt = c.driver.Now()
		}
	})
	return nil
}

// Profile returns the cluster's release of Kafka, with its rules resolved.
func (c *Cluster) Profile() *kafka.Profile { return c.config.Profile }

// Settings returns those that every broker starts with, from [Config].
func (c *Cluster) Settings() kafka.Settings { return maps.Clone(c.config.Settings) }

// Seed returns the seed that the cluster was given.
func (c *Cluster) Seed() uint64 { return c.seed }

// Warnings names each setting given so far that has no effect, because it is
// not modelled or this release lacks it. New warnings go at the end.
func (c *Cluster) Warnings() (warnings []string) {
	c.inspect(func(*driver.World) { warnings = slices.Clone(c.warnings) })
	return warnings
}

// settings checks the settings of a call, keeps the warnings, and returns the cluster's own copy.
func (c *Cluster) settings(check settingCheck, scope kafka.Scope, given kafka.Settings) (kafka.Settings, error) {
	own, warnings, err := checkSettings(check, scope, given)
	for _, warning := range warnings {
		if !slices.Contains(c.warnings, warning) {
			c.warnings = append(c.warnings, warning)
		}
	}
	return own, err
}

// do calls f with the world stopped, unless the cluster is closed.
func (c *Cluster) do(f func(*driver.World) error) (err error) {
	if closed := c.driver.Do(func(w *driver.World) { err = f(w) }); closed != nil {
		return closed
	}
	return err
}

// inspect is do for a function that only reads, and that a closed cluster can answer too.
func (c *Cluster) inspect(f func(*driver.World)) {
	c.driver.Inspect(func(w *driver.World) {
		c.inspecting.Lock()
		defer c.inspecting.Unlock()
		f(w)
	})
}
