package importer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

type brokerList = []kafka.BrokerID

type topic struct {
	name       string
	partitions []*partition
	// throttles has its lists of throttled replicas.
	throttles kafka.Settings
}

// partition is how one partition comes to its pasted state.
type partition struct {
	id kafka.TopicPartition
	// pasted is nil for one that only fills a gap in the numbers.
	pasted *snapshot.Partition
	// origin is its replicas before any move, and target those after. A move that was changed while it ran had detour as its first target.
	origin, detour, target brokerList
	// founder leads it from the start, and leader once its move has begun. If the partition is offline, leader is the last to fail.
	founder, leader kafka.BrokerID
	// behind has the replicas of origin that are in neither the ISR nor the ELR, and copying the new ones. paced has those of either that a throttle slows.
	behind, copying, paced brokerList
	// joining has the new replicas that are in sync, if no other is left to keep the move from ending while it is rebuilt.
	joining brokerList
	// eligible is the ELR without the leader.
	eligible brokerList
	bytes    int64
}

// stalled returns the replicas that must not fetch while the data comes.
func (p *partition) stalled() brokerList { return slices.Concat(p.behind, p.copying, p.joining) }

// replicas returns all that it has in the end, the preferred one first.
func (p *partition) replicas() brokerList {
	if p.target == nil {
		return p.origin
	}
	return slices.Concat(p.target, brokers.Without(p.origin, p.target...), brokers.Without(brokers.Without(p.detour, p.origin...), p.target...))
}

func (p *partition) leaderless() bool {
	return p.pasted != nil && p.pasted.HasState && p.pasted.Leader == kafka.NoBroker
}

// short reports whether it has too few replicas in sync to take acks=all.
func (p *partition) short() bool {
	return p.leaderless() || p.pasted != nil && p.pasted.HasState && len(p.pasted.ISR) < p.pasted.MinISR
}

func (b *builder) layOut() error {
	moves := map[*snapshot.Partition]*snapshot.Move{}
	for _, move := range b.snapshot.Moves() {
		moves[move.Partition] = move
	}
	b.findBrokers(moves)
	b.findDirs()
	var unplaced []string
	for _, pasted := range b.snapshot.Partitions {
		p := b.place(pasted, moves[pasted])
		if p == nil {
			unplaced = append(unplaced, pasted.ID.String())
			continue
		}
		if len(b.topics) == 0 || b.topics[len(b.topics)-1].name != p.id.Topic {
			b.topics = append(b.topics, &topic{name: p.id.Topic})
		}
		t := b.topics[len(b.topics)-1]
		t.partitions = append(t.partitions, p)
	}
	for _, t := range b.topics {
		if err := b.fillGaps(t); err != nil {
			return err
		}
		b.partitions = append(b.partitions, t.partitions...)
	}
	b.orderCrashes()

	if unplaced != nil {
		b.caveat("Not rebuilt, since their replicas are not shown: %s.", doctor.Some(unplaced))
	}
	b.caveatFor("Not shown, and made up to fill the numbers: %s.", func(p *partition) bool { return p.pasted == nil })
	b.caveatFor("Only a plan shows %s, so each is placed as the plan would leave it.", func(p *partition) bool {
		return p.pasted != nil && p.pasted.Replicas == nil && p.target == nil
	})
	b.caveatFor("No leader or ISR is shown for %s, so each is as healthy as its brokers allow.", func(p *partition) bool { return p.pasted != nil && !p.pasted.HasState })
	b.caveatFor("Nothing shows which replicas are new in %s, so those out of the ISR are taken to be.", func(p *partition) bool {
		return p.target != nil && moves[p.pasted].Guessed
	})
	return nil
}

// findBrokers decides who is down. A broker of which nothing is known is, if it is out of an ISR that it once was in.
func (b *builder) findBrokers(moves map[*snapshot.Partition]*snapshot.Move) {
	dropped := map[kafka.BrokerID]bool{}
	for _, p := range b.snapshot.Partitions {
		for _, id := range brokers.Without(p.Replicas, p.ISR...) {
			dropped[id] = dropped[id] || p.HasState && (moves[p] == nil || !slices.Contains(moves[p].New, id))
		}
	}
	var takenDown, takenUp brokerList
	b.ids = slices.Sorted(maps.Keys(b.snapshot.Brokers))
	for _, id := range b.ids {
		switch up, _ := b.snapshot.Up(id); {
		case up == snapshot.No:
			b.down = append(b.down, id)
		case up == snapshot.Unknown && dropped[id]:
			b.down, takenDown = append(b.down, id), append(takenDown, id)
		case up == snapshot.Unknown:
			takenUp = append(takenUp, id)
		}
	}
	if takenDown != nil {
		b.caveat("Taken to be down, for being in no ISR: %s. Correct that with --live-brokers.", phrase.Brokers(takenDown))
	}
	if takenUp != nil {
		b.caveat("Taken to be up, though nothing shows it: %s. Correct that with --live-brokers.", phrase.Brokers(takenUp))
	}
	if len(b.ids) > 0 && len(b.down) == len(b.ids) {
		spare := kafka.BrokerID(0)
		for slices.Contains(b.ids, spare) {
			spare++
		}
		b.ids = slices.Sorted(slices.Values(append(b.ids, spare)))
		b.caveat("Broker %v is made up, so that some broker is alive.", spare)
	}
}

