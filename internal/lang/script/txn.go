package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

func init() {
	addVerb(func() Command { return &Txn{} }, "NAME begin|commit|abort|restart|crash [timeout=1m] [async] [zombie] [SETTING=V...]",
		"Acts as the producer with that transactional id. restart starts a new instance, and zombie names the one before it.")
}

// TxnAction is what a [Txn] command does.
type TxnAction string

// The things that a transactional producer can do, or suffer.
const (
	BeginTxn   TxnAction = "begin"
	CommitTxn  TxnAction = "commit"
	AbortTxn   TxnAction = "abort"
	RestartTxn TxnAction = "restart"
	CrashTxn   TxnAction = "crash"
)

var txnActions = []TxnAction{BeginTxn, CommitTxn, AbortTxn, RestartTxn, CrashTxn}

// Txn is a call of the transactional producer with an ID. The first command that names one starts it.
type Txn struct {
	ID     string
	Action TxnAction
	// Timeout and Settings are for a begin or a restart. Without either, the producer keeps those that it has.
	Timeout  time.Duration
	Settings kafka.Settings
	// Async returns without waiting for the answer to a commit or an abort.
	Async bool
	// Zombie is for the instance before the latest.
	Zombie bool
}

func (c *Txn) form() form {
	return form{
		verb: "txn", args: []part{arg(aTxn, value(&c.ID, anyText)), arg("an action", value(&c.Action, oneOf(txnActions...)))},
		options:  []part{option("timeout", value(&c.Timeout, duration(time.Millisecond, limit.Timeout)))},
		flags:    []flag{{"async", &c.Async}, {"zombie", &c.Zombie}},
		settings: &c.Settings,
	}
}

func (c *Txn) configures() bool { return c.Timeout != 0 || len(c.Settings) > 0 }

func (c *Txn) check(sc *scope) {
	starts := c.Action == BeginTxn || c.Action == RestartTxn
	switch {
	case !slices.Contains(txnActions, c.Action):
		sc.failf("unknown command %s", shown("txn "+c.ID+" "+string(c.Action)))
	case c.configures() && (!starts || c.Zombie):
		sc.failf("a timeout and settings are given as a producer starts, so they belong to its begin or restart")
	case c.Async && c.Action != CommitTxn && c.Action != AbortTxn:
		sc.failf("only a commit or an abort can be async")
	case c.Zombie && c.Action == RestartTxn:
		sc.failf("a restart makes a zombie of the latest instance: leave out zombie")
	case !starts && sc.clients().txns[c.ID] == 0:
		sc.failf("there is no producer %s: %s", shown(c.ID), sc.txnHint(c.ID))
		return
	}
	if c.configures() && !sc.settings(kafka.ProducerScope, c.Settings, false) {
		c = &Txn{ID: c.ID}
	}
	if sc.clients().txns[c.ID] > 0 && (c.Action == RestartTxn || c.configures()) {
		sc.clients().txns[c.ID]++
	}
	sc.useTxn(engine.Transactional{ID: c.ID, Timeout: c.Timeout, Settings: c.Settings}, c.Zombie)
}

func (sc *scope) txnHint(id string) string {
	if len(sc.clients().txns) == 0 {
		return fmt.Sprintf("start one with txn %s begin, or produce with txn=%[1]s", quote(id))
	}
	return hint(id, slices.Sorted(maps.Keys(sc.clients().txns)))
}

// useTxn declares a producer, which its first use starts. An empty id is none.
func (sc *scope) useTxn(t engine.Transactional, zombie bool) {
	switch {
	case t.ID == "" && zombie:
		sc.failf("zombie needs txn=NAME")
	case t.ID == "":
		return
	case zombie && sc.clients().txns[t.ID] < 2:
		sc.failf("the producer %s has no zombie: make one with txn %s restart", shown(t.ID), quote(t.ID))
	case sc.profile != nil:
		_, err := engine.CheckTransactional(sc.profile, t)
		sc.ok(err)
	}
	sc.clients().txns[t.ID] = max(sc.clients().txns[t.ID], 1)
}

