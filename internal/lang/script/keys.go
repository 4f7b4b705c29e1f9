package script

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

func init() {
	subjects = append(subjects,
		subjectRow{kind: OfRun, noun: "the whole run, which has no subject", keys: slices.Concat(totalKeys(runTotals), runKeys(), healthKeys(), consumerKeys())},
		subjectRow{
			kind: OfPartition, noun: "a partition, such as orders-0", keys: append(partitionKeys(), totalKeys(partitionTotals)...),
			check: func(sc *scope, s Subject) { sc.needPartition(s.Partition) },
		},
		subjectRow{
			kind: OfReplica, noun: "a replica, such as orders-0@2", keys: append(replicaKeys(), advertisedKeys()...),
			check: func(sc *scope, s Subject) { sc.needPartition(s.Partition); sc.needBrokers(s.Broker) },
		},
		subjectRow{
			kind: OfBroker, noun: "a broker, such as broker 2", named: true, keys: brokerKeys(),
			arg:   func(s *Subject) part { return brokerArg(&s.Broker) },
			check: func(sc *scope, s Subject) { sc.needBrokers(s.Broker) },
		},
		subjectRow{
			kind: OfConsumer, noun: "a consumer group, such as consumer app", named: true, keys: slices.Concat(consumerKeys(), groupKeys(), jobKeys(), []key{{"source", brokerSet, sources}}),
			arg:   func(s *Subject) part { return arg(aGroup, value(&s.Group, anyText)) },
			check: func(sc *scope, s Subject) { sc.needGroup(s.Group) },
		},
	)
}

// count makes a negative number, which the library uses for what does not exist, none.
func count[T ~int | ~int32 | ~int64](n T) Value {
	if n < 0 {
		return Value{None: true}
	}
	return Value{Number: int64(n)}
}

// keysOf returns a maker of keys that each pick from one kind of state.
func keysOf[State any](load func(*Session, Subject) (State, error)) func(string, *valueKind, func(State) Value) key {
	return func(name string, kind *valueKind, pick func(State) Value) key {
		return key{name, kind, func(s *Session, subject Subject) (Value, error) {
			state, err := load(s, subject)
			if err != nil {
				return Value{}, err
			}
			return pick(state), nil
		}}
	}
}

func partitionKeys() []key {
	type state = isrsim.PartitionState
	of := keysOf(func(s *Session, subject Subject) (state, error) {
		return s.cluster.Partition(subject.Partition).State()
	})
	// A search waits for these keys all the time, and they need no broker's log.
	stored := keysOf(func(s *Session, subject Subject) (p *kafka.PartitionState, err error) {
		c := (*engine.Cluster)(s.cluster)
		err = c.Look(func() (err error) {
			p, err = c.Partition(subject.Partition)
			return err
		})
		return p, err
	})
	return []key{
		stored("leader", oneBroker, func(p *kafka.PartitionState) Value { return count(p.Leader) }),
		stored("epoch", number, func(p *kafka.PartitionState) Value { return count(p.LeaderEpoch) }),
		of("replicas", brokerList, func(p state) Value { return Value{Brokers: p.Replicas} }),
		stored("isr", brokerSet, func(p *kafka.PartitionState) Value { return Value{Brokers: slices.Clone(p.ISR)} }),
		of("elr", brokerSet, func(p state) Value { return Value{Brokers: p.ELR} }),
		of("offline-replicas", brokerSet, func(p state) Value { return Value{Brokers: p.OfflineReplicas} }),
		of("adding", brokerSet, func(p state) Value { return Value{Brokers: p.Adding} }),
		of("removing", brokerSet, func(p state) Value { return Value{Brokers: p.Removing} }),
		of("hw", number, func(p state) Value { return count(p.HW) }),
		of("leo", number, func(p state) Value { return count(p.LEO) }),
		of("start", number, func(p state) Value { return count(p.LogStart) }),
		of("lso", number, func(p state) Value { return count(p.LSO) }),
		{"visible", textList, visible},
		{"values", textList, func(s *Session, subject Subject) (Value, error) {
			partition := s.cluster.Partition(subject.Partition)
			p, err := partition.State()
			if err == nil && p.Leader == kafka.NoBroker {
				err = errors.New("there is no leader")
			}
			if err != nil {
				return Value{}, err
			}
			return values(partition, p.Leader, p.HW)
		}},
	}
}

