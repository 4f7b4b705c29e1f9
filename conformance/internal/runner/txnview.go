package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/conformance/internal/logdir"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// transaction asks a transactional id's coordinator what it has.
func (v *view) transaction(id string) (t recorded.Transaction, err error) {
	t.ID = id
	if t.Coordinator, err = v.coordinator(kafka.TransactionsTopic, id); !v.answers(t.Coordinator) {
		return t, err
	}
	if v.site.Profile.Metadata() == kafka.ZooKeeper {
		t.Loaded = true
		t.TxnState, err = v.storedTransaction(id, t.Coordinator)
		return t, err
	}
	var code kafka.Error
	t.TxnState, code, err = rpc.DescribeTransaction(v.ctx, v.broker(t.Coordinator).Direct(), id)
	t.Loaded = code == kafka.NoError
	return t, err
}

// storedTransaction reads the last state below the HW of a coordinator's logs, because before Kafka 3.0 no request tells it.
func (v *view) storedTransaction(id string, coordinator kafka.BrokerID) (recorded.TxnState, error) {
	state := recorded.TxnState{State: kafka.TxnDead}
	for tp, p := range v.store.Partitions {
		if tp.Topic != kafka.TransactionsTopic || p.Leader != coordinator {
			continue
		}
		l, err := v.log(tp, coordinator)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return state, err
		}
		for _, r := range l.Records {
			if r.Key == id && r.Offset < l.HW {
				state = r.Txn
			}
		}
	}
	return state, nil
}

func (v *view) txnValues(id string) (map[string]script.Value, error) {
	t, err := v.transaction(id)
	values := map[string]script.Value{"state": {Texts: []string{"none"}}, "epoch": {None: true}, "partitions": number(t.Partitions)}
	if t.Loaded {
		values["state"] = script.Value{Texts: []string{string(t.State)}}
	}
	if t.Loaded && t.State != kafka.TxnDead {
		values["epoch"] = number(int32(t.Epoch))
	}
	if !v.history.Drawn(kafka.TransactionsTopic) || t.Coordinator == kafka.NoBroker {
		values["coordinator"] = number(t.Coordinator)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	var commits, aborts int
	for _, p := range v.instances[id] { // a job has none
		commits, aborts = commits+p.ended[script.CommitTxn], aborts+p.ended[script.AbortTxn]
		values["committed"], values["aborted"] = number(commits), number(aborts)
	}
	return values, err
}

// stable reads a partition from its leader as a read_committed consumer does. It is nil if the leader does not answer.
func (v *view) stable(tp kafka.TopicPartition, leader kafka.BrokerID) (*recorded.Stable, error) {
	if !v.answers(leader) {
		return nil, nil
	}
	l, err := v.log(tp, leader)
	if err != nil {
		return nil, err
	}
	stable := &recorded.Stable{}
	for next := l.Start; ; {
		answer, err := rpc.FetchCommitted(v.ctx, v.broker(leader).Direct(), tp, next)
		if err != nil || answer.ErrorCode != 0 {
			return nil, err
		}
		batches, err := logdir.Decode(answer.RecordBatches)
		if err != nil {
			return nil, fmt.Errorf("%v from offset %d: %w", tp, next, err)
		}
		if stable.LSO = answer.LastStableOffset; len(batches) == 0 {
			return stable, nil
		}
		for _, batch := range committed(batches, answer.AbortedTransactions) {
			for _, r := range batch.Records {
				if r.Offset >= next {
					stable.Visible = append(stable.Visible, spell(batch, r))
				}
			}
		}
		next = batches[len(batches)-1].Next
	}
}

// replicaLSO asks one replica for its last stable offset, which a follower tells too.
func (v *view) replicaLSO(tp kafka.TopicPartition, id kafka.BrokerID) (map[string]script.Value, error) {
	l, err := v.log(tp, id)
	if err != nil || !v.answers(id) {
		return nil, err
	}
	answer, err := rpc.FetchCommitted(v.ctx, v.broker(id).Direct(), tp, l.LEO)
	if err != nil || answer.ErrorCode != 0 {
		return nil, err
	}
	return map[string]script.Value{"lso": number(answer.LastStableOffset)}, nil
}

// committed leaves out the markers, and the batches of a producer between the start of an aborted transaction and its marker.
func committed(batches []logdir.Batch, aborted []kmsg.FetchResponseTopicPartitionAbortedTransaction) (kept []logdir.Batch) {
	aborted = slices.Clone(aborted)
	for _, batch := range batches {
		at := slices.IndexFunc(aborted, func(a kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
			return batch.Transactional && a.ProducerID == batch.ProducerID && a.FirstOffset < batch.Next
		})
		if batch.Control && at >= 0 {
			aborted = slices.Delete(aborted, at, at+1)
		} else if !batch.Control && at < 0 {
			kept = append(kept, batch)
		}
	}
	return kept
}

func (v *view) stableValues(tp kafka.TopicPartition, leader kafka.BrokerID) (map[string]script.Value, error) {
	stable, err := v.stable(tp, leader)
	if stable == nil {
		return nil, err
	}
	return map[string]script.Value{"lso": number(stable.LSO), "visible": texts(stable.Visible, stable.LSO)}, nil
}
