package doctor

import (
	"cmp"
	"math"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// framing is the bytes a second that a leader counts for answering one idle follower. A rate below it stays shut.
const framing = 36

// meterID names one of a broker's two throttles by its setting, or its link by none.
type meterID struct {
	broker  kafka.BrokerID
	setting string
	inward  bool
}

// meter is a rate, and all that counts against it.
type meter struct {
	meterID
	rate int64
	// load is the new writes that pass it. steady is those to replicas in sync, which are never held back.
	load, steady int64
	loadUnknown  bool
	// discarded is what the writes cost on top of load, in partial batches, while their replicas are behind.
	discarded int64
	// backlog is what it must still let through, for so many replicas.
	backlog  int64
	replicas int
}

type verdict uint8

const (
	unmetered verdict = iota
	starved
	ample
	doubtful // the write rate is unknown
)

func (m *meter) verdict() verdict {
	switch {
	case m == nil:
		return unmetered
	case m.setting != "" && m.rate <= max(m.load, framing):
		return starved
	case m.loadUnknown:
		return doubtful
	}
	return ample
}

// seconds returns roughly how long its backlog takes. A throttle delivers about nine tenths of its rate.
func (m *meter) seconds() float64 {
	rate := float64(max(m.rate, 1))
	gain := rate - float64(m.load+m.discarded)
	if m.setting != "" {
		gain -= (rate - float64(m.steady)) / 10
	}
	return float64(m.backlog+1) / max(gain, rate/20)
}

// loadMeters adds every replica's traffic to the meters that it passes.
func (e *exam) loadMeters() {
	if len(e.moves) == 0 {
		return
	}
	fetchBytes := tuningOf(e.Snapshot).fetchBytes
	for _, p := range e.Partitions {
		for _, id := range e.followers(p) {
			for _, m := range e.metersOf(p, id) {
				m.add(p, id, fetchBytes)
			}
			if !slices.Contains(p.ISR, id) {
				e.copying[p] = append(e.copying[p], id)
			}
		}
	}
}

// followers returns those that may be fetching a partition.
func (e *exam) followers(p *snapshot.Partition) []kafka.BrokerID {
	if e.leaderless(p) {
		return nil
	}
	ids := p.Replicas
	if m := e.moves[p]; m != nil {
		ids = brokers.Sorted(ids, m.Target)
	}
	return filter(ids, func(id kafka.BrokerID) bool {
		up, _ := e.Up(id)
		return up != snapshot.No && id != leaderOf(p) && !p.Logs[id].Cut && !slices.Contains(p.Offline, id)
	})
}

// leaderOf returns no broker if the state is unknown.
func leaderOf(p *snapshot.Partition) kafka.BrokerID {
	if !p.HasState {
		return kafka.NoBroker
	}
	return p.Leader
}

func (m *meter) add(p *snapshot.Partition, follower kafka.BrokerID, fetchBytes float64) {
	writes := writeRate(p)
	if m.load = saturate(m.load, writes); slices.Contains(p.ISR, follower) {
		m.steady = saturate(m.steady, writes)
		return
	}
	m.loadUnknown = m.loadUnknown || p.WriteRate == nil
	m.discarded = saturate(m.discarded, int64(float64(writes)*max(fetchBytes/wholeBatches(p, fetchBytes)-1, 0)))
	if backlog, known := toSend(p, follower); known {
		m.backlog, m.replicas = saturate(m.backlog, backlog), m.replicas+1
	}
}

// saturate adds two sizes, and stops far short of overflow.
func saturate(a, b int64) int64 {
	const most = 1 << 60
	return min(min(a, most)+min(b, most), most)
}

func writeRate(p *snapshot.Partition) int64 {
	if p.WriteRate == nil {
		return 0
	}
	return *p.WriteRate
}

func backlogOf(p *snapshot.Partition, follower kafka.BrokerID) (bytes int64, known bool) {
	bytes, known = p.Bytes()
	return max(bytes-p.Logs[follower].Bytes, 0), known
}

// toSend returns a follower's backlog as throttles and links count it.
func toSend(p *snapshot.Partition, follower kafka.BrokerID) (bytes int64, known bool) {
	bytes, known = backlogOf(p, follower)
	return cmp.Or(p.Logs[follower].ToSend, bytes), known
}

// wholeBatches returns what a follower keeps of a fetch that is cut off after so many bytes of new writes.
func wholeBatches(p *snapshot.Partition, bytes float64) float64 {
	unit := float64(max(p.WriteUnit, 1))
	return max(math.Floor(bytes/unit), 1) * unit
}

// metersOf returns what limits the traffic from a partition's leader to one follower.
func (e *exam) metersOf(p *snapshot.Partition, follower kafka.BrokerID) []*meter {
	return e.metersBetween(p, leaderOf(p), follower)
}

func (e *exam) metersBetween(p *snapshot.Partition, leader, follower kafka.BrokerID) (meters []*meter) {
	add := func(applies bool, id meterID) {
		if !applies {
			return
		}
		if m := e.meter(id); m != nil {
			meters = append(meters, m)
		}
	}
	// Where the lists are not shown, they are taken to be those that the tool writes.
	move := e.moves[p]
	leaderListed, followerListed := move != nil && !slices.Contains(move.New, leader), move != nil && slices.Contains(move.New, follower)
	if lists := e.throttledReplicas(p.ID.Topic); lists != nil {
		leaderListed = lists.LeaderThrottled.Contains(p.ID.Partition, leader)
		followerListed = lists.FollowerThrottled.Contains(p.ID.Partition, follower)
	}
	add(p.HasState && leaderListed, meterID{leader, snapshot.LeaderRate, false})
	add(followerListed, meterID{follower, snapshot.FollowerRate, true})
	add(p.HasState, meterID{leader, "", false})
	add(true, meterID{follower, "", true})
	return meters
}

// meter returns nil if no rate is known.
func (e *exam) meter(id meterID) *meter {
	m, seen := e.meters[id]
	if !seen {
		rate := e.Bandwidth
		if id.setting != "" {
			rate = e.Rate(id.broker, id.setting)
		}
		if rate != nil {
			m = &meter{meterID: id, rate: *rate}
		}
		e.meters[id] = m
	}
	return m
}

// throttledReplicas returns a topic's two lists, or nil if they are unknown. A throttle that the user states binds even without them.
func (e *exam) throttledReplicas(topic string) *kafka.TopicConfig {
	lists, seen := e.lists[topic]
	if t := e.Topics[topic]; !seen && t != nil && t.Settings != nil && (e.Throttle == nil || hasLists(t.Settings)) {
		lists = parseLists(t.Settings)
		e.lists[topic] = lists
	}
	return lists
}

func hasLists(s kafka.Settings) bool {
	return s[snapshot.LeaderReplicas]+s[snapshot.FollowerReplicas] != ""
}

func parseLists(s kafka.Settings) *kafka.TopicConfig {
	profile, err := kafka.NewProfile("", "", nil)
	if err != nil {
		return nil
	}
	broker, err := profile.BrokerConfig()
	if err != nil {
		return nil
	}
	lists, _ := profile.TopicConfig(broker, kafka.Settings{snapshot.LeaderReplicas: s[snapshot.LeaderReplicas], snapshot.FollowerReplicas: s[snapshot.FollowerReplicas]})
	return lists
}

// tightest returns the meter that lets a follower catch up last, or nil.
func (e *exam) tightest(p *snapshot.Partition, follower kafka.BrokerID) *meter {
	meters := e.metersOf(p, follower)
	if meters == nil {
		return nil
	}
	return slices.MaxFunc(meters, func(a, b *meter) int {
		return cmp.Or(
			cmp.Compare(count(a.verdict() == starved), count(b.verdict() == starved)),
			cmp.Compare(a.seconds(), b.seconds()))
	})
}
