package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/forecast"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

var noSpareBroker = &flaw{verdict.Unsafe, "no-spare-broker", "Every broker that could take %s has a replica already.",
	"Add a broker, or lower the replication factor. If there is a new and empty one, list it with the others in --live-brokers."}

// Drain plans the moves that empty a broker, and vets them. There are none if it is empty, or cannot be emptied.
func Drain(ctx context.Context, s *snapshot.Snapshot, id kafka.BrokerID, figures Figures) (*verdict.Verdict, []kafka.Move, error) {
	c, err := newCluster(s)
	if err != nil {
		return nil, nil, err
	}
	if !slices.Contains(c.ids, id) {
		return nil, nil, fmt.Errorf("the input does not show broker %v: it has %s", id, phrase.Brokers(c.ids))
	}
	v := &verdict.Verdict{Yes: fmt.Sprintf("broker %v can be emptied", id), No: fmt.Sprintf("broker %v cannot be emptied safely", id), Struck: brokerList{id}}
	moves, stranded := c.drain(id, figures)
	if v.Rows = stranded.rows(); v.Rows != nil {
		moves = nil
	} else if moves == nil {
		v.Yes = fmt.Sprintf("broker %v needs no plan, since no replica is to stay on it", id)
	}
	return v, moves, c.vet(ctx, v, moves, figures)
}

// drain replaces each of a broker's replicas and no other, which is the least that can move. The new one takes the same
// place in the list. Placing the largest first, each on the lightest broker that the racks allow, evens out the bytes.
func (c *cluster) drain(drained kafka.BrokerID, figures Figures) (moves []kafka.Move, stranded findings) {
	loads := (&vetting{cluster: c}).loads()
	spares := brokers.Where(c.ids, func(id kafka.BrokerID) bool {
		return id != drained && !slices.Contains(c.down, id) && c.known.OfflineDirs(id) == nil
	})
	size := func(p *partition) int64 {
		bytes, _ := figures.bytes(p)
		return bytes
	}
	leaving := slices.DeleteFunc(slices.Clone(c.partitions), func(p *partition) bool { return !slices.Contains(c.design(p), drained) })
	slices.SortStableFunc(leaving, func(a, b *partition) int { return cmp.Compare(size(b), size(a)) })
	for _, p := range leaving {
		to, bytes := slices.Clone(c.design(p)), size(p)
		staying := brokers.Without(to, drained)
		// The lower the better, and the earlier the weightier.
		cost := func(id kafka.BrokerID) (cost [5]int64) {
			l := loads[id]
			cost = [5]int64{int64(c.neighbours(id, staying)), 0, 0, min(bytes, 1) * (l.bytes + l.in - l.out), int64(l.replicasAfter)}
			if free, known := figures.room(c.known.Brokers[id], l.bytes); known && forecast.Plus(l.in, bytes) > free {
				cost[1] = 1
			}
			if c.rack(id) == "" { // it may be any
				cost[2] = 1
			}
			return cost
		}
		best, least := kafka.NoBroker, [5]int64{}
		for _, id := range brokers.Without(spares, staying...) {
			if cost := cost(id); best == kafka.NoBroker || slices.Compare(cost[:], least[:]) < 0 {
				best, least = id, cost
			}
		}
		if best == kafka.NoBroker {
			stranded.add(p.ID, noSpareBroker, "")
			continue
		}
		l := loads[best]
		l.in, l.replicasAfter = forecast.Plus(l.in, bytes), l.replicasAfter+1
		loads[best], to[slices.Index(to, drained)] = l, best
		moves = append(moves, kafka.Move{Partition: p.ID, Replicas: to})
	}
	slices.SortFunc(moves, func(a, b kafka.Move) int { return a.Partition.Compare(b.Partition) })
	return moves, stranded
}
