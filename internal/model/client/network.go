package client

import (
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// The defaults of settings that the clients do not vary.
const (
	reconnectBackoff = 50 * time.Millisecond // reconnect.backoff.ms
	maxBackoff       = time.Second           // reconnect.backoff.max.ms and retry.backoff.max.ms
)

// network is one background client's connections and its beliefs about one topic,
// as Kafka's NetworkClient and Metadata keep them. It learns only by asking a broker.
type network struct {
	*Node
	networkConfig

	peers   map[kafka.BrokerID]*peer
	dialled []*peer // the same, in order

	image   *metadata.Image
	topicID int64
	leaders []leader // by partition

	stale   bool          // an update is wanted
	asking  bool          // one is on its way
	askFrom time.Duration // none is asked for before this
	timer   node.Timer    // for the next update
	closed  bool
}

type networkConfig struct {
	topic          string
	maxInFlight    int
	requestTimeout time.Duration
	retryBackoff   time.Duration
	metadataMaxAge time.Duration
	// wake tells the client that a connection or the metadata has changed.
	wake func()
}

// leader is who a client believes leads a partition, and in which epoch.
type leader struct {
	id    kafka.BrokerID
	epoch int32
}

var noLeader = leader{kafka.NoBroker, kafka.NoEpoch}

// peer is a client's one connection to a broker.
type peer struct {
	*connection
	connecting, connected bool
	backingOff            bool
	failures              int
	lastDialled           time.Duration

	draft    *produceRequest // what a producer is about to send
	unacked  int             // bytes of acks=0 written since the last sign of life
	fetching bool            // a consumer's fetch is outstanding
}

func newNetwork(n *Node, config networkConfig) *network {
	w := &network{Node: n, networkConfig: config, peers: map[kafka.BrokerID]*peer{}, image: &metadata.Image{}}
	w.timer = n.env.NewTimer(func() {
		w.stale = true
		w.update()
	})
	return w
}

func (w *network) close() {
	w.closed = true
	w.timer.Stop()
	for _, p := range w.dialled {
		p.close()
	}
}

// leader returns a partition's leader, and asks for metadata if it has none.
func (w *network) leader(partition int32) leader {
	if int(partition) < len(w.leaders) && w.leaders[partition].id != kafka.NoBroker {
		return w.leaders[partition]
	}
	w.refresh()
	return noLeader
}

// ready returns the connection to a broker if it can take a request now. If it
// cannot, the client is woken when that may have changed.
func (w *network) ready(id kafka.BrokerID) *peer {
	if id == kafka.NoBroker {
		return nil
	}
	p := w.peer(id)
	if w.hasRoom(p) {
		return p
	}
	if p.canDial() {
		w.dial(p)
	}
	return nil
}

func (w *network) hasRoom(p *peer) bool {
	return p.connected && !p.failing && p.waiting.len() < w.maxInFlight
}

func (p *peer) canDial() bool { return !p.connected && !p.connecting && !p.backingOff }

func (w *network) peer(id kafka.BrokerID) *peer {
	p := w.peers[id]
	if p == nil {
		p = &peer{connection: newConnection(w.env, id), lastDialled: -1}
		p.dropped = func() { w.dropped(p) }
		w.peers[id], w.dialled = p, append(w.dialled, p)
	}
	return p
}

// dial shakes hands before any request, so that a broker that cannot be reached costs a batch none of its retries.
func (w *network) dial(p *peer) {
	p.connecting, p.lastDialled = true, w.env.Now()
	w.probe(p, func() { p.connecting, p.connected, p.failures = false, true, 0 })
}

// probe makes a round trip whose answer does not matter.
func (w *network) probe(p *peer, answered func()) {
	p.call(&protocol.Metadata{}, w.requestTimeout, waiterFunc(func(err kafka.Error) {
		if err == kafka.NoError {
			answered()
			w.changed()
		}
	}))
}

func (w *network) dropped(p *peer) {
	if w.closed {
		return
	}
	p.connecting, p.connected, p.backingOff, p.unacked = false, false, true, 0
	pause := reconnectBackoff
	if w.profile.Has(rule.ReconnectBackoffGrows) {
		pause = w.growingBackoff(pause, p.failures)
	}
	p.failures++
	node.After(w.env, pause, func() {
		p.backingOff = false
		w.changed()
	})
	w.stale = true
	w.changed()
}

// growingBackoff doubles a pause for each earlier failure, and moves it by up to a fifth either way.
func (w *network) growingBackoff(first time.Duration, failures int) time.Duration {
	pause := min(first, maxBackoff) << min(failures, 20)
	return min(pause, maxBackoff) * time.Duration(80+w.env.Rand().IntN(41)) / 100
}

// changed gives a metadata update the first use of a connection, and the client the rest.
func (w *network) changed() {
	w.update()
	if !w.closed {
		w.wake()
	}
}

// refresh asks for new metadata, as soon as the backoff allows.
func (w *network) refresh() {
	if !w.stale {
		w.stale = true
		w.update()
	}
}

func (w *network) update() {
	if !w.stale || w.asking || w.closed {
		return
	}
	if wait := w.askFrom - w.env.Now(); wait > 0 {
		w.timer.Reset(wait)
		return
	}
	p := w.ready(w.leastLoaded())
	if p == nil {
		w.timer.Reset(reconnectBackoff)
		return
	}
	w.asking = true
	request := &protocol.Metadata{}
	p.call(request, w.requestTimeout, waiterFunc(func(err kafka.Error) {
		w.asking, w.askFrom = false, w.env.Now()+max(w.retryBackoff, node.MinRetry)
		if err == kafka.NoError {
			w.learn(request.Image)
			w.stale = false
			w.timer.Reset(max(w.metadataMaxAge, node.MinRetry))
			w.changed()
		}
	}))
}

// leastLoaded picks the broker to ask for metadata: of those last heard of, or else of bootstrap.servers.
func (w *network) leastLoaded() kafka.BrokerID {
	var known []kafka.BrokerID
	for _, b := range w.image.Brokers() {
		if !b.Fenced {
			known = append(known, b.ID)
		}
	}
	if id := w.leastLoadedOf(known); id != kafka.NoBroker {
		return id
	}
	return w.leastLoadedOf(w.bootstrap)
}

// leastLoadedOf prefers an open connection with the fewest requests, then one that
// is being opened, and then the broker that was dialled longest ago.
func (w *network) leastLoadedOf(ids []kafka.BrokerID) kafka.BrokerID {
	if len(ids) == 0 {
		return kafka.NoBroker
	}
	var open, opening, closed *peer
	start := w.env.Rand().IntN(len(ids))
	for i := range ids {
		switch p := w.peer(ids[(start+i)%len(ids)]); {
		case w.hasRoom(p) && (open == nil || p.waiting.len() < open.waiting.len()):
			open = p
		case p.connecting:
			opening = p
		case p.canDial() && (closed == nil || p.lastDialled < closed.lastDialled):
			closed = p
		}
	}
	for _, p := range []*peer{open, opening, closed} {
		if p != nil {
			return p.broker
		}
	}
	return kafka.NoBroker
}

// learn takes a broker's word, which may be older than what another broker said before.
func (w *network) learn(image *metadata.Image) {
	if image == nil || len(image.Brokers()) == 0 {
		return // the broker has not heard from the controller yet
	}
	w.image = image
	topic := image.Topic(w.topic)
	if topic == nil {
		w.leaders = nil
		return
	}
	if topic.ID != w.topicID {
		w.topicID, w.leaders = topic.ID, nil
	}
	for len(w.leaders) < topic.Partitions {
		w.leaders = append(w.leaders, noLeader)
	}
	for i, known := range w.leaders {
		state := image.Partition(kafka.TopicPartition{Topic: w.topic, Partition: int32(i)})
		if state == nil || w.profile.Has(rule.ClientLeaderEpochs) && state.LeaderEpoch < known.epoch {
			continue
		}
		w.leaders[i] = leader{state.Leader, state.LeaderEpoch}
		if b, listed := image.Broker(state.Leader); !listed || b.Fenced {
			w.leaders[i].id = kafka.NoBroker
		}
	}
}

// outdatesMetadata reports whether an error makes a client doubt who leads.
func outdatesMetadata(err kafka.Error) bool {
	switch err {
	case kafka.ErrNotLeaderOrFollower, kafka.ErrLeaderNotAvailable, kafka.ErrUnknownTopicOrPartition,
		kafka.ErrUnknownTopicID, kafka.ErrFencedLeaderEpoch, kafka.ErrKafkaStorageError:
		return true
	}
	return false
}
