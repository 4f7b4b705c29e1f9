package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// find looks up whom a fault strikes.
func (s *session) find(ctx context.Context, who script.Nodes) (ids []kafka.BrokerID, err error) {
	if who.IDs != nil {
		return who.IDs, nil
	}
	if who.Rack != "" {
		for _, m := range s.brokers {
			if m.Rack == who.Rack {
				ids = append(ids, m.ID)
			}
		}
		return ids, nil
	}
	v, err := s.look(ctx)
	if err != nil {
		return nil, err
	}
	id := kafka.NoBroker
	if p, known := v.store.Partitions[who.Leader]; known {
		id = p.Leader
	} else if who.Controller {
		id = v.store.Controller
	} else if slices.Contains(s.history.Transactions, who.Coordinator) && !slices.Contains(s.history.Groups, who.Coordinator) {
		id, err = v.coordinator(kafka.TransactionsTopic, who.Coordinator)
	} else if who.Coordinator != "" {
		id, err = v.coordinator(kafka.OffsetsTopic, who.Coordinator)
	}
	if err == nil && id == kafka.NoBroker {
		err = fmt.Errorf("no broker is %v now", who)
	}
	return []kafka.BrokerID{id}, err
}

// node returns a broker or the quorum.
func (c *cluster) node(id kafka.BrokerID) *machine {
	if id == kafka.Quorum {
		return c.quorum
	}
	return c.broker(id)
}

// stored returns what the metadata store holds. Nothing changes that while its process does not run.
func (c *cluster) stored(ctx context.Context) (release.Store, error) {
	if c.quorum.status() != isrsim.Running && c.site.Profile.Metadata() == kafka.ZooKeeper {
		return c.lastStored, nil
	}
	store, err := c.kafka.Store(ctx)
	c.lastStored = store
	return store, err
}

// toldValues has what a broker tells a client of a partition.
func (v *view) toldValues(tp kafka.TopicPartition, id kafka.BrokerID) (map[string]script.Value, error) {
	m := v.broker(id)
	if m.status() != isrsim.Running {
		return nil, nil
	}
	p, err := rpc.Told(v.ctx, m.Direct(), tp)
	return map[string]script.Value{
		"leader": number(p.Leader), "isr": {Brokers: brokerIDs(p.ISR)}, "offline-replicas": {Brokers: brokerIDs(p.OfflineReplicas)},
	}, err
}

func brokerIDs(numbers []int32) (ids []kafka.BrokerID) {
	for _, n := range numbers {
		ids = append(ids, kafka.BrokerID(n))
	}
	return ids
}

// filters has the flag of kafka-topics that lists what a key counts.
var filters = map[string]string{
	"offline": "--unavailable-partitions", "under-min-isr": "--under-min-isr-partitions", "under-replicated": "--under-replicated-partitions",
}

// unhealthy counts the partitions that kafka-topics lists, without those of a topic that was created on first use.
// The language counts as Kafka's metrics do, in which a partition without a leader is only offline.
func (v *view) unhealthy(key string) (map[string]script.Value, error) {
	output, err := v.kafka.Describe(v.ctx, filters[key])
	n := len(slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		words := strings.Fields(line)
		return len(words) < 6 || words[2] != "Partition:" || v.history.Drawn(words[1]) || key != "offline" && words[5] == "none"
	}))
	return map[string]script.Value{key: number(n)}, err
}
