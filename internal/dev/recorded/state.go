package recorded

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Counted stands for the value of a record that a scenario gave only a size.
const Counted = "?"

// State is all that is compared at a check. The model and the real cluster each fill one in.
type State struct {
	// The counts leave out the internal topics, because no client hears of all their writes.
	Acked, Failed, Lost, Duplicated, Diverged int64

	Brokers      []Broker
	Partitions   []Partition
	Groups       []Group
	Transactions []Transaction
	History      History
}

// Broker is one broker's process.
type Broker struct {
	ID     kafka.BrokerID
	Status isrsim.Status
	// Live says that the metadata store has it registered and unfenced.
	Live     bool
	Fetchers int
}

// Partition is what the metadata store has, and every copy on any broker's disk.
type Partition struct {
	ID kafka.TopicPartition
	kafka.PartitionState
	Logs []Log
	// Stable is nil unless transactions were used, the topic is no internal one, and its leader runs.
	Stable *Stable
}

// Log is one broker's copy of a partition.
type Log struct {
	Broker     kafka.BrokerID
	Start, LEO int64
	// Dir is the number of its log directory, or 0 if brokers have only one.
	Dir int
	// HW is -1 unless the broker is running and has a role in the partition: no other can be asked.
	HW      int64
	Epochs  []log.EpochStart
	Records []Record
}

// Record is a record in a log.
type Record struct {
	Offset int64
	Epoch  int32 // of the leader that appended it, or [kafka.NoEpoch] in the old formats
	// Key is empty if there is none.
	Key, Value string
	Tombstone  bool
	// Marker says that it ends a transaction.
	Marker bool
	// Txn is what a record of the transaction log says.
	Txn TxnState
}

// text spells a record as value, or key=value, or for a tombstone key!.
func (r Record) text() string {
	text := r.Value
	if r.Tombstone {
		text = r.Key + "!"
	} else if r.Key != "" {
		text = r.Key + "=" + r.Value
	}
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

// Facts spells the state out, a line for each subject. Two states agree if these are equal.
func (s State) Facts() map[string]string {
	count := s.History.count
	facts := map[string]string{"run": fmt.Sprintf("acked=%s failed=%s lost=%s duplicated=%s diverged=%s",
		count(s.Acked), count(s.Failed), count(s.Lost), count(s.Duplicated), count(s.Diverged))}
	for _, b := range s.Brokers {
		text := fmt.Sprintf("state=%s live=%t", b.Status, b.Live)
		if b.Status == isrsim.Running && !slices.ContainsFunc(internalTopics, s.History.Drawn) {
			text += fmt.Sprintf(" fetchers=%d", b.Fetchers)
		}
		facts["broker "+b.ID.String()] = text
	}
	for _, g := range s.Groups {
		facts["group "+g.Name] = g.facts(s.History.Drawn(kafka.OffsetsTopic))
	}
	for _, t := range s.Transactions {
		facts["txn "+t.ID] = t.facts(s.History.Drawn(kafka.TransactionsTopic))
	}
	drawn := map[string][]Partition{}
	for _, p := range s.Partitions {
		if s.History.Drawn(p.ID.Topic) {
			drawn[p.ID.Topic] = append(drawn[p.ID.Topic], p)
			continue
		}
		facts[p.ID.String()] = fmt.Sprintf("leader=%v epoch=%d replicas=%s isr=%s elr=%s last-known-elr=%s adding=%s removing=%s",
			p.Leader, p.LeaderEpoch, kafka.FormatBrokers(p.Replicas), set(p.ISR), set(p.ELR), set(p.LastKnownELR), set(p.Adding), set(p.Removing))
		if loads(s.History.Loaded, p.ID) {
			s.History.loadedFacts(p, facts)
			continue
		}
		for _, l := range p.Logs {
			facts[p.ID.String()+"@"+l.Broker.String()] = s.History.logFacts(p.ID.Topic, l)
		}
		if p.Stable != nil {
			facts[p.ID.String()+" read_committed"] = p.Stable.facts()
		}
	}
	for topic, partitions := range drawn {
		s.History.drawnFacts(topic, partitions, facts)
	}
	return facts
}

func set(ids []kafka.BrokerID) string { return kafka.FormatBrokers(slices.Sorted(slices.Values(ids))) }

func (l Log) facts() string {
	text := fmt.Sprintf("start=%d leo=%d", l.Start, l.LEO)
	if l.Dir > 0 {
		text += fmt.Sprintf(" dir=%d", l.Dir)
	}
	if l.HW >= 0 {
		text += fmt.Sprintf(" hw=%d", l.HW)
	}
	return text + " epochs=" + list(l.EpochTexts()) + " records=" + list(runs(l.Start, l.Records))
}

// EpochTexts returns the epoch cache as a check spells it.
func (l Log) EpochTexts() (texts []string) {
	for _, e := range l.Epochs {
		texts = append(texts, fmt.Sprintf("%d:%d", e.Epoch, e.Offset))
	}
	return texts
}

// runs spells each record after its epoch, and equal neighbours once, with their number. A hole is spelt as its size.
func runs(next int64, records []Record) (texts []string) {
	for len(records) > 0 {
		first, text, n := records[0], records[0].text(), 1
		if first.Offset > next {
			texts = append(texts, fmt.Sprintf("(%d gone)", first.Offset-next))
		}
		for n < len(records) && records[n].Epoch == first.Epoch && records[n].text() == text && records[n].Offset == first.Offset+int64(n) {
			n++
		}
		if first.Epoch != kafka.NoEpoch {
			text = fmt.Sprintf("%d:%s", first.Epoch, text)
		}
		if n > 1 {
			text += fmt.Sprintf("*%d", n)
		}
		texts, records, next = append(texts, text), records[n:], first.Offset+int64(n)
	}
	return texts
}

func list(texts []string) string {
	if len(texts) == 0 {
		return "none"
	}
	return strings.Join(texts, ",")
}
