package forecast

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// Traffic is who copies what in a snapshot, and through which throttles and links.
type Traffic struct {
	s       *snapshot.Snapshot
	moves   map[*snapshot.Partition]*snapshot.Move
	copying map[*snapshot.Partition][]kafka.BrokerID
	meters  map[Place]*Meter
	lists   map[string]*kafka.TopicConfig
}

// Survey adds every replica's traffic to the meters that it passes. It does not run the engine.
func Survey(s *snapshot.Snapshot) *Traffic {
	t := &Traffic{
		s: s, moves: map[*snapshot.Partition]*snapshot.Move{}, copying: map[*snapshot.Partition][]kafka.BrokerID{},
		meters: map[Place]*Meter{}, lists: map[string]*kafka.TopicConfig{},
	}
	for _, move := range s.Moves() {
		t.moves[move.Partition] = move
	}
	for _, p := range s.Partitions {
		if t.moves[p] == nil && (!p.HasState || len(p.ISR) >= len(p.Replicas)) {
			continue
		}
		if behind := brokers.Without(t.followers(p), p.ISR...); behind != nil {
			t.copying[p] = behind
		}
	}
	if len(t.copying) == 0 {
		return t
	}
	for _, p := range s.Partitions {
		if t.copying[p] == nil && writeRate(p) == 0 {
			continue
		}
		for _, id := range t.followers(p) {
			for _, m := range t.Meters(p, id) {
				m.add(p, id, t.fetchBytes())
			}
		}
	}
	return t
}

// Copying returns the followers of a partition that are out of sync and may be catching up.
func (t *Traffic) Copying(p *snapshot.Partition) []kafka.BrokerID { return t.copying[p] }

func (t *Traffic) fetchBytes() float64 {
	if t.s.Config == nil {
		return 1 << 20 // the default of every release
	}
	return float64(max(t.s.Config.ReplicaFetchMaxBytes, 1))
}

// followers returns those that may be fetching a partition.
func (t *Traffic) followers(p *snapshot.Partition) []kafka.BrokerID {
	serves := func(id kafka.BrokerID) bool {
		up, _ := t.s.Up(id)
		return id != kafka.NoBroker && up != snapshot.No && !slices.Contains(p.Offline, id)
	}
	if p.HasState && !serves(p.Leader) {
		return nil
	}
	ids := p.Replicas
	if m := t.moves[p]; m != nil {
		ids = brokers.Sorted(ids, m.Target)
	}
	return brokers.Where(ids, func(id kafka.BrokerID) bool {
		return serves(id) && id != leaderOf(p) && !p.Logs[id].Cut && !p.Logs[id].Stalled
	})
}

// leaderOf returns no broker if the state is unknown.
func leaderOf(p *snapshot.Partition) kafka.BrokerID {
	if !p.HasState {
		return kafka.NoBroker
	}
	return p.Leader
}

// Meters returns what limits the traffic from a partition's leader to one follower.
func (t *Traffic) Meters(p *snapshot.Partition, follower kafka.BrokerID) (meters []*Meter) {
	add := func(applies bool, place Place) {
		if !applies {
			return
		}
		if m := t.meter(place); m != nil {
			meters = append(meters, m)
		}
	}
	asLeader, _ := t.listed(p, leaderOf(p))
	_, asFollower := t.listed(p, follower)
	add(p.HasState && asLeader, Place{Broker: p.Leader, Setting: snapshot.LeaderRate})
	add(asFollower, Place{Broker: follower, Setting: snapshot.FollowerRate, Inward: true})
	add(p.HasState, Place{Broker: p.Leader})
	add(true, Place{Broker: follower, Inward: true})
	add(true, Place{Broker: follower, Inward: true, Disk: true})
	return meters
}

// listed says which of its broker's throttles bind a replica. Where the lists are not shown, they are taken to be those that the tool writes.
func (t *Traffic) listed(p *snapshot.Partition, id kafka.BrokerID) (asLeader, asFollower bool) {
	if lists := t.throttledReplicas(p.ID.Topic); lists != nil {
		return lists.LeaderThrottled.Contains(p.ID.Partition, id), lists.FollowerThrottled.Contains(p.ID.Partition, id)
	}
	move := t.moves[p]
	if move == nil {
		return false, false
	}
	isNew := slices.Contains(move.New, id)
	return !isNew, isNew
}

// meter returns nil if no rate is known.
func (t *Traffic) meter(place Place) *Meter {
	m, seen := t.meters[place]
	if !seen {
		rate := t.s.Bandwidth
		if place.Setting != "" {
			rate = t.s.Rate(place.Broker, place.Setting)
		} else if place.Disk {
			rate = t.diskRate(place.Broker)
		}
		if rate != nil {
			m = &Meter{Place: place, Rate: *rate}
		}
		t.meters[place] = m
	}
	return m
}

func (t *Traffic) diskRate(id kafka.BrokerID) *int64 {
	if b := t.s.Brokers[id]; b != nil && b.DiskRate > 0 {
		return &b.DiskRate
	}
	return nil
}

// throttledReplicas returns a topic's two lists, or nil if they are unknown. A throttle that the user states binds even without them.
func (t *Traffic) throttledReplicas(name string) *kafka.TopicConfig {
	lists, seen := t.lists[name]
	if topic := t.s.Topics[name]; !seen && topic != nil && topic.Settings != nil && (t.s.Throttle == nil || HasLists(topic.Settings)) {
		lists = parseLists(topic.Settings)
		t.lists[name] = lists
	}
	return lists
}

// HasLists reports whether a topic's settings name any throttled replica.
func HasLists(s kafka.Settings) bool {
	return s[snapshot.LeaderReplicas]+s[snapshot.FollowerReplicas] != ""
}

func parseLists(s kafka.Settings) *kafka.TopicConfig {
	if !HasLists(s) {
		return new(kafka.TopicConfig)
	}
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

// Tightest returns the meter that lets a follower catch up last, or nil.
func (t *Traffic) Tightest(p *snapshot.Partition, follower kafka.BrokerID) *Meter {
	return tightest(t.Meters(p, follower))
}

func tightest(meters []*Meter) *Meter {
	if meters == nil {
		return nil
	}
	return slices.MaxFunc(meters, func(a, b *Meter) int {
		switch {
		case a.Starved() == b.Starved():
			return cmp.Compare(a.seconds(), b.seconds())
		case a.Starved():
			return 1
		}
		return -1
	})
}