func (b *builder) up(ids brokerList) brokerList { return brokers.Without(ids, b.down...) }

// serving returns those of some replicas whose broker is up and whose directory is online.
func (b *builder) serving(p *partition, ids brokerList) brokerList {
	return brokers.Where(b.up(ids), func(id kafka.BrokerID) bool { return !b.inOfflineDir(p, id) })
}

// place returns nil if a partition's replicas are unknown.
func (b *builder) place(pasted *snapshot.Partition, move *snapshot.Move) *partition {
	p := &partition{id: pasted.ID, pasted: pasted, origin: pasted.Replicas}
	if p.origin == nil && pasted.HasState {
		p.origin = pasted.ISR
	}
	if move != nil {
		if origin := brokers.Without(p.origin, move.New...); origin != nil {
			p.origin, p.target = origin, move.Target
		} else if pasted.Original != nil {
			p.origin, p.target = pasted.Original, move.Target
		}
		if p.target != nil && !b.onZooKeeper() && brokers.Within(pasted.Adding, pasted.Removing) != nil {
			p.detour = slices.Concat(p.origin, pasted.Adding)
		}
	}
	for _, other := range []brokerList{pasted.Planned, pasted.Wanted} {
		if len(p.origin) == 0 {
			p.origin = other
		}
	}
	if len(p.origin) == 0 {
		return nil
	}
	b.cast(p)
	return p
}

// cast gives each replica its part.
func (b *builder) cast(p *partition) {
	all, inSync := p.replicas(), b.up(p.origin)
	var candidates brokerList
	if pasted := p.pasted; pasted.HasState {
		inSync = slices.Concat(pasted.ISR, pasted.ELR)
		candidates = slices.Concat(brokerList{pasted.Leader}, pasted.ISR, pasted.LastKnownELR, pasted.ELR)
	}
	// If only new replicas are in sync, an old one that is down hands the lead over by its crash.
	candidates = brokers.Within(slices.Concat(candidates, inSync, brokers.Within(p.origin, b.down), p.origin), all)
	p.founder = brokers.Within(candidates, p.origin)[0]
	added := brokers.Without(all, p.origin...)
	if p.leader, p.copying = p.founder, brokers.Without(added, inSync...); p.copying == nil {
		p.joining = added
	}
	// A new replica is elected as the preferred one, for which a tool that can change a running move puts it first for a while.
	electable := candidates[0] == all[0] || b.profile.Has(rule.ReassignToolUsesAPI) && slices.Contains(p.target, candidates[0])
	if electable && (p.copying != nil || slices.Contains(inSync, p.founder)) {
		p.leader = candidates[0]
	}
	p.behind = brokers.Without(brokers.Without(p.origin, inSync...), p.leader)
	if b.profile.Has(rule.EligibleLeaderReplicas) && p.pasted.HasState {
		p.eligible = brokers.Without(brokers.Within(p.pasted.ELR, all), p.leader)
	}
}

// fillGaps gives a topic all its partitions, since a paste may show only those in trouble.
func (b *builder) fillGaps(t *topic) error {
	count := int(t.partitions[len(t.partitions)-1].id.Partition) + 1
	if known := b.snapshot.Topics[t.name]; known != nil {
		count = max(count, known.Partitions)
	}
	if count > limit.Partitions-len(b.partitions) {
		return fmt.Errorf("topic %s has %d partitions, and a scenario at most %d in all", t.name, count, limit.Partitions)
	}
	all, up := make([]*partition, count), b.up(b.ids)
	for _, p := range t.partitions {
		all[p.id.Partition] = p
	}
	// Kafka wants as many replicas for each, so brokers that are down make up the number.
	factor := len(t.partitions[0].origin)
	for n := range all {
		if all[n] == nil {
			origin := slices.Concat(up[n%len(up):], up[:n%len(up)], b.down)[:factor]
			all[n] = &partition{id: kafka.TopicPartition{Topic: t.name, Partition: int32(n)}, origin: origin, founder: origin[0], leader: origin[0]}
		}
	}
	t.partitions = all
	return nil
}

// orderCrashes makes the last leader of an offline partition fail after the others that could lead it.
func (b *builder) orderCrashes() {
	before := map[[2]kafka.BrokerID]bool{}
	for _, p := range b.partitions {
		if !p.leaderless() {
			continue
		}
		for _, id := range p.eligible {
			before[[2]kafka.BrokerID{id, p.leader}] = true
		}
		for _, id := range brokers.Without(p.pasted.ISR, p.origin...) {
			before[[2]kafka.BrokerID{p.leader, id}] = id != p.leader
		}
	}
	for left := brokers.Sorted(b.down, brokers.Where(b.ids, b.degraded)); len(left) > 0; {
		group := slices.DeleteFunc(slices.Clone(left), func(id kafka.BrokerID) bool {
			return slices.ContainsFunc(left, func(other kafka.BrokerID) bool { return before[[2]kafka.BrokerID{other, id}] })
		})
		if len(group) == 0 {
			group = left[:1] // no order fits all; the expectations will say which partitions differ
		}
		b.crashes, left = append(b.crashes, group), brokers.Without(left, group...)
	}
}
