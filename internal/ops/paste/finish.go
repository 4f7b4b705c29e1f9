package paste

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// finish draws the conclusions that need all the files.
func (r *reader) finish(options Options) *snapshot.Snapshot {
	s := r.snapshot
	s.SetReleases(r.releases(options))
	s.Throttle = options.Throttle
	for _, move := range r.planned {
		if len(move.Replicas) > 0 {
			r.partition(move.Partition).Planned = move.Replicas
		}
	}
	// Through 2.8 the tool may have been run with --zookeeper, and then shows no move. A plan's znode suggests that it was.
	showsMoves := s.Releases.Has(rule.DescribeReassignments) == snapshot.Yes && (r.planned == nil || slices.Contains(r.clues, &moveColumns))
	s.Partitions = make([]*snapshot.Partition, 0, len(r.partitions))
	for _, p := range r.partitions {
		p.MoveShown = p.moveListed || p.described && showsMoves || s.AllMovesListed
		if p.Replicas == nil && p.Planned == nil {
			p.Replicas = p.Original
		}
		s.Partitions, s.Busy = append(s.Partitions, &p.Partition), s.Busy || p.Unfinished
	}
	slices.SortFunc(s.Partitions, func(a, b *snapshot.Partition) int { return a.ID.Compare(b.ID) })

	if options.Live != nil {
		r.live, r.absent = options.Live, "is not among --live-brokers"
	}
	r.spareStrangers()
	r.findBrokers()
	r.findController()
	r.findOffline()
	for _, p := range s.Partitions {
		read := r.partitions[p.ID]
		if t := s.Topics[p.ID.Topic]; options.Base == nil || t != nil && t.Settings != nil { // a live topic may hide a value of its own
			p.MinISR = cmp.Or(p.MinISR, r.minISR(read, showsMoves))
		}
		for _, id := range brokers.Within(read.shownOffline, p.Replicas) {
			if s.Brokers[id].Up == snapshot.Yes && !slices.Contains(p.Offline, id) {
				p.Offline = append(p.Offline, id)
			}
		}
		forgetIdleLogs(p)
	}
	r.findOriginals()
	r.applyFigures(options)
	s.ConsumerGroups, s.ISRChanges = r.finishGroups(), r.finishISRLog()
	r.warnOfPartlyShownTopics()
	return s
}

func (r *reader) findController() {
	switch s := r.snapshot; {
	case s.Quorum != nil && s.Quorum.Leader != kafka.NoBroker:
		s.Controller = &s.Quorum.Leader
	case s.Controller == nil && s.Releases.Ask(snapshot.OnZooKeeper) == snapshot.Yes:
		s.Controller = r.namedController
	}
}

// findBrokers says who is up: by a full list if there is one, and otherwise by what the partitions imply.
func (r *reader) findBrokers() {
	s := r.snapshot
	infer := func(ids []kafka.BrokerID, up snapshot.Answer, why func() string) {
		for _, id := range ids {
			if b := r.broker(id); b.Up == snapshot.Unknown && up != snapshot.Unknown {
				b.Up, b.Why = up, why()
			}
		}
	}
	for id, why := range r.answered {
		infer([]kafka.BrokerID{id}, snapshot.Yes, func() string { return why })
	}
	for _, p := range s.Partitions {
		if p.Leader != kafka.NoBroker {
			infer([]kafka.BrokerID{p.Leader}, snapshot.Yes, func() string { return "leads " + p.ID.String() })
			infer(p.ISR, snapshot.Yes, func() string { return "is in the ISR of " + p.ID.String() })
		}
		for _, ids := range [][]kafka.BrokerID{p.Replicas, p.Planned, p.Wanted, p.Adding, p.Observers} {
			infer(ids, snapshot.Unknown, nil)
		}
	}
	for _, p := range s.Partitions {
		if p.Leader == kafka.NoBroker {
			infer(slices.Concat(p.ISR, p.ELR), snapshot.No, func() string { return "must be down, or it would lead " + p.ID.String() })
		}
		infer(r.partitions[p.ID].shownOffline, snapshot.No, func() string { return "is shown as Offline" })
	}
	if q := s.Quorum; q != nil {
		for _, m := range slices.Concat(q.Voters, q.Observers) {
			if m.Silent() && s.Brokers[m.ID] != nil {
				infer([]kafka.BrokerID{m.ID}, snapshot.No, func() string { return "has stopped fetching the metadata log" })
			}
		}
	}
	if s.AllLiveListed = r.absent != ""; !s.AllLiveListed {
		return
	}
	for _, b := range s.Brokers {
		b.Up, b.Why = snapshot.No, r.absent
	}
	for _, id := range r.live {
		r.broker(id).Up, r.broker(id).Why = snapshot.Yes, "is listed as live"
	}
}

// minISR returns 0 if it is unknown. Through --bootstrap-server, a topic's line has the brokers' value too unless that is Kafka's own.
func (r *reader) minISR(p *partition, viaBrokers bool) int {
	s := r.snapshot
	var topic, leader kafka.Settings
	if t := s.Topics[p.ID.Topic]; t != nil {
		topic = t.Settings
	}
	if b := s.Brokers[p.Leader]; b != nil {
		leader = b.Settings
	}
	if n, err := strconv.Atoi(cmp.Or(topic[snapshot.MinISRSetting], leader[snapshot.MinISRSetting], s.BrokerDefaults[snapshot.MinISRSetting], "0")); err == nil && n > 0 {
		return n
	}
	if s.DefaultMinISR == 0 && topic != nil && p.described && viaBrokers {
		return 1
	}
	return s.DefaultMinISR
}

// forgetIdleLogs takes back the suspicion of a replica that did not grow because it has nothing to fetch.
func forgetIdleLogs(p *snapshot.Partition) {
	size, known := p.Bytes()
	for id, l := range p.Logs {
		if l.Fetching == snapshot.No && (!known || l.Bytes >= size) {
			p.Logs[id] = snapshot.Log{Bytes: l.Bytes}
		}
	}
}

// findOriginals reads off a throttle which replicas a move adds, where nothing else records that.
func (r *reader) findOriginals() {
	listed := map[kafka.TopicPartition][]kafka.BrokerID{}
	for name, t := range r.snapshot.Topics {
		for pair := range strings.SplitSeq(t.Settings[snapshot.FollowerReplicas], ",") {
			id, broker := kafka.TopicPartition{Topic: name}, kafka.NoBroker
			if _, err := fmt.Sscanf(pair, "%d:%d", &id.Partition, &broker); err == nil {
				listed[id] = append(listed[id], broker)
			}
		}
	}
	for _, move := range r.snapshot.Moves() {
		// A list that an earlier plan left would name other brokers.
		if added := listed[move.ID]; move.Guessed && added != nil && brokers.Without(added, move.Target...) == nil {
			move.Original = brokers.Without(move.Replicas, added...)
		}
	}
}

func (r *reader) applyFigures(options Options) {
	if options.Size == nil && options.WriteRate == nil {
		return
	}
	s := r.snapshot
	concerned := slices.DeleteFunc(slices.Clone(s.Partitions), func(p *snapshot.Partition) bool { return !s.Pending(p) })
	for _, move := range s.Moves() {
		concerned = append(concerned, move.Partition)
	}
	if len(concerned) == 0 {
		concerned = s.Partitions
	}
	for _, p := range concerned {
		p.Size, p.WriteRate = cmp.Or(options.Size, p.Size), cmp.Or(options.WriteRate, p.WriteRate)
	}
}
