package recorded

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/outcome"
)

// Counted stands for the value of a record that a scenario gave only a size.
const Counted = "?"

// State is all that is compared at a check. The model and the real cluster each fill one in.
type State struct {
	// The counts leave out the offsets topic, because no client hears of all its writes.
	Acked, Failed, Lost, Duplicated, Diverged int64

	Brokers    []Broker
	Partitions []Partition
	Groups     []Group
	History    History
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
}

// Log is one broker's copy of a partition.
type Log struct {
	Broker     kafka.BrokerID
	Start, LEO int64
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
	facts := map[string]string{"run": fmt.Sprintf("acked=%d failed=%d lost=%d duplicated=%d diverged=%d",
		s.Acked, s.Failed, s.Lost, s.Duplicated, s.Diverged)}
	for _, b := range s.Brokers {
		text := fmt.Sprintf("state=%s live=%t", b.Status, b.Live)
		if b.Status == isrsim.Running && !s.History.drawn() {
			text += fmt.Sprintf(" fetchers=%d", b.Fetchers)
		}
		facts["broker "+b.ID.String()] = text
	}
	for _, g := range s.Groups {
		facts["group "+g.Name] = g.facts(s.History.drawn())
	}
	var drawn []Partition
	for _, p := range s.Partitions {
		spell := Log.facts
		if p.ID.Topic == kafka.OffsetsTopic {
			if spell = s.History.offsetsFacts; s.History.drawn() {
				drawn = append(drawn, p)
				continue
			}
		}
		facts[p.ID.String()] = fmt.Sprintf("leader=%v epoch=%d replicas=%s isr=%s elr=%s last-known-elr=%s adding=%s removing=%s",
			p.Leader, p.LeaderEpoch, kafka.FormatBrokers(p.Replicas), set(p.ISR), set(p.ELR), set(p.LastKnownELR), set(p.Adding), set(p.Removing))
		for _, l := range p.Logs {
			facts[p.ID.String()+"@"+l.Broker.String()] = spell(l)
		}
	}
	s.History.drawnFacts(drawn, facts)
	return facts
}

func set(ids []kafka.BrokerID) string { return kafka.FormatBrokers(slices.Sorted(slices.Values(ids))) }

func (l Log) facts() string {
	text := fmt.Sprintf("start=%d leo=%d", l.Start, l.LEO)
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

// Observe returns the model's state.
func Observe(c *isrsim.Cluster, history History) (State, error) {
	s := State{History: history}
	s.count(c.Totals(), 1)
	for _, name := range history.Groups {
		s.Groups = append(s.Groups, observeGroup(c, name))
	}
	for _, b := range c.Brokers() {
		s.Brokers = append(s.Brokers, Broker{ID: b.ID, Status: b.Status, Live: b.Registered && !b.Fenced, Fetchers: b.Fetchers})
	}
	topics := c.Topics()
	if topic, err := c.Topic(kafka.OffsetsTopic).State(); err == nil && history.drawn() {
		topics = append(topics, topic) // the list leaves out what was created on first use
	}
	for _, topic := range topics {
		for _, state := range topic.Partitions {
			p, handle := Partition{ID: state.Partition, PartitionState: state.PartitionState}, c.Partition(state.Partition)
			if p.ID.Topic == kafka.OffsetsTopic && history.OwnOffsetsTopic {
				totals, err := handle.Totals()
				if err != nil {
					return s, err
				}
				s.count(totals, -1)
			}
			for _, b := range s.Brokers {
				replica, err := handle.Replica(b.ID)
				if err != nil || len(replica.Segments) == 0 {
					continue // it holds no copy
				}
				l := Log{Broker: b.ID, Start: replica.LogStart, LEO: replica.LEO, HW: -1, Epochs: replica.Epochs}
				if b.Status == isrsim.Running && replica.Believes != nil {
					l.HW = replica.HW
				}
				if l.Records, err = records(c.Profile(), handle, b.ID); err != nil {
					return s, err
				}
				p.Logs = append(p.Logs, l)
			}
			s.Partitions = append(s.Partitions, p)
		}
	}
	return s, nil
}

func (s *State) count(t outcome.Totals, sign int64) {
	s.Acked += sign * t.Acked
	s.Failed += sign * t.Failed
	s.Lost += sign * t.Lost
	s.Duplicated += sign * t.Duplicated
	s.Diverged += sign * t.Diverged
}

func records(profile *kafka.Profile, p *isrsim.Partition, id kafka.BrokerID) ([]Record, error) {
	held, err := p.Records(id)
	all := make([]Record, len(held))
	for i, r := range held {
		all[i] = Record{Offset: r.Offset, Epoch: r.Epoch, Key: string(r.Key), Value: string(r.Value), Tombstone: r.Tombstone}
		if r.Value == nil && !r.Tombstone {
			all[i].Value = Counted
		}
		if p.ID().Topic == kafka.OffsetsTopic {
			err = cmp.Or(err, all[i].Decode())
		}
		if !profile.Has(rule.RecordBatches) {
			all[i].Epoch = kafka.NoEpoch // the old formats do not store it
		}
	}
	return all, err
}
