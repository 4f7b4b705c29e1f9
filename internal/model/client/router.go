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

// router finds a background client the leader of a partition, and a connection to it,
// as Kafka's NetworkClient and Metadata do. It learns only by asking a broker.
type router struct {
	*Node
	routerConfig
	env node.Env // of its own process

	peers   map[kafka.BrokerID]*peer
	dialled []*peer   // the same, in order
	recent  [16]*peer // some of them, by the end of their id. A client asks for each of its partitions, again and again

	image *metadata.Image
	topicLeaders
	// others is the same for each topic of a client that has no one topic.
	others map[string]topicLeaders

	stale   bool          // an update is wanted
	asking  bool          // one is on its way
	askFrom time.Duration // none is asked for before this
	timer   node.Timer    // for the next update
	closed  bool
}

type topicLeaders struct {
	topicID int64
	leaders []leader // by partition; shared with other clients
}

type routerConfig struct {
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
	failures, drops       int // since it last connected, and in all
	lastDialled           time.Duration

	draft    *produceRequest // what a producer is about to send
	unacked  int             // bytes of acks=0 written since the last sign of life
	fetching bool            // a consumer's fetch is outstanding
}

func newRouter(n *Node, env node.Env, config routerConfig) *router {
	r := &router{Node: n, routerConfig: config, env: env, peers: map[kafka.BrokerID]*peer{}, image: &metadata.Image{}}
	r.timer = env.NewTimer(func() {
		r.stale = true
		r.update()
	})
	return r
}

func (r *router) close() {
	r.closed = true
	r.timer.Stop()
	for _, p := range r.dialled {
		p.close()
	}
}

// leader returns a partition's leader, and asks for metadata if it has none.
func (r *router) leader(partition int32) leader {
	if int(partition) < len(r.leaders) && r.leaders[partition].id != kafka.NoBroker {
		return r.leaders[partition]
	}
	r.refresh()
	return noLeader
}

// leaderOf is [router.leader] for any topic. As in Kafka, the first use of a topic asks for metadata without any backoff.
func (r *router) leaderOf(tp kafka.TopicPartition) leader {
	if r.topic != "" {
		return r.leader(tp.Partition)
	}
	known, used := r.others[tp.Topic]
	if int(tp.Partition) < len(known.leaders) && known.leaders[tp.Partition].id != kafka.NoBroker {
		return known.leaders[tp.Partition]
	}
	if !used {
		if r.others == nil {
			r.others = map[string]topicLeaders{}
		}
		r.others[tp.Topic], r.askFrom = known, 0
	}
	r.refresh()
	return noLeader
}

// ready returns the connection to a broker if it can take a request now. If it
// cannot, the client is woken when that may have changed.
func (r *router) ready(id kafka.BrokerID) *peer {
	if id == kafka.NoBroker {
		return nil
	}
	p := r.peer(id)
	if r.hasRoom(p) {
		return p
	}
	if p.canDial() {
		r.dial(p)
	}
	return nil
}

func (r *router) hasRoom(p *peer) bool {
	return p.connected && !p.failing && p.waiting.Len() < r.maxInFlight
}

func (p *peer) canDial() bool { return !p.connected && !p.connecting && !p.backingOff }

func (r *router) peer(id kafka.BrokerID) *peer {
	recent := &r.recent[uint(id)%uint(len(r.recent))]
	if p := *recent; p != nil && p.broker == id {
		return p
	}
	p := r.peers[id]
	if p == nil {
		p = &peer{connection: newConnection(r.env, id), lastDialled: -1}
		p.dropped = func() { r.dropped(p) }
		r.peers[id], r.dialled = p, append(r.dialled, p)
	}
	*recent = p
	return p
}

// dial shakes hands before any request, so that a broker that cannot be reached costs a batch none of its retries.
func (r *router) dial(p *peer) {
	p.connecting, p.lastDialled = true, r.env.Now()
	r.probe(p, func() { p.connecting, p.connected, p.failures = false, true, 0 })
}

