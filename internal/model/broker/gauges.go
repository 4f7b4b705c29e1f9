package broker

import "slices"

// Gauges are the broker's metrics that are read off its state, as it believes it. The names are Kafka's.
type Gauges struct {
	PartitionCount            int
	LeaderCount               int
	UnderReplicatedPartitions int
	UnderMinIsrPartitionCount int
	AtMinIsrPartitionCount    int
	ReassigningPartitions     int
	// ProducePurgatorySize counts a request once for each partition that it waits for.
	ProducePurgatorySize int
	FetchPurgatorySize   int
	// MaxLag is how far the furthest behind of the broker's followers was below its leader's HW at its last fetch.
	MaxLag int64

	OfflineLogDirectoryCount, OfflineReplicaCount int
}

// Gauges reads the gauges, as if the broker did not have some topics.
func (b *Broker) Gauges(without ...string) Gauges {
	b.catchUp()
	g := Gauges{FetchPurgatorySize: b.parkedFetches, OfflineReplicaCount: b.dirs.offline.Len()}
	for _, dir := range b.disk.dirs {
		g.OfflineLogDirectoryCount += count(dir.offline)
	}
	for p := range b.partitions.Unordered() {
		if slices.Contains(without, p.Name().Topic) {
			continue
		}
		g.PartitionCount++
		g.ProducePurgatorySize += p.Purgatory().Len()
		g.MaxLag = max(g.MaxLag, p.Lag())
		if !p.IsLeader() {
			continue
		}
		state, inSync := p.State(), len(p.Tracker().Committed())
		g.LeaderCount++
		g.UnderReplicatedPartitions += count(inSync < len(state.Replicas)-len(state.Adding))
		g.UnderMinIsrPartitionCount += count(inSync < p.MinISR())
		g.AtMinIsrPartitionCount += count(inSync == p.MinISR())
		g.ReassigningPartitions += count(len(state.Adding)+len(state.Removing) > 0)
	}
	return g
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
