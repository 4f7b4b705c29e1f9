package script

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// visible returns the values that a read_committed consumer would get.
func visible(s *Session, subject Subject) (Value, error) {
	partition := s.cluster.Partition(subject.Partition)
	p, err := partition.State()
	if err != nil {
		return Value{}, err
	}
	if p.Leader == kafka.NoBroker {
		return Value{}, errors.New("there is no leader")
	}
	if r, _ := partition.Replica(p.Leader); r.Len() > maxValues {
		return Value{}, fmt.Errorf("the log has %d records, and at most %d are compared", r.Len(), maxValues)
	}
	records, err := partition.Visible()
	return valuesBelow(records, p.LSO), err
}

func init() {
	subjects = append(subjects, subjectRow{
		kind: OfTxn, noun: "a transactional id, such as txn pay", named: true, keys: txnKeys(),
		arg:   func(s *Subject) part { return arg(aTxn, value(&s.Txn, anyText)) },
		check: func(sc *scope, s Subject) { sc.needTxn(s.Txn) },
	})
}

func (sc *scope) needTxn(id string) {
	if _, known := sc.clients().txns[id]; !known {
		sc.failf("there is no producer %s: %s", shown(id), sc.txnHint(id))
	}
}

// onlyTxn reports whether a name is that of a transactional id, and of no group.
func (sc *scope) onlyTxn(name string) bool {
	_, isTxn := sc.clients().txns[name]
	_, isGroup := sc.clients().groups[name]
	return isTxn && !isGroup
}

// listTxns declares the transactional ids that there are, those of jobs and real clients too.
func (s *Session) listTxns(sc *scope) {
	e := (*engine.Cluster)(s.cluster)
	e.Inspect(func() {
		for _, id := range e.Checker().TransactionalIDs() {
			sc.clients().txns[id] = 0
		}
	})
	for _, consumers := range s.consumers {
		for _, consumer := range consumers {
			if id := (*engine.Consumer)(consumer).TransactionalID(); id != "" {
				sc.clients().txns[id] = 0
			}
		}
	}
	for _, p := range e.TxnProducers() {
		sc.clients().txns[p.Given().ID]++
	}
}

func word[T ~string](w T) Value { return Value{Texts: []string{cmp.Or(string(w), "none")}} }

// txnKeys are the id as its coordinator has it, then the checker's counts, and then its latest simulated producer.
func txnKeys() []key {
	type state = isrsim.TransactionState
	now := keysOf(func(s *Session, subject Subject) (state, error) {
		return s.cluster.Transaction(subject.Txn).State(), nil
	})
	counted := keysOf(func(s *Session, subject Subject) (counts outcome.Transactions, _ error) {
		e := (*engine.Cluster)(s.cluster)
		e.Inspect(func() { counts = e.Checker().TransactionCounts(subject.Txn) })
		return counts, nil
	})
	own := keysOf(func(s *Session, subject Subject) (isrsim.TxnProducerState, error) {
		if all := s.instances(subject.Txn); len(all) > 0 {
			return all[0].State(), nil
		}
		return isrsim.TxnProducerState{}, errors.New("no txn command has started a producer with that id")
	})
	states := oneWord(oneOf("Empty", "Ongoing", "PrepareCommit", "PrepareAbort", "CompleteCommit", "CompleteAbort", "Dead", "none"))
	phases := oneWord(oneOf("initializing", "ready", "in-transaction", "committing", "aborting", "abortable-error", "fatal-error", "crashed"))
	return []key{
		now("state", states, func(t state) Value { return word(t.State) }),
		now("epoch", number, func(t state) Value { return Value{Number: int64(t.Epoch), None: t.ProducerID == 0} }),
		now("coordinator", oneBroker, func(t state) Value { return count(t.Coordinator) }),
		now("partitions", number, func(t state) Value { return count(len(t.Partitions)) }),
		counted("committed", number, func(t outcome.Transactions) Value { return count(t.Committed) }),
		counted("aborted", number, func(t outcome.Transactions) Value { return count(t.Aborted) }),
		own("producer", phases, func(p isrsim.TxnProducerState) Value { return word(p.Phase) }),
		own("error", errorName, func(p isrsim.TxnProducerState) Value { return word(p.Err.Error()) }),
	}
}

// jobKeys count what a group's jobs have written.
func jobKeys() []key {
	of := keysOf(func(s *Session, subject Subject) (counts outcome.Job, _ error) {
		e := (*engine.Cluster)(s.cluster)
		e.Inspect(func() { counts = e.Checker().Job(subject.Group) })
		return counts, nil
	})
	return []key{
		of("written", number, func(j outcome.Job) Value { return count(j.Written) }),
		of("duplicated", number, func(j outcome.Job) Value { return count(j.Duplicated) }),
		of("missing", number, func(j outcome.Job) Value { return count(j.Missing) }),
	}
}