// probe makes a round trip whose answer does not matter.
func (r *router) probe(p *peer, answered func()) {
	p.call(&protocol.Metadata{Handshake: true}, r.requestTimeout, waiterFunc(func(err kafka.Error) {
		if err == kafka.NoError {
			answered()
			r.changed()
		}
	}))
}

func (r *router) dropped(p *peer) {
	if r.closed {
		return
	}
	p.connecting, p.connected, p.backingOff, p.unacked = false, false, true, 0
	pause := reconnectBackoff
	if r.profile.Has(rule.ReconnectBackoffGrows) {
		pause = r.growingBackoff(pause, p.failures)
	}
	p.failures, p.drops = p.failures+1, p.drops+1
	node.After(r.env, pause, func() {
		p.backingOff = false
		r.changed()
	})
	r.stale = true
	r.changed()
}

// growingBackoff doubles a pause for each earlier failure, and moves it by up to a fifth either way.
func (r *router) growingBackoff(first time.Duration, failures int) time.Duration {
	pause := min(first, maxBackoff) << min(failures, 20)
	return min(pause, maxBackoff) * time.Duration(80+r.env.Rand().IntN(41)) / 100
}

// changed gives a metadata update the first use of a connection, and the client the rest.
func (r *router) changed() {
	r.update()
	if !r.closed {
		r.wake()
	}
}

// refresh asks for new metadata, as soon as the backoff allows.
func (r *router) refresh() {
	if !r.stale {
		r.stale = true
		r.update()
	}
}

func (r *router) update() {
	if !r.stale || r.asking || r.closed {
		return
	}
	r.wakePeers()
	if wait := r.askFrom - r.env.Now(); wait > 0 {
		r.timer.Reset(wait)
		return
	}
	p := r.ready(r.leastLoaded())
	if p == nil {
		r.timer.Reset(reconnectBackoff)
		return
	}
	r.asking = true
	request := &protocol.Metadata{Topic: r.topic}
	p.call(request, r.requestTimeout, waiterFunc(func(err kafka.Error) {
		r.asking, r.askFrom = false, r.env.Now()+max(r.retryBackoff, node.MinRetry)
		if err == kafka.NoError {
			r.learn(request.Image)
			r.stale = request.Image == nil
			r.timer.Reset(max(r.metadataMaxAge, node.MinRetry))
			r.changed()
		}
	}))
}

// leastLoaded picks the broker to ask for metadata: of those last heard of, or else of bootstrap.servers.
func (r *router) leastLoaded() kafka.BrokerID {
	known := make([]kafka.BrokerID, 0, 8)
	for _, b := range r.image.Brokers() {
		if !b.Fenced {
			known = append(known, b.ID)
		}
	}
	if id := r.leastLoadedOf(known); id != kafka.NoBroker {
		return id
	}
	return r.leastLoadedOf(r.bootstrap)
}

// leastLoadedOf prefers an open connection with the fewest requests, then one that
// is being opened, and then the broker that was dialled longest ago.
func (r *router) leastLoadedOf(ids []kafka.BrokerID) kafka.BrokerID {
	if len(ids) == 0 {
		return kafka.NoBroker
	}
	var open, opening, closed *peer
	start := r.env.Rand().IntN(len(ids))
	for i := range ids {
		switch p := r.peer(ids[(start+i)%len(ids)]); {
		case r.hasRoom(p) && (open == nil || p.waiting.Len() < open.waiting.Len()):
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
func (r *router) learn(image *metadata.Image) {
	if image == nil || len(image.Brokers()) == 0 {
		return // the broker has not heard from the controller yet
	}
	r.image = image
	r.topicLeaders = r.learnTopic(r.topic, r.topicLeaders)
	for name, known := range r.others {
		r.others[name] = r.learnTopic(name, known)
	}
}

func (r *router) learnTopic(name string, known topicLeaders) topicLeaders {
	topic := r.image.Topic(name)
	if topic == nil {
		return topicLeaders{}
	}
	if topic.ID != known.topicID {
		known.leaders = nil
	}
	return topicLeaders{topic.ID, r.leadersAfter(known.leaders, topic, r.image)}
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
