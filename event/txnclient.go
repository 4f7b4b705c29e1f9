package event

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// TxnProducer names one instance of a transactional producer, with the epoch that it believes it has.
type TxnProducer struct {
	TransactionalID string
	ProducerID      int64
	ProducerEpoch   int16
}

// TxnSent follows the [Sent] of a batch that its producer means to be part of its open transaction.
type TxnSent struct {
	At
	TxnProducer
	Batch
}

func (e *TxnSent) String() string {
	return fmt.Sprintf("producer %s sends %s to %v in its transaction", e.TransactionalID, records(e.Count), e.Partition)
}

// TxnEnding is a producer asking its coordinator to commit or to abort. A real client's retries are told too.
type TxnEnding struct {
	At
	TxnProducer
	Commit bool
}

func (e *TxnEnding) String() string {
	return fmt.Sprintf("producer %s asks to %s its transaction", e.TransactionalID, ending(e.Commit))
}

// TxnEnded is a producer hearing the answer to a [TxnEnding]. It has the epoch that the request had.
type TxnEnded struct {
	At
	TxnProducer
	Commit bool
	Err    kafka.Error
}

func (e *TxnEnded) String() string {
	switch {
	case e.Err != kafka.NoError:
		return fmt.Sprintf("producer %s cannot %s its transaction: %v", e.TransactionalID, ending(e.Commit), e.Err)
	case e.Commit:
		return fmt.Sprintf("producer %s is told that its transaction has committed", e.TransactionalID)
	}
	return fmt.Sprintf("producer %s is told that its transaction has aborted", e.TransactionalID)
}

func ending(commit bool) string {
	if commit {
		return "commit"
	}
	return "abort"
}

// TxnRetried is a simulated producer deciding to send a request about its transaction again. The failed attempt may yet take effect.
type TxnRetried struct {
	At
	TxnProducer
	Request string         // by its name in the protocol, such as "EndTxn"
	Broker  kafka.BrokerID // where the failed attempt went
	Err     kafka.Error
}

func (e *TxnRetried) String() string {
	return fmt.Sprintf("producer %s will send its %s again: %v from broker %v", e.TransactionalID, e.Request, e.Err, e.Broker)
}

// TxnFailed is a simulated producer meeting an error after which it can only abort or, if Fatal is set, do nothing more.
type TxnFailed struct {
	At
	TxnProducer
	Err   kafka.Error
	Fatal bool
}

func (e *TxnFailed) String() string {
	if e.Fatal {
		return fmt.Sprintf("producer %s, in epoch %d, can do nothing more: %v", e.TransactionalID, e.ProducerEpoch, e.Err)
	}
	return fmt.Sprintf("producer %s must abort its transaction: %v", e.TransactionalID, e.Err)
}

// Derived is a job handing its producer one output record for each of some consecutive records that it has processed.
type Derived struct {
	At
	Consumer, Member string
	// Input, Offset, Count and First are the records that it read.
	Input  kafka.TopicPartition
	Offset int64
	Count  int
	First  kafka.RecordID
	// Partition is where the output goes, whose ids count up from FirstOutput.
	Partition   kafka.TopicPartition
	FirstOutput kafka.RecordID
}

func (e *Derived) String() string {
	return fmt.Sprintf("%s turns %s of %v into %s for %v",
		phrase.Consumer(e.Consumer, e.Member), offsets(e.Offset, e.Offset+int64(e.Count)), e.Input, records(e.Count), e.Partition)
}

// ConsumerPaused is a consumer's process standing still, as in a long garbage collection, or else going on as if no time had passed.
type ConsumerPaused struct {
	At
	Consumer, Member string
	Resumed          bool
}

func (e *ConsumerPaused) String() string {
	if e.Resumed {
		return phrase.Consumer(e.Consumer, e.Member) + " resumes, and carries on where it was"
	}
	return phrase.Consumer(e.Consumer, e.Member) + " is paused"
}
