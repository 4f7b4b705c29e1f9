package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/isrsim/isrsim/internal/model/metadata"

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

// Cluster is brokers, their metadata store, their clients and the network between them. It is
// safe for concurrent use. It has no exported field, because isrsim.Cluster is defined as this type.
type Cluster struct {
	driver  *driver.Driver
	setup   Setup
	plane   control.Plane
	paced   bool
	origin  atomic.Int64 // of a paced clock, in milliseconds since 1970
	changes atomic.Uint64
	waiting atomic.Int32 // calls of WaitUntil that have not returned

	injections injections
	spareCall  atomic.Pointer[produceCall]

	// The rest is used only while the world is stopped: in Look, in Inspect and as an event is emitted.
	world     *driver.World
	store     control.Store
	operator  operator
	clients   *client.Node
	machines  []*Machine // by id
	runs      int32      // of brokers, so far
	producers []*Producer
	consumers []*Consumer
	warnings  []string
	// policyGiven is set once a call has named a cleanup policy. Until then no produce looks one up.
	policyGiven bool
	usage       usage
	fillIDs     fillIDs
	events      uint64        // so far
	decidedAt   time.Duration // of the last fault, or change to a partition, a broker or the controller
	health      healthCache
	journal     journal
	checker     *checker.Checker
	metrics     *metrics.Metrics
	digest      *digest.Digest

	groupConsumers map[string][]*Consumer // consumers, by group
	txnProducers   []*TxnProducer

	inspecting sync.Mutex // stands in for the driver's lock once that has closed
	endedAt    time.Duration
}

// New returns a simulated cluster, once all its brokers have registered. It gives up on the start if ctx ends.
func New(ctx context.Context, config Config) (*Cluster, error) {
	setup, err := config.resolve()
	if err != nil {
		return nil, err
	}
	if !config.Paced {
		return launch(ctx, setup, config.Listener, driver.NewManual)
	}
	c, err := launch(ctx, setup, config.Listener, driver.NewPaced)
	if err == nil {
		c.origin.Store(time.Now().Add(-c.driver.Now()).UnixMilli())
		c.paced = true // only now, so that starting takes no real time
		c.journal.drop(errOffTheManualClock)
	}
	return c, err
}

// NewSleepless is [New] for a cluster on the manual clock that runs every idle poll and periodic task. Tests hold the others to it.
func NewSleepless(ctx context.Context, config Config) (*Cluster, error) {
	setup, err := config.resolve()
	if err != nil {
		return nil, err
	}
	setup.sleepless = true
	return launch(ctx, setup, config.Listener, driver.NewManual)
}

// Start returns a live cluster, which ends with ctx.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	if ctx == nil {
		return nil, errNilContext
	}
	if config.Paced {
		return nil, Invalid("only a simulated cluster can be paced: use New, or leave Paced unset")
	}
	setup, err := config.resolve()
	if err != nil {
		return nil, err
	}
	c, err := launch(ctx, setup, config.Listener, func(c driver.Config) *driver.Driver { return driver.NewLive(ctx, c) })
	if err == nil {
		c.journal.drop(errOffTheManualClock)
	}
	return c, err
}

func launch(ctx context.Context, setup Setup, listener func(event.Event), newDriver func(driver.Config) *driver.Driver) (*Cluster, error) {
	c := &Cluster{
		setup: setup, warnings: slices.Clone(setup.warnings),
		checker: checker.New(), metrics: metrics.New(), digest: digest.New(), endedAt: -1,
		usage: usage{maxBatches: limit.Batches, spare: limit.Batches},
	}
	if setup.Profile.Metadata() == kafka.ZooKeeper {
		c.plane = zk.New(setup.Config)
	} else {
		c.plane = kraft.New(setup.Config)
	}
	c.driver = newDriver(driver.Config{Seed: setup.Seed, Latency: setup.Latency, Observe: c.observe, Sleepless: setup.sleepless})
	c.Listen(listener)

	err := c.driver.Do(c.boot)
	if err == nil {
		err = c.awaitRegistration(ctx, setup.ids...)
	}
	if err != nil {
		c.driver.Close()
		return nil, fmt.Errorf("start the cluster: %w", err)
	}
	return c, nil
}

// boot starts the store and the clients' node, and then the brokers.
func (c *Cluster) boot(w *driver.World) {
	c.world = w
	w.Start(kafka.Quorum, func(env node.Env) node.Process {
		c.store = c.plane.NewStore(env)
		return c.store
	})
	w.Start(kafka.Clients, func(env node.Env) node.Process {
		c.operator = operator{Surveyor: c.plane.NewAdmin(env).(control.Surveyor), cluster: c}
		c.clients = client.New(env, c.setup.Profile)
		return c.clients
	})
	for i, id := range c.setup.ids {
		c.addMachine(id, c.setup.racks[i])
	}
}

// Close ends the cluster, and releases every waiting call. [Cluster.Inspect] goes on telling how it ended.
func (c *Cluster) Close() {
	c.driver.Close()
	c.Inspect(func() {
		if c.endedAt < 0 {
			c.endedAt = c.driver.Now()
		}
	})
}

// Setup returns what the cluster was started with.
func (c *Cluster) Setup() *Setup { return &c.setup }

// Paced reports whether the clock is a simulated one that follows the wall clock.
func (c *Cluster) Paced() bool { return c.paced }

// Driver returns what runs the nodes.
func (c *Cluster) Driver() *driver.Driver { return c.driver }

// Image returns the metadata as the store has it now, which never changes.
func (c *Cluster) Image() (image *metadata.Image) {
	c.Inspect(func() { image = c.store.Image() })
	return image
}

// Warnings names each setting given so far that has no effect.
func (c *Cluster) Warnings() (warnings []string) {
	c.Inspect(func() { warnings = slices.Clone(c.warnings) })
	return warnings
}
