package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/client"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// Transactional has the fields of isrsim.Transactional.
type Transactional struct {
	ID       string
	Timeout  time.Duration
	Settings kafka.Settings
}

// TxnProducer is one instance of a transactional producer. It has no exported field, because isrsim.TxnProducer is defined as this type.
type TxnProducer struct {
	cluster *Cluster
	number  int // in cluster.txnProducers, by which a fork knows it
	given   Transactional
	client  *client.Transactor
}

func errNoTransactions(profile *kafka.Profile) error {
	return Invalid("Kafka %v has no transactions: they came in 0.11", profile.Version())
}

// CheckTransactional returns the configuration of a transactional producer, or why Kafka's would not start.
func CheckTransactional(profile *kafka.Profile, t Transactional) (*kafka.ProducerConfig, error) {
	const timeout, idempotence = "transaction.timeout.ms", "enable.idempotence"
	if !profile.Has(rule.Transactions) {
		return nil, errNoTransactions(profile)
	}
	if err := cmp.Or(checkName("transactional id", t.ID), checkDuration("a transaction's timeout", t.Timeout)); err != nil {
		return nil, err
	}
	settings := kafka.Settings{}
	for name, value := range t.Settings {
		settings[strings.ToLower(name)] = value
	}
	if settings[idempotence] = cmp.Or(settings[idempotence], "true"); t.Timeout != 0 {
		if settings[timeout] != "" {
			return nil, Invalid("give a transaction either its timeout or %s", timeout)
		}
		settings[timeout] = strconv.FormatInt(t.Timeout.Milliseconds(), 10)
	}
	config, err := profile.ProducerConfig(settings)
	if err == nil && !config.Idempotence {
		err = errors.New("a transactional producer needs enable.idempotence=true")
	}
	return config, asInvalid(err)
}

// StartTxnProducer starts an instance, which asks for its id and epoch as time passes.
func (c *Cluster) StartTxnProducer(t Transactional) (*TxnProducer, error) {
	t.Settings = maps.Clone(t.Settings)
	return actFor(c, func(c *Cluster) (*TxnProducer, error) {
		config, err := CheckTransactional(c.setup.Profile, t)
		if err == nil {
			_, err = c.settings(c.setup.Profile.CheckSetting, kafka.ProducerScope, t.Settings)
		}
		if err != nil {
			return nil, err
		}
		p := &TxnProducer{cluster: c, number: len(c.txnProducers), given: t, client: c.clients.StartTransactor(t.ID, *config)}
		c.txnProducers = append(c.txnProducers, p)
		return p, nil
	})
}

// TxnProducers returns every instance, in the order started.
func (c *Cluster) TxnProducers() (all []*TxnProducer) {
	c.Inspect(func() { all = slices.Clip(c.txnProducers) })
	return all
}

// Given returns what the instance was started with. Its settings must not be changed.
func (p *TxnProducer) Given() Transactional { return p.given }

// Status returns the instance's phase, the error that led there if any, and the id and epoch that it has.
func (p *TxnProducer) Status() (phase client.Phase, err kafka.Error, name event.TxnProducer) {
	p.cluster.Inspect(func() { phase, err, name = p.client.Status() })
	return phase, err, name
}

// Init waits until the instance has its id and epoch.
func (p *TxnProducer) Init(ctx context.Context) error {
	return p.ask(ctx, "start", func(p *TxnProducer, done func(kafka.Error)) error {
		p.client.AwaitInit(done)
		return nil
	})
}

// Begin opens a transaction.
func (p *TxnProducer) Begin() error {
	return p.act("begin a transaction of", func(p *TxnProducer) error { return p.client.Begin() })
}

// Send hands the instance a copy of some records.
func (p *TxnProducer) Send(tp kafka.TopicPartition, produce Produce) error {
	if produce.Acks != ack.All || produce.Timeout != 0 {
		return Invalid("a transaction's records have acks=all, and the timeouts of their producer's settings")
	}
	var request client.Produce
	bytes, err := produce.fill(&request)
	if err != nil {
		return err
	}
	request.Payload = request.Payload.Clone()
	err = p.cluster.Look(func() error { return p.cluster.describe(&request.Payload, tp.Topic, produce.Keys, produce.Skew) })
	if err != nil {
		return err
	}
	return p.act("send records of", func(p *TxnProducer) error {
		if _, err := p.cluster.Partition(tp); err != nil {
			return err
		}
		p.cluster.journal.bytes += bytes
		return p.client.Send(tp, request.Payload.Split(request.Batch)...)
	})
}

// Flush waits until every record has its outcome, or one has failed.
func (p *TxnProducer) Flush(ctx context.Context) error {
	return p.ask(ctx, "flush", func(p *TxnProducer, done func(kafka.Error)) error {
		p.client.Flush(done)
		return nil
	})
}

// SendOffset makes a group's offset part of the transaction.
func (p *TxnProducer) SendOffset(ctx context.Context, group string, tp kafka.TopicPartition, offset int64) error {
	return p.ask(ctx, "send an offset of", func(p *TxnProducer, done func(kafka.Error)) error {
		if err := p.cluster.checkCommit(group, tp, offset); err != nil {
			return err
		}
		return p.client.SendOffsets(protocol.Member{Group: group, Generation: protocol.NoGeneration},
			[]protocol.Offset{{Partition: tp, Offset: offset, LeaderEpoch: kafka.NoEpoch}}, done)
	})
}

// End commits or aborts, and waits for the answer.
func (p *TxnProducer) End(ctx context.Context, commit bool) error {
	return p.ask(ctx, endAction(commit), func(p *TxnProducer, done func(kafka.Error)) error { return p.client.End(commit, done) })
}

// EndAsync starts a [TxnProducer.End], and returns at once.
func (p *TxnProducer) EndAsync(commit bool) error {
	return p.act(endAction(commit), func(p *TxnProducer) error { return p.client.End(commit, nil) })
}

func endAction(commit bool) string {
	if commit {
		return "commit the transaction of"
	}
	return "abort the transaction of"
}

// Crash ends the instance's process.
func (p *TxnProducer) Crash() error {
	return p.act("crash", func(p *TxnProducer) error { return p.client.Crash() })
}

func (p *TxnProducer) act(action string, change func(*TxnProducer) error) error {
	number := p.number
	return p.explain(action, p.cluster.act(func(c *Cluster) error { return outOfTurn(change(c.txnProducers[number])) }))
}

// ask has a limit for old releases, whose producers may retry for ever.
func (p *TxnProducer) ask(ctx context.Context, action string, start func(*TxnProducer, func(kafka.Error)) error) error {
	number := p.number
	code, err := askWithin(ctx, p.cluster, defaultWithin, func(c *Cluster, done func(kafka.Error)) error {
		return outOfTurn(start(c.txnProducers[number], done))
	})
	if err == nil && code != kafka.NoError {
		err = code
	}
	return p.explain(action, err)
}

// outOfTurn makes an [ErrInvalid] of what Kafka's producer answers with an IllegalStateException.
func outOfTurn(err error) error {
	if _, ok := errors.AsType[client.IllegalState](err); ok {
		return asInvalid(err)
	}
	return err
}

func (p *TxnProducer) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s producer %.80q: %w", action, p.given.ID, err)
}
