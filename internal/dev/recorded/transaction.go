package recorded

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

// TxnState is where a transactional id stands. Its producer id is left out, since brokers take those in blocks.
type TxnState struct {
	State      kafka.TxnState
	Epoch      int16
	Partitions int
}

func (t TxnState) String() string {
	if t.State == kafka.TxnDead {
		return string(t.State)
	}
	return fmt.Sprintf("%s/%d", t.State, t.Epoch)
}

// Transaction is a transactional id as its coordinator has it.
type Transaction struct {
	ID          string
	Coordinator kafka.BrokerID
	// Loaded says that the coordinator answers. The state counts only then.
	Loaded bool
	TxnState
}

func (t Transaction) facts(drawn bool) string {
	text := coordinatorText(t.Coordinator, drawn)
	if t.Loaded {
		text += " state=" + t.String()
	}
	return text
}

// Stable is what a partition's leader gives a read_committed consumer.
type Stable struct {
	LSO     int64
	Visible []Record
}

func (s *Stable) facts() string {
	return fmt.Sprintf("lso=%d visible=%s", s.LSO, list(runs(0, s.Visible)))
}

// Marker returns the record that stands for a transaction's marker, with the epoch of its producer.
func Marker(offset int64, leaderEpoch int32, commit bool, producerEpoch int16) Record {
	r := Record{Offset: offset, Epoch: leaderEpoch, Marker: true, Value: fmt.Sprintf("<abort/%d>", producerEpoch)}
	if commit {
		r.Value = fmt.Sprintf("<commit/%d>", producerEpoch)
	}
	return r
}

// decodeTransaction makes the key a transactional id, and the value its state, producer epoch and partitions.
func (r *Record) decodeTransaction() error {
	var key kmsg.TxnMetadataKey
	var value kmsg.TxnMetadataValue
	err := key.ReadFrom([]byte(r.Key))
	if r.Key, r.Txn = key.TransactionalID, (TxnState{State: kafka.TxnDead}); err != nil || r.Tombstone {
		return err
	}
	err = value.ReadFrom([]byte(r.Value))
	var partitions []kafka.TopicPartition
	for _, topic := range value.Topics {
		for _, n := range topic.Partitions {
			partitions = append(partitions, kafka.TopicPartition{Topic: topic.Topic, Partition: n})
		}
	}
	slices.SortFunc(partitions, kafka.TopicPartition.Compare)
	r.Txn = TxnState{kafka.TxnState(value.State.String()), value.ProducerEpoch, len(partitions)}
	r.Value = fmt.Sprintf("%v%v", r.Txn, partitions)
	return err
}

// markers returns those in one of the model's logs.
func markers(replica isrsim.ReplicaState) (all []Record) {
	for _, segment := range replica.Segments {
		for _, e := range segment.Entries {
			if m, ok := e.Batch.Marker(); ok && e.Offset >= replica.LogStart {
				all = append(all, Marker(e.Offset, e.Epoch, m.Commit, e.Batch.Producer().Epoch))
			}
		}
	}
	return all
}

func observeStable(c *isrsim.Cluster, state isrsim.PartitionState) (*Stable, error) {
	if !running(c, state.Leader) {
		return nil, nil
	}
	visible, err := c.Partition(state.Partition).Visible()
	stable := &Stable{LSO: state.LSO}
	for _, r := range visible {
		stable.Visible = append(stable.Visible, spell(r))
	}
	return stable, err
}

func observeTransaction(c *isrsim.Cluster, id string) Transaction {
	state := c.Transaction(id).State()
	return Transaction{id, state.Coordinator, state.Loaded && running(c, state.Coordinator), TxnState{state.State, state.Epoch, len(state.Partitions)}}
}
