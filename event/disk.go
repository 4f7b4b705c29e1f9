package event

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// DirOffline is a broker giving up a log directory, and every replica in it, until it is started again.
type DirOffline struct {
	At
	Broker kafka.BrokerID
	Dir    int // from 1
	// Full says that it has no room for a write, and keeps what it has. Otherwise its disk has failed, or is detached.
	Full       bool
	Used, Size int64 // bytes, if it is full
	// Deleted is the part of Used in files that wait for file.delete.delay.ms to pass.
	Deleted int64
}

func (e *DirOffline) String() string {
	text := fmt.Sprintf("broker %v takes log directory %d offline: ", e.Broker, e.Dir)
	if !e.Full {
		return text + "its disk has failed"
	}
	text += fmt.Sprintf("it is full, with %s in %s", phrase.Size(e.Used), phrase.Size(e.Size))
	if e.Deleted > 0 {
		text += fmt.Sprintf(", of which %s is deleted and waits for file.delete.delay.ms", phrase.Size(e.Deleted))
	}
	return text
}

// ReplicaRefused is a broker that does not create a log, because it may already have one in a directory that is offline.
type ReplicaRefused struct {
	At
	Replica
}

func (e *ReplicaRefused) String() string {
	return fmt.Sprintf("broker %v leaves its replica of %v offline: it finds no log, and has a log directory that it cannot read", e.Broker, e.Partition)
}

// RecoveryStarted is a broker beginning to check its logs after an unclean shutdown. It takes no role meanwhile.
type RecoveryStarted struct {
	At
	Broker kafka.BrokerID
	Bytes  int64
	Takes  time.Duration
}

func (e *RecoveryStarted) String() string {
	return fmt.Sprintf("broker %v was not shut down cleanly, and must first recover %s of logs, which takes %v",
		e.Broker, phrase.Size(e.Bytes), e.Takes.Round(time.Millisecond))
}

// RecoveryEnded follows a [RecoveryStarted], unless the process ends first.
type RecoveryEnded struct {
	At
	Broker kafka.BrokerID
}

func (e *RecoveryEnded) String() string {
	return fmt.Sprintf("broker %v has recovered its logs", e.Broker)
}
