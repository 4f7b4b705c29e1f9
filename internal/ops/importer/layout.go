package importer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

type brokerList = []kafka.BrokerID

type topic struct {
	name       string
	partitions []*partition
}

// partition is how one partition comes to its pasted state.
type partition struct {
	id kafka.TopicPartition
	// pasted is nil for one that only fills a gap in the numbers.
	pasted *snapshot.Partition
	// origin is its replicas before any move, and target those after.
	origin, target brokerList
	// leader leads it from the start. If the partition is offline, it is the last to fail.
	leader kafka.BrokerID
	// behind has the replicas of origin that are up and out of sync, and copying the new ones that are not yet in.
	behind, copying brokerList
}

// held returns the replicas that must be kept from catching up.
func (p *partition) held() brokerList { return slices.Concat(p.behind, p.copying) }

func (b *builder) layOut() error {
	moves := map[*snapshot.Partition]*snapshot.Move{}
	for _, move := range b.snapshot.Moves() {
		moves[move.Partition] = move
	}
	b.findBrokers(moves)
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
	}
	for _, other := range []brokerList{pasted.Planned, pasted.Wanted} {
		if len(p.origin) == 0 {
			p.origin = other
		}
	}
	if len(p.origin) == 0 {
		return nil
	}
	p.copying = brokers.Without(brokers.Without(p.target, p.origin...), pasted.ISR...)
	if pasted.HasState {
		p.behind = b.up(brokers.Without(p.origin, pasted.ISR...))
	}
	candidates := slices.Concat(brokerList{pasted.Leader}, pasted.ISR, pasted.LastKnownELR, pasted.ELR, brokers.Without(p.origin, p.behind...), p.origin)
	p.leader = candidates[slices.IndexFunc(candidates, func(id kafka.BrokerID) bool { return slices.Contains(p.origin, id) })]
	p.behind = brokers.Without(p.behind, brokerList{p.leader}...)
	return p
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
			all[n] = &partition{id: kafka.TopicPartition{Topic: t.name, Partition: int32(n)}, origin: origin, leader: origin[0]}
		}
	}
	t.partitions = all
	return nil
}

// orderCrashes makes a replica fail before those that outlasted it: the ELR after the others, and the leader last.
func (b *builder) orderCrashes() {
	before := map[[2]kafka.BrokerID]bool{}
	for _, p := range b.partitions {
		if p.pasted == nil || len(b.up(p.origin)) == len(p.origin) {
			continue
		}
		rank := func(id kafka.BrokerID) int {
			return slices.IndexFunc([]bool{id == p.leader, slices.Contains(p.pasted.ELR, id), true}, func(holds bool) bool { return holds })
		}
		for _, first := range p.origin {
			for _, second := range p.origin {
				if rank(first) > rank(second) {
					before[[2]kafka.BrokerID{first, second}] = true
				}
			}
		}
	}
	for left := b.down; len(left) > 0; {
		group := slices.DeleteFunc(slices.Clone(left), func(id kafka.BrokerID) bool {
			return slices.ContainsFunc(left, func(other kafka.BrokerID) bool { return before[[2]kafka.BrokerID{other, id}] })
		})
		if len(group) == 0 {
			group = left[:1] // no order fits all; the expectations will say which partitions differ
		}
		b.crashes, left = append(b.crashes, group), brokers.Without(left, group...)
	}
}
