package placement

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

// Striped places partitions on the registered brokers, as KRaft's StripedReplicaPlacer
// does: each partition takes one broker from each rack in turn. A fenced broker is
// the last choice in its rack, and never the preferred leader.
func Striped(rng *rand.Rand, brokers []metadata.Broker, partitions, replicationFactor int) ([][]kafka.BrokerID, error) {
	if err := checkShape(partitions, replicationFactor, len(brokers), "registered"); err != nil {
		return nil, err
	}
	var racks []*rack
	unfenced := 0
	for _, members := range byRack(brokers) {
		r := newRack(rng, members)
		racks = append(racks, r)
		unfenced += len(r.unfenced.ids)
	}
	if unfenced == 0 {
		return nil, fmt.Errorf("%w: every broker is fenced, and at least one must be running", kafka.ErrInvalidReplicationFactor)
	}

	lists := make([][]kafka.BrokerID, partitions)
	firstRack := rng.IntN(len(racks))
	lap := 0 // partitions since the last shuffle
	for p := range lists {
		if lap == unfenced && unfenced > 1 {
			// Without this the same brokers would always share partitions.
			shuffle(rng, racks)
			for _, r := range racks {
				shuffle(rng, r.unfenced.ids)
				shuffle(rng, r.fenced.ids)
			}
			lap = 0
		}
		for _, r := range racks {
			r.unfenced.rewind(lap)
			r.fenced.rewind(lap)
		}
		lists[p] = stripe(racks, firstRack+p, replicationFactor)
		lap++
	}
	return lists, nil
}

// stripe goes round the racks from the one at index first.
func stripe(racks []*rack, first, replicationFactor int) []kafka.BrokerID {
	replicas := make([]kafka.BrokerID, 0, replicationFactor)
	for i := first; len(replicas) < replicationFactor; i++ {
		r := racks[i%len(racks)]
		id, ok := r.unfenced.next()
		if !ok && len(replicas) > 0 {
			id, ok = r.fenced.next()
		}
		if ok {
			replicas = append(replicas, id)
		}
	}
	return slices.Clip(replicas)
}

type rack struct{ unfenced, fenced rotation }

func newRack(rng *rand.Rand, members []metadata.Broker) *rack {
	r := &rack{}
	for _, b := range members {
		if b.Fenced {
			r.fenced.ids = append(r.fenced.ids, b.ID)
		} else {
			r.unfenced.ids = append(r.unfenced.ids, b.ID)
		}
	}
	r.fenced.offset = rng.IntN(max(1, len(r.fenced.ids)))
	r.unfenced.offset = rng.IntN(max(1, len(r.unfenced.ids)))
	return r
}

// rotation offers each of its brokers once to a partition, starting one further on for each.
type rotation struct {
	ids                []kafka.BrokerID
	offset, lap, taken int
}

func (r *rotation) rewind(lap int) { r.lap, r.taken = lap, 0 }

func (r *rotation) next() (kafka.BrokerID, bool) {
	if r.taken == len(r.ids) {
		return kafka.NoBroker, false
	}
	id := r.ids[(r.offset+r.lap+r.taken)%len(r.ids)]
	r.taken++
	return id, true
}

func shuffle[T any](rng *rand.Rand, list []T) {
	rng.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}
