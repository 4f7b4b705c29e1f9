package isrsim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/isrsim/isrsim/internal/model/broker"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Metric is one reading.
type Metric struct {
	// Name is Kafka's, such as "UnderReplicatedPartitions". A rate, such as
	// "IsrShrinksPerSec", is the count since the start, as its Count attribute is in JMX.
	Name string
	// Broker is who reports it, going by what it believes, or [kafka.NoBroker] for the whole cluster.
	Broker kafka.BrokerID
	// Tags tell readings of one name apart, as in "delayedOperation=Produce".
	Tags  string
	Value float64
}

// String returns the reading on one line.
func (m Metric) String() string {
	s := m.Name
	if m.Tags != "" {
		s += "," + m.Tags
	}
	if m.Broker != kafka.NoBroker {
		s += ",broker=" + m.Broker.String()
	}
	return s + " " + strconv.FormatFloat(m.Value, 'f', -1, 64)
}

// Metrics is all the readings at one moment.
type Metrics []Metric

// Value returns the sum of the readings with that name and, if any are given, one of those tags.
func (m Metrics) Value(name string, tags ...string) (sum float64) {
	for _, metric := range m {
		if metric.Name == name && (len(tags) == 0 || slices.Contains(tags, metric.Tags)) {
			sum += metric.Value
		}
	}
	return sum
}

// Metrics returns the cluster's metrics, and then those of each broker that is not down.
// The one name that is not Kafka's is "AckLatencyMs", as producers see it.
// Internal topics that were created on first use are left out.
func (c *Cluster) Metrics() (all Metrics) {
	c.engine().Inspect(func() {
		values := c.engine().Metrics().Values()
		values["ActiveControllerCount"] = 0
		if controller, _ := c.engine().Store().Controller(); controller != kafka.NoBroker && c.engine().World().State(controller) != driver.Down {
			values["ActiveControllerCount"] = 1
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			all = append(all, Metric{Name: name, Broker: kafka.NoBroker, Value: float64(values[name])})
		}
		for _, latency := range c.engine().Metrics().AckLatencies() {
			all = append(all, latencyMetrics(latency)...)
		}
		for _, m := range c.engine().Machines() {
			if c.engine().World().State(m.ID) != driver.Down {
				all = append(all, brokerMetrics(m.ID, m.Process.Gauges(c.engine().Checker().Implicit().Names()...), c.engine().Setup().Dirs)...)
			}
		}
	})
	return all
}

func latencyMetrics(l outcome.Latency) Metrics {
	percentile := func(name string, d time.Duration) Metric {
		return Metric{"AckLatencyMs", kafka.NoBroker, fmt.Sprintf("acks=%v,percentile=%s", l.Acks, name), float64(d.Microseconds()) / 1000}
	}
	return Metrics{percentile("50", l.P50), percentile("95", l.P95), percentile("99", l.P99), percentile("99.9", l.P999), percentile("100", l.Max)}
}

func brokerMetrics(id kafka.BrokerID, g broker.Gauges, dirs int) Metrics {
	all := Metrics{
		{"PartitionCount", id, "", float64(g.PartitionCount)},
		{"LeaderCount", id, "", float64(g.LeaderCount)},
		{"UnderReplicatedPartitions", id, "", float64(g.UnderReplicatedPartitions)},
		{"UnderMinIsrPartitionCount", id, "", float64(g.UnderMinIsrPartitionCount)},
		{"AtMinIsrPartitionCount", id, "", float64(g.AtMinIsrPartitionCount)},
		{"ReassigningPartitions", id, "", float64(g.ReassigningPartitions)},
		{"PurgatorySize", id, "delayedOperation=Produce", float64(g.ProducePurgatorySize)},
		{"PurgatorySize", id, "delayedOperation=Fetch", float64(g.FetchPurgatorySize)},
		{"MaxLag", id, "clientId=Replica", float64(g.MaxLag)},
	}
	if dirs > 1 { // a broker does not outlive its only one
		all = append(all, Metric{"OfflineLogDirectoryCount", id, "", float64(g.OfflineLogDirectoryCount)}, Metric{"OfflineReplicaCount", id, "", float64(g.OfflineReplicaCount)})
	}
	return all
}
