package outcome

import (
	"fmt"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// The invariants of transactions and jobs. A transaction is what its producer sent between one commit or abort and the next.
const (
	// AbortedRead is a read_committed consumer being given a record whose transaction is open or aborted.
	// Among the violations of clients, it is a real group being given an aborted record because it has not asked for read_committed.
	AbortedRead Invariant = "aborted-read"
	// TransactionTorn is a marker committing records that their producer has not asked to commit, or only some of those that it has.
	TransactionTorn Invariant = "transaction-torn"
	// TransactionLost is an acknowledged record being lost or aborted, although its producer was told that its transaction had committed.
	TransactionLost Invariant = "transaction-lost"
	// TransactionHangs is a leader's log having a transaction open that no coordinator is going to end.
	TransactionHangs Invariant = "transaction-hangs"
	// NotExactlyOnce is a job's committed output having a record of its input twice, or lacking one that its group has committed.
	NotExactlyOnce Invariant = "not-exactly-once"
)

// Anomaly is the story of a violation of one of the invariants of transactions and jobs.
type Anomaly struct {
	Name Invariant
	Time time.Duration
	// TransactionalID is that of the producer, and Group that of the job. One of them is empty.
	TransactionalID, Group string
	// Partition is where it showed.
	Partition kafka.TopicPartition
	// Headline says what is wrong, and Steps how it came about, a sentence each.
	Headline string
	Steps    []string
	// Undone is set for a hanging transaction that a later marker has ended, or for records that have come back.
	Undone bool
}

// String tells the story, a sentence to a line.
func (a Anomaly) String() string {
	return strings.Join(append([]string{a.Headline}, a.Steps...), "\n  ")
}

// Transactions counts those of one transactional id, by what its producers were told.
type Transactions struct {
	TransactionalID    string
	Committed, Aborted int64
}

// String returns the counts as a sentence.
func (t Transactions) String() string {
	return fmt.Sprintf("producer %s committed %s, and aborted %d", t.TransactionalID, phrase.Count(t.Committed, "transaction"), t.Aborted)
}

// Job counts what a read_committed consumer would find in the output of one group's jobs, by the records of their input.
type Job struct {
	Group string
	// Written have their output there, and Duplicated counts the extra copies.
	Written, Duplicated int64
	// Missing have none, although the group has committed an offset after them.
	Missing int64
}

// String returns the counts as a sentence.
func (j Job) String() string {
	return fmt.Sprintf("job %s wrote the output of %s: %d duplicated, %d missing", j.Group, phrase.Count(j.Written, "record"), j.Duplicated, j.Missing)
}
