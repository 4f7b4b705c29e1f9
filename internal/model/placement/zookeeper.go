// Package placement chooses the brokers of new partitions, as each kind of controller does.
//
// Every function takes brokers in order of id, and returns one list for each
// partition, preferred leader first. Errors wrap a [kafka.Error].
package placement

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

// ZooKeeper places a new topic on the live brokers, as Kafka's AdminUtils does.
// The reassignment tool's --generate uses it too, under KRaft as well.
func ZooKeeper(rng *rand.Rand, brokers []metadata.Broker, partitions, replicationFactor int) ([][]kafka.BrokerID, error) {
	r, err := newRing(brokers, partitions, replicationFactor)
	if err != nil {
		return nil, err
	}
	return r.place(0, partitions, rng.IntN(len(brokers)), rng.IntN(len(brokers))), nil
}

// ZooKeeperGrowth places the partitions from number existing up to count. It
// draws nothing: it carries on from the replicas of partition 0.
func ZooKeeperGrowth(brokers []metadata.Broker, partition0 []kafka.BrokerID, existing, count int) ([][]kafka.BrokerID, error) {
	r, err := newRing(brokers, count-existing, len(partition0))
	if err != nil {
		return nil, err
	}
	start := max(0, slices.IndexFunc(brokers, func(b metadata.Broker) bool { return b.ID >= partition0[0] }))
	return r.place(existing, count, start, start), nil
}

// ring is the brokers with their racks alternating. With no racks it is one rack, in order of id.
type ring struct {
	brokers           []metadata.Broker
	racks             int
	replicationFactor int
}

func newRing(brokers []metadata.Broker, partitions, replicationFactor int) (*ring, error) {
	if err := checkShape(partitions, replicationFactor, len(brokers), "live"); err != nil {
		return nil, err
	}
	racks := byRack(brokers)
	if unlabelled := racks[0]; len(racks) > 1 && unlabelled[0].Rack == "" {
		return nil, fmt.Errorf("%w: broker %v has no rack while others have: give every broker a rack, or list the replicas",
			kafka.ErrUnknownServerError, unlabelled[0].ID)
	}
	r := &ring{racks: len(racks), replicationFactor: replicationFactor}
	for i := 0; len(r.brokers) < len(brokers); i++ {
		for _, rack := range racks {
			if i < len(rack) {
				r.brokers = append(r.brokers, rack[i])
			}
		}
	}
	return r, nil
}

// place deals leaders round the ring from start. Followers sit shift places after their
// leader, and shift grows with each lap, so that a dead broker's load spreads over the others.
func (r *ring) place(from, to, start, shift int) [][]kafka.BrokerID {
	n := len(r.brokers)
	lists := make([][]kafka.BrokerID, 0, to-from)
	for p := from; p < to; p++ {
		if p > 0 && p%n == 0 {
			shift++
		}
		first := (p + start) % n
		replicas := []kafka.BrokerID{r.brokers[first].ID}
		racks := []string{r.brokers[first].Rack}
		for tried := 0; len(replicas) < r.replicationFactor; tried++ {
			b := r.brokers[(first+1+(shift*r.racks+tried)%(n-1))%n]
			newRack := !slices.Contains(racks, b.Rack)
			if slices.Contains(replicas, b.ID) || !newRack && len(racks) < r.racks {
				continue
			}
			replicas = append(replicas, b.ID)
			if newRack {
				racks = append(racks, b.Rack)
			}
		}
		lists = append(lists, slices.Clip(replicas))
	}
	return lists
}

// byRack groups brokers, with the racks in order of name.
func byRack(brokers []metadata.Broker) [][]metadata.Broker {
	members := map[string][]metadata.Broker{}
	for _, b := range brokers {
		members[b.Rack] = append(members[b.Rack], b)
	}
	var racks [][]metadata.Broker
	for _, name := range slices.Sorted(maps.Keys(members)) {
		racks = append(racks, members[name])
	}
	return racks
}

func checkShape(partitions, replicationFactor, brokers int, kind string) error {
	switch {
	case partitions < 1:
		return fmt.Errorf("%w: the number of partitions is %d, and must be at least 1", kafka.ErrInvalidPartitions, partitions)
	case brokers == 0:
		return fmt.Errorf("%w: replication.factor is %d, but there are no %s brokers", kafka.ErrInvalidReplicationFactor, replicationFactor, kind)
	case replicationFactor < 1 || replicationFactor > brokers:
		return fmt.Errorf("%w: replication.factor is %d, and must be from 1 to %d, the number of %s brokers",
			kafka.ErrInvalidReplicationFactor, replicationFactor, brokers, kind)
	}
	return nil
}
