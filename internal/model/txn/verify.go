package txn

import (
	"cmp"
	"slices"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// verification is a leader's question about one producer's partitions (KIP-890).
type verification struct {
	by         protocol.Transactor
	partitions []kafka.TopicPartition
	done       func([]protocol.TxnPartition)
}

// verifications is AddPartitionsToTxn as brokers send it, for several producers at once.
type verifications struct {
	all []protocol.AddPartitionsToTxn
}

// Verify is the leader's side. It asks a producer's coordinator whether partitions are in its transaction,
// or for a V2 producer to put them there. done gets an answer for each, in order, now or later.
func (c *Coordinator) Verify(by protocol.Transactor, partitions []kafka.TopicPartition, done func([]protocol.TxnPartition)) {
	v := verification{by, partitions, done}
	if coordinator, err := c.Leader(c.partitionOf(by.TransactionalID)); err != kafka.NoError {
		v.fail(err)
	} else {
		c.verifications.send(coordinator, v)
	}
}

func (v verification) fail(err kafka.Error) { v.done(answerAll(asked(v.partitions), err)) }

func answerAll(partitions []protocol.TxnPartition, err kafka.Error) []protocol.TxnPartition {
	for i := range partitions {
		partitions[i].Err = err
	}
	return partitions
}

func verificationRequest(jobs []verification) ([]verification, node.Message) {
	request := &verifications{make([]protocol.AddPartitionsToTxn, len(jobs))}
	for i, v := range jobs {
		request.all[i] = protocol.AddPartitionsToTxn{Transactor: v.by, Partitions: asked(v.partitions), VerifyOnly: !v.by.V2}
	}
	return jobs, request
}

func verificationsAnswered(jobs []verification, answer node.Message) {
	for i, v := range jobs {
		if answer == nil {
			v.fail(kafka.ErrNetworkException)
		} else {
			v.done(answer.(*verifications).all[i].Partitions)
		}
	}
}

func (c *Coordinator) serveVerifications(r *verifications, answer func(node.Message)) {
	left := len(r.all)
	for i := range r.all {
		c.addPartitions(&r.all[i], func() {
			if left--; left == 0 {
				answer(r)
			}
		})
	}
}

// addPartitions fills in the request's answer, and then calls done. One partition that does not exist fails them all.
func (c *Coordinator) addPartitions(r *protocol.AddPartitionsToTxn, done func()) {
	partitions := make([]kafka.TopicPartition, len(r.Partitions))
	r.Err = kafka.NoError
	for i := range r.Partitions {
		p := &r.Partitions[i]
		if partitions[i], p.Err = p.Partition, kafka.ErrOperationNotAttempted; c.host.Image().Partition(p.Partition) == nil {
			p.Err, r.Err = kafka.ErrUnknownTopicOrPartition, kafka.ErrUnknownTopicOrPartition
		}
	}
	switch {
	case r.Err != kafka.NoError:
		done()
	case r.VerifyOnly:
		c.verifyOnly(r)
		done()
	default:
		c.add(r.Transactor, partitions, func(err kafka.Error) {
			r.Partitions, r.Err = answerAll(r.Partitions, err), err
			done()
		})
	}
}

// verifyOnly goes by the state that is in force, whatever is on its way. The leader's guard covers the rest.
func (c *Coordinator) verifyOnly(r *protocol.AddPartitionsToTxn) {
	t, err := c.find(r.TransactionalID)
	if t != nil {
		if err = t.admit(r.Identity); err == kafka.NoError && t.prepared() {
			err = kafka.ErrConcurrentTransactions
		}
	}
	missing := kafka.ErrInvalidTxnState
	if c.has(rule.AbortableError) {
		missing = kafka.ErrTransactionAbortable
	}
	for i := range r.Partitions {
		p := &r.Partitions[i]
		if p.Err = err; err == kafka.NoError && !slices.Contains(t.partitions, p.Partition) {
			p.Err = missing
		}
		r.Err = cmp.Or(r.Err, p.Err)
	}
}
