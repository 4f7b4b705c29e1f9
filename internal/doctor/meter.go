package doctor

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/isrsim/isrsim/kafka"
)

// The four settings of a throttle.
const (
	LeaderRate       = "leader.replication.throttled.rate"
	FollowerRate     = "follower.replication.throttled.rate"
	LeaderReplicas   = "leader.replication.throttled.replicas"
	FollowerReplicas = "follower.replication.throttled.replicas"
)

// MinISRSetting is the other setting that the rules read.
const MinISRSetting = "min.insync.replicas"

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
	// backlogs are those of the replicas that it holds back, sorted, and ends the seconds until each is gone.
	backlogs []int64
	ends     []float64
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
	case m.setting != "" && (m.rate <= max(m.load, framing) || m.gain() <= 0):
		return starved
	case m.loadUnknown:
		return doubtful
	}
	return ample
}

// gain returns roughly by how many bytes a second the backlogs behind a meter shrink. rehearse.go says why a throttle falls short.
func (m *meter) gain() float64 {
	share := 1.0
	if m.setting != "" {
		share = 0.9
	}
	return share*float64(m.rate-m.steady) - float64(m.load-m.steady)
}

// schedule works out roughly when each backlog is gone. Replicas take turns, so all that are left advance alike.
func (m *meter) schedule() {
	slices.Sort(m.backlogs)
	var seconds float64
	var done int64
	for i, backlog := range m.backlogs {
		seconds += float64(backlog-done) * float64(len(m.backlogs)-i) / max(m.gain(), 1)
		m.ends, done = append(m.ends, seconds), backlog
	}
}

// seconds returns roughly how long a backlog takes.
func (m *meter) seconds(backlog int64) float64 {
	if at, ok := slices.BinarySearch(m.backlogs, backlog); ok && backlog > 0 {
		return m.ends[at]
	}
	return float64(backlog+1) / max(m.gain(), 1)
}

// loadMeters adds every replica's traffic to the meters that it passes.
func (e *exam) loadMeters() {
	if len(e.moves) == 0 {
		return
	}
	for _, p := range e.Partitions {
		if e.leaderless(p) {
			continue
		}
		followers := p.Replicas
		if m := e.moves[p]; m != nil {
			followers = sorted(followers, m.Target)
		}
		for _, id := range followers {
			if up, _ := e.Up(id); up == No || p.HasState && id == p.Leader || p.Logs[id].Cut {
				continue
			}
			for _, m := range e.metersOf(p, id) {
				m.add(p, id)
			}
			if !slices.Contains(p.ISR, id) {
				e.copying = append(e.copying, replicaID{p, id})
			}
		}
	}
	for _, m := range e.meters {
		if m != nil {
			m.schedule()
		}
	}
}

func (m *meter) add(p *Partition, follower kafka.BrokerID) {
	writes := p.writes()
	if m.load = saturate(m.load, writes); slices.Contains(p.ISR, follower) {
		m.steady = saturate(m.steady, writes)
		return
	}
	m.loadUnknown = m.loadUnknown || p.WriteRate == nil
	if backlog, known := p.backlog(follower); known {
		m.backlogs = append(m.backlogs, backlog)
	}
}

// saturate adds two sizes, and stops far short of overflow.
func saturate(a, b int64) int64 {
	const most = 1 << 60
	return min(min(a, most)+min(b, most), most)
}

func (p *Partition) writes() int64 {
	if p.WriteRate == nil {
		return 0
	}
	return *p.WriteRate
}

func (p *Partition) backlog(follower kafka.BrokerID) (bytes int64, known bool) {
	bytes, known = p.Bytes()
	return max(bytes-p.Logs[follower].Bytes, 0), known
}

// metersOf returns what limits the traffic from a partition's leader to one follower.
func (e *exam) metersOf(p *Partition, follower kafka.BrokerID) (meters []*meter) {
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
	leaderListed, followerListed := move != nil, move != nil && slices.Contains(move.New, follower)
	if lists := e.throttledReplicas(p.ID.Topic); lists != nil {
		leaderListed = lists.LeaderThrottled.Contains(p.ID.Partition, p.Leader)
		followerListed = lists.FollowerThrottled.Contains(p.ID.Partition, follower)
	}
	add(p.HasState && leaderListed, meterID{p.Leader, LeaderRate, false})
	add(followerListed, meterID{follower, FollowerRate, true})
	add(p.HasState, meterID{p.Leader, "", false})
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

// Rate returns one of a broker's two throttled rates, or nil if it has none or none is known.
func (s *Snapshot) Rate(id kafka.BrokerID, setting string) *int64 {
	if s.Throttle != nil {
		return s.Throttle
	}
	value := s.BrokerDefaults[setting]
	if b := s.Brokers[id]; b != nil {
		value = cmp.Or(b.Settings[setting], value)
	}
	if rate, err := strconv.ParseInt(value, 10, 64); err == nil && rate >= 0 && rate != kafka.Unlimited {
		return &rate
	}
	return nil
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

func hasLists(s kafka.Settings) bool { return s[LeaderReplicas]+s[FollowerReplicas] != "" }

func parseLists(s kafka.Settings) *kafka.TopicConfig {
	profile, err := kafka.NewProfile("", "", nil)
	if err != nil {
		return nil
	}
	broker, err := profile.BrokerConfig()
	if err != nil {
		return nil
	}
	lists, _ := profile.TopicConfig(broker, kafka.Settings{LeaderReplicas: s[LeaderReplicas], FollowerReplicas: s[FollowerReplicas]})
	return lists
}

// tightest returns the meter that lets a follower catch up last, or nil.
func (e *exam) tightest(p *Partition, follower kafka.BrokerID) *meter {
	meters := e.metersOf(p, follower)
	if meters == nil {
		return nil
	}
	backlog, _ := p.backlog(follower)
	return slices.MaxFunc(meters, func(a, b *meter) int {
		return cmp.Or(
			cmp.Compare(count(a.verdict() == starved), count(b.verdict() == starved)),
			cmp.Compare(a.seconds(backlog), b.seconds(backlog)))
	})
}
