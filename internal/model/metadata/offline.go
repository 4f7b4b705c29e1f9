package metadata

import (
	"maps"

	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/kafka"
)

// WithOffline returns the broker with some of its replicas marked as offline, or no longer so.
func (b Broker) WithOffline(offline bool, partitions ...kafka.TopicPartition) Broker {
	marked := partmap.Set{}
	maps.Copy(marked, b.Offline)
	for _, tp := range partitions {
		marked.Put(tp, offline)
	}
	b.Offline = marked
	return b
}

// OfflineReplicas returns the replicas that a Metadata answer lists as offline: those of dead brokers and of offline log directories.
func (i *Image) OfflineReplicas(tp kafka.TopicPartition, replicas []kafka.BrokerID) (offline []kafka.BrokerID) {
	for _, id := range replicas {
		if b, ok := i.Broker(id); !ok || b.Fenced || b.Offline.Has(tp) {
			offline = append(offline, id)
		}
	}
	return offline
}
