// Package coordinator is what Kafka's coordinators have in common: their state is a replicated log.
//
// The leader of each partition of an internal topic reads that partition into a [Shard], and from then
// on writes every change to it. A broker that stops leading forgets the shard. Nothing else is handed
// over, so whatever the log loses, the next coordinator never knew. No rule about groups or transactions belongs here.
package coordinator

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Broker is the broker that a coordinator runs in.
type Broker interface {
	Config() *kafka.BrokerConfig
	Image() *metadata.Image
	// Log returns the broker's log of a partition, or nil.
	Log(kafka.TopicPartition) *log.Log
	// DiskRate returns the bytes a second of a slow disk, or 0.
	DiskRate() int64
	// AppendLocal writes as the leader. It calls appended with the batch's offset or the refusal, perhaps at once.
	// Then, if wait is not nil, it has wait watch the log's end. A nil batch only waits.
	AppendLocal(tp kafka.TopicPartition, batch *log.Batch, level ack.Level, appended func(int64, kafka.Error), wait *ack.Delayed)
	// CreateTopic asks the control plane for a topic.
	CreateTopic(topic control.NewTopic, done func(error))
}

// Host is all that a coordinator is given.
type Host struct {
	node.Env
	Broker
	Profile *kafka.Profile
	Process
	// Started is when the broker did. Its periodic checks count from then.
	Started time.Duration
}

// Process is what tells one run of a broker from every other.
type Process struct {
	// Seed places an internal topic, so that creating one takes nothing from the streams that place users' topics.
	Seed uint64
	// Run counts the brokers' processes that the cluster has started. The ids of records and members are made from it.
	Run int32
	// Jumped returns how much of the cluster's time has passed in jumps, which real clients have not lived through.
	Jumped func() time.Duration
	// Origin returns the timestamp that stands for the cluster's start, in milliseconds since 1970.
	Origin func() int64
	// NewProducerID returns one that no producer has had. Kafka's brokers take them from the controller, a block at a time.
	NewProducerID func() int64
}

// Shard is a coordinator's state for one partition.
type Shard interface {
	// Replay applies the log's next record, which is of that batch.
	Replay(Place, *log.Batch, log.Record)
	// EndRead follows the records of each read of the log.
	EndRead()
	// Loaded follows the last record, which ends at end. From now on the shard gets requests.
	Loaded(end int64)
	// Unloaded ends a shard that was loaded. Writes that it has begun still finish.
	Unloaded()
}

// Place is where a record is in its partition.
type Place struct {
	ID     kafka.RecordID
	Offset int64
}

// Plus returns the place of a later record of the same batch.
func (p Place) Plus(n int) Place { return Place{p.ID + kafka.RecordID(n), p.Offset + int64(n)} }

// Options are what differs between coordinators.
type Options struct {
	Topic string
	// LoadBytes is the most that one read takes while loading.
	LoadBytes int
	// LoadsToHW ends loading once it has reached the HW. A read that begins below the HW may still pass it.
	LoadsToHW bool
	// AwaitsHW, unless it is nil, reports whether loading also waits for the HW to pass what was read.
	AwaitsHW func() bool
	// WriteTimeout is how long a write waits for the followers.
	WriteTimeout time.Duration
	// AppendsAlways has a write enter the leader's log however small the ISR, and count whenever the HW
	// passes it, even after its timeout. Otherwise a write is an ordinary acks=all produce.
	AppendsAlways bool
	// ReloadsEachEpoch has a leader forget its shard and load it again, whenever its leader epoch changes.
	ReloadsEachEpoch bool
}

// Runtime keeps a shard for each partition of one topic that its broker leads.
type Runtime[S Shard] struct {
	writer
	newShard func(*Partition) S
	led      map[int32]*led[S]
	creating bool
}

type led[S Shard] struct {
	*Partition
	shard  S
	loaded bool
}

// New returns a runtime that leads nothing yet. Until it does, it has no timer.
func New[S Shard](host *Host, options Options, newShard func(*Partition) S) *Runtime[S] {
	return &Runtime[S]{writer: writer{host: host, options: options}, newShard: newShard, led: map[int32]*led[S]{}}
}

// Lead begins to load a partition. A broker that was leading it already keeps what it has, unless [Options.ReloadsEachEpoch].
func (r *Runtime[S]) Lead(partition, epoch int32) {
	if l := r.led[partition]; l != nil && (l.Epoch == epoch || !r.options.ReloadsEachEpoch) {
		l.Epoch = epoch
		return
	}
	r.Resign(partition)
	p := &Partition{Name: kafka.TopicPartition{Topic: r.options.Topic, Partition: partition}, Epoch: epoch, writer: &r.writer}
	l := &led[S]{Partition: p, shard: r.newShard(p)}
	r.led[partition] = l
	p.load(l.shard, func(end int64) {
		l.loaded = true
		l.shard.Loaded(end)
	})
}

// Resign forgets a partition, if the broker was leading it.
func (r *Runtime[S]) Resign(partition int32) {
	l := r.led[partition]
	if l == nil {
		return
	}
	delete(r.led, partition)
	if l.resigned = true; l.loaded {
		l.shard.Unloaded()
	}
}

// Close forgets every partition.
func (r *Runtime[S]) Close() {
	for _, partition := range slices.Sorted(maps.Keys(r.led)) {
		r.Resign(partition)
	}
}

// Shard returns a partition's shard, or else the error for a client that expected it here.
func (r *Runtime[S]) Shard(partition int32) (shard S, err kafka.Error) {
	switch l := r.led[partition]; {
	case l == nil:
		return shard, kafka.ErrNotCoordinator
	case !l.loaded:
		return shard, kafka.ErrCoordinatorLoadInProgress
	default:
		return l.shard, kafka.NoError
	}
}

// Shards yields the shards that are loaded, in order.
func (r *Runtime[S]) Shards() iter.Seq[S] {
	return func(yield func(S) bool) {
		for _, partition := range slices.Sorted(maps.Keys(r.led)) {
			if l := r.led[partition]; l.loaded && !yield(l.shard) {
				return
			}
		}
	}
}

// Loading reports whether any partition is still being loaded.
func (r *Runtime[S]) Loading() bool {
	for _, l := range r.led {
		if !l.loaded {
			return true
		}
	}
	return false
}
