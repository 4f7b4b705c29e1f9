package placement

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

type lists = [][]kafka.BrokerID

func inRacks(racks ...string) (brokers []metadata.Broker) {
	for id, rack := range racks {
		brokers = append(brokers, metadata.Broker{ID: kafka.BrokerID(id), Rack: rack})
	}
	return brokers
}

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func TestRingShiftsFollowersEachLap(t *testing.T) {
	r, err := newRing(inRacks("", "", "", "", ""), 7, 3)
	require.NoError(t, err)
	require.Equal(t, lists{{0, 1, 2}, {1, 2, 3}, {2, 3, 4}, {3, 4, 0}, {4, 0, 1}, {0, 2, 3}, {1, 3, 4}}, r.place(0, 7, 0, 0))
}

func TestRingAlternatesRacks(t *testing.T) {
	r, err := newRing(inRacks("a", "c", "c", "b", "b", "a"), 7, 3)
	require.NoError(t, err)
	require.Equal(t, lists{{0, 3, 1}, {3, 1, 5}, {1, 5, 4}, {5, 4, 2}, {4, 2, 0}, {2, 0, 3}, {0, 4, 2}}, r.place(0, 7, 0, 0))
}

func TestGrowthCarriesOnFromPartition0(t *testing.T) {
	got, err := ZooKeeperGrowth(inRacks("", "", "", ""), []kafka.BrokerID{1, 3}, 1, 3)
	require.NoError(t, err)
	require.Equal(t, lists{{2, 0}, {3, 1}}, got)
}

func TestPlacementsSpreadOverBrokersAndRacks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		brokers := inRacks(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 8).Draw(t, "racks")...)
		factor := rapid.IntRange(1, len(brokers)).Draw(t, "factor")
		rng := newRand(rapid.Uint64().Draw(t, "seed"))
		for _, place := range []func(*rand.Rand, []metadata.Broker, int, int) (lists, error){ZooKeeper, Striped} {
			got, err := place(rng, brokers, 20, factor)
			require.NoError(t, err)
			require.Len(t, got, 20)
			for _, replicas := range got {
				used, racks := map[kafka.BrokerID]bool{}, map[string]bool{}
				for _, id := range replicas {
					used[id], racks[brokers[id].Rack] = true, true
				}
				require.Len(t, replicas, factor)
				require.Len(t, used, factor)
				require.Len(t, racks, min(factor, len(byRack(brokers))))
			}
		}
	})
}

func TestStripedSharesLeadersAmongUnfencedBrokers(t *testing.T) {
	brokers := inRacks("", "", "", "")
	brokers[2].Fenced = true
	got, err := Striped(newRand(1), brokers, 30, 4)
	require.NoError(t, err)
	leaders := map[kafka.BrokerID]int{}
	for _, replicas := range got {
		leaders[replicas[0]]++
		require.Equal(t, kafka.BrokerID(2), replicas[3])
	}
	require.Equal(t, map[kafka.BrokerID]int{0: 10, 1: 10, 3: 10}, leaders)
}

func TestImpossiblePlacements(t *testing.T) {
	_, err := ZooKeeper(newRand(1), inRacks("", ""), 1, 3)
	require.EqualError(t, err, "INVALID_REPLICATION_FACTOR: replication.factor is 3, and must be from 1 to 2, the number of live brokers")
	_, err = ZooKeeper(newRand(1), nil, 1, 1)
	require.ErrorIs(t, err, kafka.ErrInvalidReplicationFactor)
	_, err = ZooKeeper(newRand(1), inRacks("a", ""), 1, 1)
	require.ErrorContains(t, err, "broker 1 has no rack")
	_, err = Striped(newRand(1), inRacks(""), 0, 1)
	require.ErrorIs(t, err, kafka.ErrInvalidPartitions)
	_, err = Striped(newRand(1), []metadata.Broker{{Fenced: true}}, 1, 1)
	require.ErrorContains(t, err, "every broker is fenced")
}
