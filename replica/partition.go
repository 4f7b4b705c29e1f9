package replica

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Host is the broker, as all its partitions see it.
type Host struct {
	Broker kafka.BrokerID
	// Config has the version's rules and the limits on lag.
	isr.Config
	// A replica forgets an idempotent producer that has been idle for ProducerExpiration.
	// It looks for those every ProducerCheckInterval, or never if that is zero.
	ProducerExpiration, ProducerCheckInterval time.Duration
	// Emit, if set, is told what happens. It must clone an event to keep it.
	Emit func(event.Event)
	// AlterISR, if set, takes a proposal to the metadata store. The answer goes
	// to [Partition.CompleteProposal], but not before AlterISR has returned.
	AlterISR func(*Partition, *Proposal)
	// BrokerEpoch, if set, returns the run of a broker that the metadata has as alive, or [kafka.NoEpoch].
	BrokerEpoch func(kafka.BrokerID) int64
	// Reserve, if set, is asked before each append whether the disk takes so many more bytes.
	Reserve func(p *Partition, bytes int) bool

	// The frequent events are reused.
	appended event.Appended
	moved    event.HighWatermarkMoved
	role     event.RoleChanged
}

// Partition is one replica of a partition.
type Partition struct {
	host   *Host
	name   kafka.TopicPartition
	log    *log.Log
	config *kafka.TopicConfig
	// state is what the replica was last told; nil until it has been given a role.
	state *kafka.PartitionState

	// A leader has a tracker, and at most one proposal awaiting an answer.
	tracker   *isr.Tracker
	proposal  *Proposal
	purgatory ack.Purgatory

	// A follower's next step, and how far below the leader's HW its last fetch left it.
	step Step
	lag  int64
	// lagClocks is what a follower will believe of the others if it is elected, under rule.election-keeps-lag-clocks.
	lagClocks []isr.Progress

	nextProducerCheck time.Duration
}

// New returns a replica that has a log and no role yet.
func New(host *Host, name kafka.TopicPartition, l *log.Log, config *kafka.TopicConfig) *Partition {
	p := &Partition{host: host, name: name, log: l, lag: isr.Unknown}
	p.SetConfig(config)
	return p
}

func (p *Partition) reserve(bytes int) bool { return p.host.Reserve == nil || p.host.Reserve(p, bytes) }

// Name returns which partition this is.
func (p *Partition) Name() kafka.TopicPartition { return p.name }

// Log returns the replica's log, for reading.
func (p *Partition) Log() *log.Log { return p.log }

// State returns what the replica believes about its partition, or nil if it has no role.
func (p *Partition) State() *kafka.PartitionState { return p.state }

// IsLeader reports whether the replica believes that it leads. It may have been deposed.
func (p *Partition) IsLeader() bool { return p.tracker != nil }

// Tracker returns a leader's view of its followers, and nil on a follower.
func (p *Partition) Tracker() *isr.Tracker { return p.tracker }

// Purgatory returns the produces that wait for followers.
func (p *Partition) Purgatory() *ack.Purgatory { return &p.purgatory }

// Config returns the topic's settings.
func (p *Partition) Config() *kafka.TopicConfig { return p.config }

// SetConfig changes the topic's settings.
func (p *Partition) SetConfig(config *kafka.TopicConfig) {
	p.config = config
	p.log.SetConfig(config)
}

// MakeLeader applies a state that names this broker as leader. A new leader
// keeps its whole log, committed or not, and the stale HW that it had as a follower.
func (p *Partition) MakeLeader(now time.Duration, state *kafka.PartitionState) {
	p.startProducerChecks(now)
	if p.IsLeader() && p.cure(now, state) {
		return
	}
	newEpoch := p.tracker == nil || state.LeaderEpoch > p.state.LeaderEpoch
	p.state, p.proposal = state, nil
	p.StopFetching()
	if p.tracker == nil {
		p.tracker = isr.New(&p.host.Config, now, state, p.log.End())
		p.tracker.Inherit(p.lagClocks)
		p.resetStrayHighWatermark()
	} else {
		p.tracker.SetState(state)
		if newEpoch {
			p.tracker.StartEpoch(now, p.log.End())
		}
	}
	if newEpoch {
		if p.has(rule.EpochCachedAtElection) {
			p.log.AssignEpoch(state.LeaderEpoch)
		}
		p.emitRole()
	}
	p.advanceHighWatermark(now)
}

// resetStrayHighWatermark starts a new leader's HW from the log start if it is outside
// the log, where truncation or retention could leave it before rule.truncation-lowers-hw.
func (p *Partition) resetStrayHighWatermark() {
	if hw := p.log.HighWatermark(); hw < p.log.Start() || hw > p.log.End() {
		p.log.SetHighWatermark(p.log.Start())
		// It happens before the replica leads, whose HW never falls.
		p.emit(&event.HighWatermarkMoved{Replica: p.id(), Epoch: p.leaderEpoch(), From: hw, To: p.log.Start()})
	}
}

// MakeFollower applies a state that names another leader, or none. It reports
// whether the follower must start over with [Partition.StartFetching]. Old
// versions go on fetching from an unchanged leader without truncating, although
// the partition may have had another leader in between.
func (p *Partition) MakeFollower(now time.Duration, state *kafka.PartitionState) (restart bool) {
	p.startProducerChecks(now)
	if p.has(rule.ElectionKeepsLagClocks) {
		p.keepLagClocks(now, state.Replicas)
	}
	old := p.state
	p.state, p.tracker, p.proposal = state, nil, nil
	switch {
	case old == nil || old.Leader != state.Leader:
		restart = true
	case p.has(rule.Fencing):
		restart = state.LeaderEpoch > old.LeaderEpoch
	case p.has(rule.MissedEpochTruncates):
		restart = state.LeaderEpoch > old.LeaderEpoch+1
	}
	if restart {
		p.StopFetching()
		p.emitRole()
	}
	if p.has(rule.DemotionAnswersParked) {
		p.purgatory.Resign()
	}
	return restart
}

// keepLagClocks starts a clock for each replica that is new, and lets the others run on.
func (p *Partition) keepLagClocks(now time.Duration, replicas []kafka.BrokerID) {
	known := p.lagClocks
	if p.IsLeader() {
		known = p.tracker.Followers()
	}
	p.lagClocks = nil
	for _, id := range replicas {
		clock := isr.Progress{Follower: id, LastCaughtUp: now}
		if i := slices.IndexFunc(known, func(k isr.Progress) bool { return k.Follower == id }); i >= 0 {
			clock = known[i]
		}
		p.lagClocks = append(p.lagClocks, clock)
	}
}

// ApplyRetention deletes the segments that the topic no longer keeps. Each replica does so for itself.
func (p *Partition) ApplyRetention(now time.Duration) {
	start := p.log.Start()
	p.log.DeleteOldSegments(now)
	p.emitStart(start, false)
}

func (p *Partition) has(rule kafka.Rule) bool { return p.host.Profile.Has(rule) }

func (p *Partition) leaderEpoch() int32 {
	if p.state == nil {
		return kafka.NoEpoch
	}
	return p.state.LeaderEpoch
}
