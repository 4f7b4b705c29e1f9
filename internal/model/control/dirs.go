package control

import "github.com/isrsim/isrsim/kafka"

// Dir is the identity of one of a broker's log directories. The zero Dir is none.
type Dir struct {
	Number int // from 1
	// Replaced counts the blank disks that have been put in its place. Each is a new directory to Kafka.
	Replaced int
}

// Dirs is the log directories of a broker that has several, as its [Agent] sees them.
type Dirs interface {
	// Online returns the directories that work.
	Online() []Dir
	// Degraded reports whether any does not.
	Degraded() bool
	// Of returns the directory that has a partition's log, or the zero Dir if none that is online has.
	Of(kafka.TopicPartition) Dir
	// Admit comes before [Broker.Lead] and [Broker.Follow], and reports whether the replica is online. While a
	// directory is offline, a missing log may be in that one. So it is created only if the replica is known to be new.
	Admit(tp kafka.TopicPartition, topicID int64, isNew bool) bool
	// OnFailure has failed told of each directory that goes offline while the broker runs.
	OnFailure(failed func(Dir))
}
