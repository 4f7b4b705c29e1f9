package broker

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/coordinator"
	"github.com/isrsim/isrsim/internal/model/group"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/replica"
)

// Config is what a broker is started with.
type Config struct {
	Rack    string
	Profile *kafka.Profile
	// Settings are the static ones, and must be valid.
	Settings kafka.Settings
	// Resolved, unless nil, is what they come to without dynamic ones. A cluster's brokers share it.
	Resolved *kafka.BrokerConfig
	Plane    control.Plane
	Process  coordinator.Process
	// Injections may be nil.
	Injections Injections
	Stalls     Stalls

	// plainFetches visits every partition on every fetch: the rule that tests hold quiet partitions and repeats to.
	plainFetches bool
}

// Broker is one run of a broker's process. Only its [Disk] outlives it.
type Broker struct {
	env     node.Env
	id      kafka.BrokerID
	static  Config
	profile *kafka.Profile
	config  *kafka.BrokerConfig
	agent   control.Agent
	image   *metadata.Image

	disk          *Disk
	io            diskQueue
	dirs          dirs
	previousEpoch int64
	recovering    bool
	unrecovered   []int64 // the bytes that each directory has yet to recover, or nil

	host       replica.Host
	partitions partmap.Map[partition]
	ordered    []*partition // as created; a deleted one stays until the next scan
	topics     map[string]*topic
	unresolved map[string]kafka.Settings // of the other topics
	locks      locks
	tasks      tasks
	groups     *group.Coordinator
	txns       transactions
	cleaner    cleaner
	deletions  []*deletion

	listening, closed bool
	portChanged       func(open bool) // may be nil
	connections       []*connection
	accepted          int
	parkedFetches     int

	fetchers                   []*fetcher
	fetcherFor                 map[fetcherKey]*fetcher
	mayHaveIdleFetcher         bool
	idleFetchers               node.Timer
	deadlocked                 bool   // a fetcher waits for the process to end, and holds the lock that stopping any fetcher needs
	fetchersEnded              func() // may be nil
	leaderQuota, followerQuota quota
}

// Start starts a broker on a disk, and recovers the logs that it finds there.
func Start(env node.Env, config Config, disk *Disk) *Broker {
	b := &Broker{
		env: env, id: env.ID(), static: config, profile: config.Profile, image: &metadata.Image{}, disk: disk,
		topics: map[string]*topic{}, unresolved: map[string]kafka.Settings{}, fetcherFor: map[fetcherKey]*fetcher{},
	}
	b.host = replica.Host{Broker: b.id, Config: isr.Config{Profile: b.profile, Eligible: b.eligible}, Emit: env.Emit, AlterISR: b.alterISR}
	b.host.BrokerEpoch = func(id kafka.BrokerID) int64 { return b.image.AliveEpoch(id) }
	b.idleFetchers = env.NewTimer(b.stopIdleFetchers)
	b.io.start(env, disk)
	if err := b.configure(nil); err != nil {
		b.Exit(err.Error())
		return b
	}
	b.startCoordinators()
	if reason := b.checkDirs(); reason != "" {
		b.Exit(reason)
		return b
	}
	b.loadLogs()
	if b.dirs.b = b; disk.sized || disk.Writeback > 0 {
		b.host.Reserve = b.reserve
	}
	b.startTasks()
	b.cleaner.started = env.Now()
	b.agent = config.Plane.NewAgent(env, b)
	return b
}

// Agent returns the broker's part of the control plane.
func (b *Broker) Agent() control.Agent { return b.agent }

// Rack implements [control.Broker].
func (b *Broker) Rack() string { return b.static.Rack }

// Config implements [control.Broker].
func (b *Broker) Config() *kafka.BrokerConfig { return b.config }

// PreviousEpoch implements [control.Broker].
func (b *Broker) PreviousEpoch() int64 { return b.previousEpoch }

// Listen implements [control.Broker].
func (b *Broker) Listen() { b.setPort(!b.closed) }

func (b *Broker) setPort(open bool) {
	b.listening = open
	b.env.Stir()
	if b.portChanged != nil {
		b.portChanged(open)
	}
}

// WatchPort tells f whether the port is open, now and whenever the broker itself opens or closes it.
func (b *Broker) WatchPort(f func(open bool)) {
	b.portChanged = f
	f(b.listening)
}

// Listening reports whether the broker's port is open.
func (b *Broker) Listening() bool { return b.listening }

// SetImage implements [control.Broker].
func (b *Broker) SetImage(image *metadata.Image) {
	b.image = image
	b.env.Stir()
	b.showCoordinators()
}

// Image returns what the broker believes about the cluster.
func (b *Broker) Image() *metadata.Image { return b.image }

// Shutdown begins a controlled shutdown, at whose end the process exits.
func (b *Broker) Shutdown(reason string) { b.agent.Shutdown(reason) }

// Close implements [control.Broker].
func (b *Broker) Close() {
	if b.closed {
		return
	}
	b.env.WakeAll()
	b.closed = true
	b.stopServing()
	for _, f := range b.fetchers {
		f.stop()
	}
	b.fetchers = nil
	clear(b.fetcherFor)
	b.closeCoordinators()
	b.io.stop()
	b.tasks.stop()
	b.checkpointHighWatermarks()
	b.closeLogs()
}

// Hang implements [control.Broker].
func (b *Broker) Hang() bool {
	if b.deadlocked {
		b.env.WakeAll()
		b.stopServing()
	}
	return b.deadlocked
}

func (b *Broker) stopServing() {
	b.setPort(false)
	for _, c := range slices.Clone(b.connections) {
		c.close()
	}
}

// Exit implements [control.Broker]. Without [Broker.Close] first, it is a halt.
func (b *Broker) Exit(reason string) {
	b.env.WakeAll()
	b.closed = true
	b.setPort(false)
	b.env.Emit(&event.BrokerExited{Broker: b.id, Reason: reason})
	b.disk.ForgetStarts(b.env.Emit)
	b.env.Exit()
}

// eligible says whether, by this broker's possibly stale metadata, that run of another may join an ISR.
func (b *Broker) eligible(id kafka.BrokerID, epoch int64) bool {
	known, ok := b.image.Broker(id)
	if b.profile.Metadata() == kafka.ZooKeeper {
		return ok
	}
	if epoch == kafka.NoEpoch && b.profile.Has(rule.CureUnregisteredFetch) && b.profile.Has(rule.BrokerEpochInISR) {
		return false
	}
	return ok && known.Active() && (epoch == kafka.NoEpoch || epoch == known.Epoch)
}
