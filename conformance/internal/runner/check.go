package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// expect records the whole cluster. Reading it is not atomic, so it reads until two looks in a row agree.
func (s *session) expect(ctx context.Context, check script.Check, step *recorded.Step) error {
	const looks, apart = 10, 100 * time.Millisecond
	for n := 1; ; n++ {
		v, err := s.look(ctx)
		if err != nil {
			return err
		}
		state, err := v.state()
		if err != nil {
			return err
		}
		before := step.Facts
		if step.Facts = state.Facts(); n == looks || maps.Equal(before, step.Facts) {
			return v.compare(check)
		}
		if err := release.Sleep(ctx, apart); err != nil {
			return err
		}
	}
}

func (s *session) waitUntil(ctx context.Context, w *script.WaitUntil) error {
	within := cmp.Or(w.Within, 10*time.Minute)
	var failure error
	err := release.Await(ctx, within, "the check", func() (bool, error) {
		v, err := s.look(ctx)
		if err != nil {
			return false, err
		}
		if failure = v.compare(w.Check); errors.Is(failure, script.ErrFailed) {
			return false, nil
		}
		return true, failure
	})
	if errors.Is(err, context.DeadlineExceeded) && errors.Is(failure, script.ErrFailed) {
		return fmt.Errorf("after %v, %w", within, failure)
	}
	return err
}

// compare is [script.Check.Compare], but a check with a key that cannot be read is skipped.
func (v *view) compare(check script.Check) error {
	var skipped error
	err := check.Compare(func(key string) (script.Value, error) {
		value, err := v.actual(check.Subject, key)
		if _, ok := errors.AsType[release.Skip](err); ok {
			skipped = err
		}
		return value, err
	})
	return cmp.Or(skipped, err)
}

func (v *view) actual(subject script.Subject, key string) (script.Value, error) {
	var values map[string]script.Value
	var err error
	switch subject.Kind {
	case script.OfRun:
		values, err = v.runValues(key)
	case script.OfBroker:
		if key == "offline-dirs" {
			values, err = v.dirValues(v.broker(subject.Broker))
			break
		}
		b := v.brokerState(v.broker(subject.Broker))
		values = map[string]script.Value{"state": {Texts: []string{string(b.Status)}}, "fetchers": number(b.Fetchers)}
	case script.OfPartition:
		values, err = v.partitionValues(subject.Partition, key)
	case script.OfConsumer:
		values, err = v.groupValues(subject.Group, key)
	case script.OfTxn:
		values, err = v.txnValues(subject.Txn)
	case script.OfReplica:
		switch key {
		case "leader", "isr":
			values, err = v.toldValues(subject.Partition, subject.Broker)
		case "lso":
			values, err = v.replicaLSO(subject.Partition, subject.Broker)
		default:
			values, err = v.replicaValues(subject.Partition, subject.Broker, false)
		}
	}
	value, ok := values[key]
	if err == nil && !ok {
		err = release.Skip(fmt.Sprintf("the runner cannot read %s of this subject from real Kafka, or not in this state", key))
	}
	return value, err
}

func number[T ~int | ~int32 | ~int64](n T) script.Value {
	return script.Value{Number: max(int64(n), 0), None: n < 0}
}

func (v *view) runValues(key string) (map[string]script.Value, error) {
	switch {
	case filters[key] != "":
		return v.unhealthy(key)
	case slices.Contains(changeKeys, key):
		return v.changeValues()
	case slices.Contains(consumerKeys, key):
		return v.allConsumers(key)
	// The language counts a coordinator's writes to a scenario's own internal topic, and a job's, and the runner does not hear of them.
	case slices.Contains(recordKeys, key) && len(v.history.Uncounted()) == 0:
		return v.recordValues(nil)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return map[string]script.Value{
		"error": {Texts: []string{v.answer.Error()}}, "controller": number(v.store.Controller), "offset": number(v.latest), "latency": number(v.latency),
	}, nil
}

func (v *view) partitionValues(tp kafka.TopicPartition, key string) (map[string]script.Value, error) {
	p, known := v.store.Partitions[tp]
	if !known {
		return nil, kafka.ErrUnknownTopicOrPartition
	}
	values := map[string]script.Value{
		"leader": number(p.Leader), "epoch": number(p.LeaderEpoch), "replicas": {Brokers: p.Replicas}, "isr": {Brokers: p.ISR},
		"elr": {Brokers: p.ELR}, "adding": {Brokers: p.Adding}, "removing": {Brokers: p.Removing},
	}
	switch _, stored := values[key]; {
	case stored:
		return values, nil
	case key == "offline-replicas" && len(v.reachable()) > 0:
		return v.toldValues(tp, v.reachable()[0].ID)
	case slices.Contains(recordKeys, key) && !kafka.IsInternalTopic(tp.Topic) && !slices.Contains(v.history.Outputs, tp.Topic):
		return v.recordValues(&tp)
	case p.Leader != kafka.NoBroker && (key == "lso" || key == "visible"):
		return v.stableValues(tp, p.Leader)
	case p.Leader != kafka.NoBroker:
		return v.replicaValues(tp, p.Leader, true)
	case key == "values" || key == "visible":
		return nil, errors.New("there is no leader")
	}
	return map[string]script.Value{"hw": {None: true}, "leo": {None: true}, "start": {None: true}, "lso": {None: true}}, nil
}

func (v *view) replicaValues(tp kafka.TopicPartition, id kafka.BrokerID, belowHW bool) (map[string]script.Value, error) {
	r, err := v.log(tp, id)
	values := map[string]script.Value{"leo": number(r.LEO), "start": number(r.Start), "epochs": {Texts: r.EpochTexts()}, "dir": number(max(r.Dir, 1))}
	// A running broker that gives no HW is between roles, or its log has just changed: the next look will have it.
	if r.HW >= 0 || !v.broker(id).paused && !v.broker(id).process.Ended() {
		values["hw"] = number(r.HW)
	} else if belowHW {
		return values, err
	}
	if values["values"] = texts(r.Records, r.LEO); belowHW {
		values["values"] = texts(r.Records, r.HW)
	}
	return values, err
}

// texts returns the values of the records below an offset.
func texts(records []recorded.Record, end int64) (v script.Value) {
	for _, record := range records {
		switch {
		case record.Offset >= end || record.Marker:
		case record.Tombstone:
			v.Texts = append(v.Texts, "null")
		default:
			v.Texts = append(v.Texts, record.Value)
		}
	}
	return v
}