func replicaKeys() []key {
	type state = isrsim.ReplicaState
	load := func(s *Session, subject Subject) (state, error) {
		return s.cluster.Partition(subject.Partition).Replica(subject.Broker)
	}
	of := keysOf(load)
	return []key{
		of("leo", number, func(r state) Value { return count(r.LEO) }),
		of("hw", number, func(r state) Value { return count(r.HW) }),
		of("start", number, func(r state) Value { return count(r.LogStart) }),
		of("lso", number, func(r state) Value { return count(r.LSO) }),
		of("flushed", number, func(r state) Value { return count(r.Flushed) }),
		of("dir", number, func(r state) Value { return Value{Number: int64(r.Dir), None: r.Dir == 0} }),
		of("epochs", epochList, func(r state) (v Value) {
			for _, e := range r.Epochs {
				v.Texts = append(v.Texts, fmt.Sprintf("%d:%d", e.Epoch, e.Offset))
			}
			return v
		}),
		{"values", textList, func(s *Session, subject Subject) (Value, error) {
			r, err := load(s, subject)
			if err != nil {
				return Value{}, err
			}
			return values(s.cluster.Partition(subject.Partition), subject.Broker, r.LEO)
		}},
	}
}

func advertisedKeys() []key {
	type state = kafka.PartitionState
	of := keysOf(func(s *Session, subject Subject) (state, error) {
		return s.cluster.Partition(subject.Partition).Advertised(subject.Broker)
	})
	return []key{
		of("leader", oneBroker, func(p state) Value { return count(p.Leader) }),
		of("isr", brokerSet, func(p state) Value { return Value{Brokers: p.ISR} }),
	}
}

// sources returns the brokers that last served a group's running consumers.
func sources(s *Session, subject Subject) (v Value, _ error) {
	if len(s.consumers[subject.Group]) == 0 {
		return v, errors.New("the scenario has started no consumer in that group")
	}
	for _, consumer := range s.consumers[subject.Group] {
		if running, _ := (*engine.Consumer)(consumer).Status(); running {
			v.Brokers = slices.AppendSeq(v.Brokers, maps.Values(consumer.Sources()))
		}
	}
	v.Brokers = brokers.Sorted(v.Brokers)
	return v, nil
}

func healthKeys() []key {
	type health = engine.Health
	of := keysOf(func(s *Session, _ Subject) (health, error) { return (*engine.Cluster)(s.cluster).Health(), nil })
	counted := func(partitions []kafka.TopicPartition) Value {
		return Value{Number: int64(len(partitions)), Counted: partitions}
	}
	return []key{
		of("offline", number, func(h health) Value { return counted(h.Offline) }),
		of("under-min-isr", number, func(h health) Value { return counted(h.UnderMinISR) }),
		of("under-replicated", number, func(h health) Value { return counted(h.UnderReplicated) }),
	}
}

// values returns those below end in a log. A record that is only a count and a size reads as "?", and a tombstone as "null".
func values(partition *isrsim.Partition, id kafka.BrokerID, end int64) (v Value, err error) {
	if r, _ := partition.Replica(id); r.Len() > maxValues {
		return v, fmt.Errorf("the log has %d records, and at most %d are compared", r.Len(), maxValues)
	}
	records, err := partition.Records(id)
	return valuesBelow(records, end), err
}

func valuesBelow(records []isrsim.Record, end int64) (v Value) {
	for _, record := range records {
		switch {
		case record.Offset >= end:
		case record.Tombstone:
			v.Texts = append(v.Texts, "null")
		case record.Value == nil:
			v.Texts = append(v.Texts, "?")
		default:
			v.Texts = append(v.Texts, string(record.Value))
		}
	}
	return v
}

