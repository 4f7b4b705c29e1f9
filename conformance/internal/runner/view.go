package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/conformance/internal/logdir"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/kafka"
)

// view is one look at the cluster. It reads each replica when that is first needed.
type view struct {
	*session
	ctx   context.Context
	store release.Store
	logs  map[replicaID]replica
	// kept has how many records each partition had to keep before any log was read. A load adds more meanwhile.
	kept map[kafka.TopicPartition]int
}

type replicaID struct {
	tp     kafka.TopicPartition
	broker kafka.BrokerID
}

type replica struct {
	recorded.Log
	files logdir.Log
}

func (s *session) look(ctx context.Context) (*view, error) {
	v := &view{session: s, ctx: ctx, logs: map[replicaID]replica{}, kept: map[kafka.TopicPartition]int{}}
	s.mu.Lock()
	for tp, account := range s.ledger.partitions {
		v.kept[tp] = len(account.acked)
	}
	s.mu.Unlock()
	var err error
	v.store, err = s.stored(ctx)
	return v, err
}

// log returns a replica, or [fs.ErrNotExist].
func (v *view) log(tp kafka.TopicPartition, id kafka.BrokerID) (replica, error) {
	if r, ok := v.logs[replicaID{tp, id}]; ok {
		return r, nil
	}
	m := v.broker(id)
	files, err := m.log(tp)
	if err != nil {
		return replica{}, err
	}
	r := replica{recorded.Log{Broker: id, Start: files.Start, LEO: files.LEO, HW: -1, Epochs: files.Epochs}, files}
	if len(m.Dirs) > 1 {
		r.Dir, _ = m.dirOf(tp) // it has just been read
	}
	if m.status() == isrsim.Running && v.kafka.Serving(v.ctx, m.Node) {
		var start int64
		if r.HW, start, err = v.kafka.Offsets(v.ctx, m.Node, tp, files.LEO); err != nil {
			return r, err
		}
		r.Start = max(r.Start, start)
		m.starts[tp] = r.Start
	} else if m.status() == isrsim.Paused {
		r.Start = max(r.Start, m.starts[tp])
	}
	r.files.Start = r.Start
	for _, batch := range files.Batches {
		for _, held := range batch.Records {
			record := spell(batch, held)
			if kafka.IsInternalTopic(tp.Topic) && !record.Marker {
				record.Value = string(held.Value)
				if err := record.Decode(tp.Topic); err != nil {
					return r, fmt.Errorf("%v at offset %d: %w", tp, held.Offset, err)
				}
			}
			if record.Offset >= r.Start {
				r.Records = append(r.Records, record)
			}
		}
	}
	v.logs[replicaID{tp, id}] = r
	return r, nil
}

func spell(batch logdir.Batch, held logdir.Record) recorded.Record {
	if batch.Control {
		const commit = "\x00\x00\x00\x01" // a marker's key is a version and a type
		return recorded.Marker(held.Offset, batch.Epoch, string(held.Key) == commit, batch.ProducerEpoch)
	}
	record := recorded.Record{Offset: held.Offset, Epoch: batch.Epoch, Key: string(held.Key), Value: string(held.Value), Tombstone: held.Value == nil}
	if counted(held.Value) {
		record.Value = recorded.Counted
	}
	return record
}

func (v *view) brokerState(m *machine) recorded.Broker {
	b := recorded.Broker{ID: m.ID, Status: m.status(), Live: v.store.Live[m.ID]}
	if b.Status != isrsim.Down {
		b.Fetchers = m.fetchers()
	}
	return b
}

func (v *view) state() (state recorded.State, err error) {
	for _, m := range v.brokers {
		state.Brokers = append(state.Brokers, v.brokerState(m))
	}
	for _, tp := range slices.SortedFunc(maps.Keys(v.store.Partitions), kafka.TopicPartition.Compare) {
		p := recorded.Partition{ID: tp, PartitionState: v.store.Partitions[tp]}
		for _, m := range v.brokers {
			if r, err := v.log(tp, m.ID); err == nil {
				p.Logs = append(p.Logs, r.Log)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return state, err
			}
		}
		if len(v.history.Transactions) > 0 && !kafka.IsInternalTopic(tp.Topic) {
			if p.Stable, err = v.stable(tp, p.Leader); err != nil {
				return state, err
			}
		}
		state.Partitions = append(state.Partitions, p)
	}
	state.History = v.history
	for _, name := range v.history.Groups {
		g, err := v.group(name)
		if err != nil {
			return state, err
		}
		state.Groups = append(state.Groups, g)
	}
	for _, id := range v.history.Transactions {
		t, err := v.transaction(id)
		if err != nil {
			return state, err
		}
		state.Transactions = append(state.Transactions, t)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	state.Acked, state.Failed = v.ledger.acked, v.ledger.failed
	for _, p := range state.Partitions {
		if account := v.ledger.partitions[p.ID]; account != nil {
			v.audit(&state, p, account)
		}
	}
	return state, nil
}

// audit adds a partition's damage to the totals, as the scenario language defines it.
func (v *view) audit(state *recorded.State, p recorded.Partition, account *account) {
	var keepers, inSync []logdir.Log
	var hws []int64
	for _, l := range p.Logs {
		files := v.logs[replicaID{p.ID, l.Broker}].files
		if l.Broker == p.Leader {
			state.Duplicated += account.duplicated(files)
		}
		if l.Broker == p.Leader || p.Leader == kafka.NoBroker {
			keepers = append(keepers, files)
		}
		if slices.Contains(p.ISR, l.Broker) {
			inSync, hws = append(inSync, files), append(hws, l.HW)
		}
	}
	before := *account
	before.acked = account.acked[:min(v.kept[p.ID], len(account.acked))]
	state.Lost += before.lost(keepers, v.everCompacted[p.ID.Topic])
	state.Diverged += diverged(inSync, hws)
}
