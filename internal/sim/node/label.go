package node

import "github.com/isrsim/isrsim/kafka"

// Labelled is a message that is worth drawing as it crosses the network.
type Labelled interface {
	// Label describes the request or, for a value that goes both ways, its answer.
	Label(answer bool) Label
}

// Label is a few words on a message. Without Text it is routine, as a heartbeat or an empty fetch is.
type Label struct {
	Text string
	// Partition is the first that it is about, if it names any.
	Partition kafka.TopicPartition
	// Records counts those that it carries.
	Records int
	Err     kafka.Error
}