func brokerKeys() []key {
	type state = isrsim.BrokerState
	of := keysOf(func(s *Session, subject Subject) (state, error) { return s.cluster.Broker(subject.Broker) })
	states := oneWord(oneOf(string(isrsim.Running), string(isrsim.Paused), string(isrsim.Down)))
	return []key{
		of("state", states, func(b state) Value { return Value{Texts: []string{string(b.Status)}} }),
		of("fetchers", number, func(b state) Value { return count(b.Fetchers) }),
		{"offline-dirs", number, offlineDirs},
	}
}

func totalKeys(load func(*Session, Subject) (outcome.Totals, error)) []key {
	type totals = outcome.Totals
	of := keysOf(load)
	return []key{
		of("acked", number, func(t totals) Value { return count(t.Acked) }),
		of("failed", number, func(t totals) Value { return count(t.Failed) }),
		of("lost", number, func(t totals) Value { return count(t.Lost) }),
		of("duplicated", number, func(t totals) Value { return count(t.Duplicated) }),
		of("reordered", number, func(t totals) Value { return count(t.Reordered) }),
		of("diverged", number, func(t totals) Value { return count(t.Diverged) }),
	}
}

func runTotals(s *Session, _ Subject) (outcome.Totals, error) { return s.cluster.Totals(), nil }

func partitionTotals(s *Session, subject Subject) (outcome.Totals, error) {
	return s.cluster.Partition(subject.Partition).Totals()
}

func metricKey(name, metric string) key {
	return key{name, number, func(s *Session, _ Subject) (v Value, _ error) {
		c := (*engine.Cluster)(s.cluster)
		c.Inspect(func() { v = count(c.Metrics().Values()[metric]) })
		return v, nil
	}}
}

func runKeys() []key {
	return []key{
		metricKey("shrinks", "IsrShrinksPerSec"),
		metricKey("expands", "IsrExpandsPerSec"),
		metricKey("elections", "LeaderElectionRateAndTimeMs"),
		{"error", errorName, func(s *Session, _ Subject) (Value, error) {
			if s.pending != nil && s.pending.Done() {
				_, err := s.pending.Wait(context.Background())
				s.lastError, s.pending = kafka.CodeOf(err), nil
			}
			return Value{Texts: []string{s.lastError.Error()}}, nil
		}},
		{"latency", span, func(s *Session, _ Subject) (Value, error) { return s.latency, nil }},
		{"offset", number, func(s *Session, _ Subject) (Value, error) { return s.latest, nil }},
		{"controller", oneBroker, func(s *Session, _ Subject) (Value, error) {
			id, _ := s.cluster.Controller()
			return count(id), nil
		}},
		violationKey("violation", false, outcome.AckedRecordLost, outcome.CommittedRecordLost, outcome.LogsDiverge,
			outcome.ReadRecordLost, outcome.IdempotenceBroken, outcome.OffsetsOutOfOrder, outcome.UncommittedRead, outcome.TombstoneMissed, outcome.CompactionWrong,
			outcome.AbortedRead, outcome.TransactionTorn, outcome.TransactionLost, outcome.TransactionHangs, outcome.NotExactlyOnce, outcome.PartitionShared),
		violationKey("warning", true, outcome.ISRLacksCommitted),
	}
}

func violationKey(name string, warnings bool, invariants ...outcome.Invariant) key {
	var names []string
	for _, invariant := range invariants {
		names = append(names, string(invariant))
	}
	return key{name, among(oneOf(names...)), func(s *Session, _ Subject) (v Value, _ error) {
		var all []outcome.Violation
		c := (*engine.Cluster)(s.cluster)
		c.Inspect(func() { all = c.Checker().Violations() })
		for _, violation := range all {
			if name := string(violation.Name); violation.Warning == warnings && !slices.Contains(v.Texts, name) {
				v.Texts = append(v.Texts, name)
			}
		}
		return v, nil
	}}
}
