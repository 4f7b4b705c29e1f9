package recorded

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

var internalTopics = []string{kafka.OffsetsTopic, kafka.TransactionsTopic}

// History is what the commands so far have done with coordinators. It decides what of them can be compared.
type History struct {
	// Groups and Transactions have every group and transactional id that was used.
	Groups, Transactions []string
	// Own has the internal topics that the scenario created. The replicas of any other are drawn at random.
	Own []string
	// Consumed says that a consumer has run. How often that commits depends on how its fetches fall.
	Consumed bool
	// Outputs has the topics that jobs write.
	Outputs []string
	// Loaded has the topics and partitions that have had a load, and Loading those that have one now.
	Loaded, Loading []string
}

// Note takes in a command that was carried out.
func (h *History) Note(command script.Command) {
	switch c := command.(type) {
	case *script.Topic:
		if kafka.IsInternalTopic(c.Name) && !h.Drawn(c.Name) {
			use(&h.Own, c.Name)
		}
	case *script.Commit:
		use(&h.Groups, GroupName(c.Group))
		use(&h.Transactions, c.Txn)
	case *script.Consume:
		use(&h.Groups, GroupName(c.Group))
		use(&h.Transactions, c.Txn)
		use(&h.Outputs, c.To)
		h.Consumed = true
	case *script.Load:
		if h.Loading = slices.DeleteFunc(slices.Clone(h.Loading), func(target string) bool { return target == c.Target }); c.Rate > 0 {
			use(&h.Loaded, c.Target)
			use(&h.Loading, c.Target)
		}
	case *script.Produce:
		use(&h.Transactions, c.Txn)
	case *script.Txn:
		use(&h.Transactions, c.ID)
	}
}

// Uncounted returns the topics of whose writes the runner does not hear, although the language counts them.
func (h *History) Uncounted() []string { return slices.Concat(h.Own, h.Outputs) }

func use(names *[]string, name string) {
	if name != "" && !slices.Contains(*names, name) {
		*names = append(*names, name)
	}
}

// Drawn reports whether a topic is an internal one that the cluster may have placed by itself.
func (h *History) Drawn(topic string) bool {
	used := topic == kafka.OffsetsTopic && len(h.Groups) > 0 || topic == kafka.TransactionsTopic && len(h.Transactions) > 0
	return used && !slices.Contains(h.Own, topic)
}

// drawnFacts has what does not depend on where an internal topic was placed: its sizes, and what its leaders hold.
func (h *History) drawnFacts(topic string, partitions []Partition, facts map[string]string) {
	var replicas, inSync, offline int
	for _, p := range partitions {
		if replicas, inSync = replicas+len(p.Replicas), inSync+len(p.ISR); p.Leader == kafka.NoBroker {
			offline++
		}
		for _, l := range p.Logs {
			if l.Broker != p.Leader || l.LEO == 0 {
				continue
			}
			l.Epochs, l.Records = nil, slices.Clone(l.Records)
			for i := range l.Records {
				l.Records[i].Epoch = kafka.NoEpoch
			}
			facts[p.ID.String()+"@leader"] = h.logFacts(topic, l)
		}
	}
	facts[topic] = fmt.Sprintf("partitions=%d replicas=%d in-sync=%d offline=%d", len(partitions), replicas, inSync, offline)
}

func coordinatorText(id kafka.BrokerID, drawn bool) string {
	if drawn && id != kafka.NoBroker {
		return "coordinator=any"
	}
	return "coordinator=" + id.String()
}

// Decode spells out a record of an internal topic, which is in Kafka's format on both sides.
func (r *Record) Decode(topic string) error {
	if topic == kafka.TransactionsTopic {
		return r.decodeTransaction()
	}
	return r.decodeCommit()
}