func (c *Produce) checkTxn(sc *scope) {
	sc.useTxn(engine.Transactional{ID: c.Txn}, c.Zombie)
	if c.Txn != "" && (c.Acks != ack.All || c.Timeout != 0 || c.Via != nil) {
		sc.failf("a transactional producer has acks=all, and finds the leader and retries by itself: give its settings to txn %s begin", quote(c.Txn))
	}
}

// instances returns the producers that have had a transactional id, the latest first.
func (s *Session) instances(id string) (found []*isrsim.TxnProducer) {
	for _, p := range slices.Backward(s.cluster.TxnProducers()) {
		if p.ID() == id {
			found = append(found, p)
		}
	}
	return found
}

// instance returns the latest producer with an id, which it starts if there is none, or else the one before.
func (s *Session) instance(id string, zombie bool) (*isrsim.TxnProducer, error) {
	switch all := s.instances(id); {
	case zombie && len(all) < 2:
		return nil, engine.Invalid("the producer %s has no zombie", shown(id))
	case zombie:
		return all[1], nil
	case len(all) > 0:
		return all[0], nil
	}
	return s.cluster.StartTxnProducer(isrsim.Transactional{ID: id})
}

// transact makes a call of a producer, once that has its id and epoch.
func (s *Session) transact(ctx context.Context, id string, zombie bool, call func(*isrsim.TxnProducer) error) error {
	p, err := s.instance(id, zombie)
	if err == nil && p.State().Phase == isrsim.TxnInitializing {
		err = p.Init(ctx)
	}
	if err == nil {
		err = call(p)
	}
	if errors.Is(err, isrsim.ErrBufferFull) {
		err = engine.Invalid("%w: wait for what it holds, or raise buffer.memory", err)
	}
	return s.adminOutcome(err)
}

func (c *Txn) run(ctx context.Context, s *Session) error {
	if c.Action == CrashTxn {
		p, err := s.instance(c.ID, c.Zombie)
		if err == nil {
			err = p.Crash()
		}
		return err
	}
	if err := c.replace(s); err != nil {
		return err
	}
	return s.transact(ctx, c.ID, c.Zombie, func(p *isrsim.TxnProducer) error {
		switch {
		case c.Action == BeginTxn:
			return p.Begin()
		case c.Action == RestartTxn:
			return nil
		case c.Async:
			return (*engine.TxnProducer)(p).EndAsync(c.Action == CommitTxn)
		}
		return (*engine.TxnProducer)(p).End(ctx, c.Action == CommitTxn)
	})
}

// replace starts a new instance for a restart. So it does for a begin with other settings, since a producer's are fixed as it starts.
func (c *Txn) replace(s *Session) error {
	if c.Action != RestartTxn && !c.configures() {
		return nil
	}
	config := isrsim.Transactional{ID: c.ID, Timeout: c.Timeout, Settings: c.Settings}
	if all := s.instances(c.ID); len(all) > 0 {
		had := isrsim.Transactional((*engine.TxnProducer)(all[0]).Given())
		switch phase := all[0].State().Phase; {
		case !c.configures():
			config = had
		case c.Action == RestartTxn:
		case had.Timeout == c.Timeout && maps.Equal(had.Settings, c.Settings):
			return nil
		case phase != isrsim.TxnReady:
			return engine.Invalid("the producer %s is %s, so only a restart can change its settings", shown(c.ID), phase)
		default:
			s.say("producer %s starts anew, with the other settings", c.ID)
		}
	}
	_, err := s.cluster.StartTxnProducer(config)
	return err
}

func (c *Produce) runInTxn(ctx context.Context, s *Session, request isrsim.Produce) error {
	return s.transact(ctx, c.Txn, c.Zombie, func(p *isrsim.TxnProducer) error {
		began := s.cluster.Now()
		if err := p.Send(c.Partition, request); err != nil || c.Async {
			return err
		}
		defer func() { s.latency = Value{Number: int64(s.cluster.Now() - began)} }()
		return p.Flush(ctx)
	})
}

func (c *Commit) runInTxn(ctx context.Context, s *Session) error {
	return s.transact(ctx, c.Txn, c.Zombie, func(p *isrsim.TxnProducer) error {
		return p.SendOffset(ctx, cmp.Or(c.Group, defaultGroup), c.Partition, c.Offset)
	})
}
