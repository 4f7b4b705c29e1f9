package kraft

import (
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const fetchBackoff = 20 * time.Millisecond // controller.quorum.retry.backoff.ms

// The pause after a connection is refused doubles between these bounds, which are fixed in Kafka's Raft client.
const (
	minReconnectBackoff = 50 * time.Millisecond
	maxReconnectBackoff = 500 * time.Millisecond
)

// publisher fetches the metadata log and makes the broker follow it: Kafka's
// BrokerMetadataPublisher. It acts on the difference between two images, so a
// broker that was away never sees the states in between.
type publisher struct {
	env     node.Env
	profile *kafka.Profile
	broker  control.Broker
	epoch   func() int64
	caller  *node.Caller
	retry   node.Timer
	answer  func(node.Message, kafka.Error) // receive, bound once
	// advancing is called before offset changes.
	advancing func()
	// recovered is called if the logs took time to recover, once the broker has its roles.
	recovered func()
	dirs      *dirReports // nil if the broker has one log directory
	logs      *logReports // nil until one is needed

	request *metadataFetch
	offset  int64
	backoff time.Duration  // after the last refused connection, or 0
	held    *metadataDelta // the latest, until the broker can take roles

	started            bool
	loaded, recovering bool // the logs
	shuttingDown       bool
	image              *metadata.Image // as last published
	settings           kafka.Settings
}

func newPublisher(env node.Env, profile *kafka.Profile, broker control.Broker, epoch func() int64) *publisher {
	p := &publisher{
		env: env, profile: profile, broker: broker, epoch: epoch, caller: node.NewCaller(env, kafka.Quorum),
		request: &metadataFetch{}, image: &metadata.Image{}, started: profile.Has(rule.RolesBeforeRegistration),
	}
	p.retry, p.answer = env.NewTimer(p.fetch), p.receive
	p.fetch()
	return p
}

func (p *publisher) fetch() {
	p.caller.Call(p.request, p.broker.Config().QuorumRequestTimeout, p.answer)
	p.caller.Repeat(node.Asking{})
}

func (p *publisher) receive(m node.Message, err kafka.Error) {
	if err == kafka.ErrNetworkException {
		p.backoff = min(max(2*p.backoff, minReconnectBackoff), maxReconnectBackoff)
		p.retry.Reset(p.backoff)
		return
	}
	p.backoff = 0
	delta, ok := m.(*metadataDelta)
	if !ok {
		p.retry.Reset(fetchBackoff)
		return
	}
	if delta.end > p.offset {
		p.advancing()
		p.offset, p.request = delta.end, &metadataFetch{delta.end}
		if delta.dirs != nil {
			p.dirs.atStart = delta.dirs
		}
		if p.started && p.logsReady() {
			p.publish(delta)
		} else {
			p.held = &metadataDelta{image: delta.image, settings: delta.settings, snapshot: true}
		}
	}
	p.fetch()
}

// start ends the wait of a broker that takes no role until it has caught up with its own registration.
func (p *publisher) start() {
	p.started = true
	if p.held != nil && p.logsReady() {
		p.publish(p.held)
		p.held = nil
	}
}

// logsReady loads the logs the first time that it is asked. Kafka needs the topics' settings for that,
// so a broker registers first, and stays fenced while it recovers them.
func (p *publisher) logsReady() bool {
	if !p.loaded {
		p.loaded = true
		p.recovering = p.broker.RecoverLogs(func() {
			p.recovering = false
			p.start()
			p.recovered()
		})
	}
	return !p.recovering
}

func (p *publisher) stop() {
	if p.dirs != nil {
		p.dirs.stop()
	}
	if p.logs != nil {
		p.logs.stop()
	}
	p.caller.Close()
	p.retry.Stop()
}

func (p *publisher) publish(delta *metadataDelta) {
	old := p.image
	p.image = delta.image
	p.broker.SetImage(p.image)
	if !maps.Equal(p.settings, delta.settings) {
		p.settings = delta.settings
		p.broker.SetBrokerSettings(p.settings)
	}
	topics, partitions := p.changed(old, delta)
	// A new log is made with its topic's settings, but one that exists hears of a change only after its
	// role. So lowering min.insync.replicas does not free the HW, even as it clears the ELR.
	p.publishSettings(old, topics, false)
	for _, tp := range partitions {
		p.publishPartition(old, tp)
	}
	p.publishSettings(old, topics, true)
}

func (p *publisher) publishSettings(old *metadata.Image, topics []string, existing bool) {
	for _, name := range topics {
		was, is := old.Topic(name), p.image.Topic(name)
		if same := was != nil && is != nil && was.ID == is.ID; same == existing && !maps.Equal(settingsOf(was), settingsOf(is)) {
			p.broker.SetTopicSettings(name, settingsOf(is))
		}
	}
}

// changed lists, in order, the topics and this broker's partitions that may differ from old.
func (p *publisher) changed(old *metadata.Image, delta *metadataDelta) (topics []string, partitions []kafka.TopicPartition) {
	for _, offset := range delta.ofTopics {
		topics = append(topics, delta.at(offset).Topic)
	}
	partitions = make([]kafka.TopicPartition, len(delta.ofBroker))
	for i, offset := range delta.ofBroker {
		partitions[i] = delta.at(offset)
	}
	if delta.snapshot {
		for _, t := range slices.Concat(old.Topics(), p.image.Topics()) {
			topics = append(topics, t.Name)
		}
		for tp, state := range p.image.Partitions() {
			if p.hosts(state) {
				partitions = append(partitions, tp)
			}
		}
		for _, tp := range p.broker.Logs() {
			if !p.hosts(p.image.Partition(tp)) { // a stray, deleted or moved while the broker was away
				partitions = append(partitions, tp)
			}
		}
	}
	slices.Sort(topics)
	slices.SortFunc(partitions, kafka.TopicPartition.Compare) // they mostly are in order
	return slices.Compact(topics), slices.Compact(partitions)
}

// hosts reports whether a state, which may be nil, has this broker as a replica.
func (p *publisher) hosts(state *kafka.PartitionState) bool {
	return state != nil && slices.Contains(state.Replicas, p.env.ID())
}

func (p *publisher) publishPartition(old *metadata.Image, tp kafka.TopicPartition) {
	self, state := p.env.ID(), p.image.Partition(tp)
	if !p.hosts(state) {
		p.delete(tp)
		return
	}
	if state == old.Partition(tp) {
		return
	}
	topicID := p.image.Topic(tp.Topic).ID
	if was := old.Topic(tp.Topic); was != nil && was.ID != topicID {
		p.delete(tp) // another topic, with the same name
	}
	if current := p.broker.State(tp); current != nil && current.PartitionEpoch > state.PartitionEpoch {
		return // an answer to AlterPartition has overtaken the log
	}
	if p.dirs != nil {
		if !p.dirs.admit(tp, topicID, p.profile.Has(rule.CureDuplicateLog) && len(old.Brokers()) == 0) {
			return
		}
		if !p.hosts(old.Partition(tp)) || old.Topic(tp.Topic).ID != topicID {
			defer p.dirs.report(tp, topicID)
		}
	}

	switch {
	case state.Leader == self:
		p.broker.Lead(tp, topicID, state)
	case p.shuttingDown && p.profile.Has(rule.ISREligibility) && !slices.Contains(state.ISR, self):
		// It could not rejoin, and its fetches would only hold the HW back.
		p.broker.Follow(tp, topicID, state, false)
		p.broker.StopFetching(tp)
	default:
		p.broker.Follow(tp, topicID, state, state.Leader != kafka.NoBroker)
	}
	if p.profile.Has(rule.CureLastKnownLeader) && needsRecovery(state) {
		p.reportLog(tp)
	}
}

func (p *publisher) delete(tp kafka.TopicPartition) {
	if p.broker.Delete(tp); p.dirs != nil {
		delete(p.dirs.atStart, tp)
	}
}

func settingsOf(t *metadata.Topic) kafka.Settings {
	if t == nil {
		return nil
	}
	return t.Settings
}
