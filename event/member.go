package event

import (
	"fmt"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// ConsumerUnassigned is a simulated member giving up a partition. It forgets what it had fetched from Offset on.
type ConsumerUnassigned struct {
	At
	Consumer, Member string
	Partition        kafka.TopicPartition
	Offset           int64 // its position, or -1
	// Lost means that the group had gone on without it, so it could not commit first.
	Lost bool
}

func (e *ConsumerUnassigned) String() string {
	if e.Lost {
		return fmt.Sprintf("%s finds that it has lost %v", phrase.Consumer(e.Consumer, e.Member), e.Partition)
	}
	return fmt.Sprintf("%s gives up %v", phrase.Consumer(e.Consumer, e.Member), e.Partition)
}

// CommitFailed is a simulated consumer giving up on a commit. It carries on with the next poll.
type CommitFailed struct {
	At
	Consumer, Member string
	// Err is the coordinator's answer, or what that would have been if the consumer knew better than to ask.
	Err kafka.Error
}

func (e *CommitFailed) String() string {
	why := e.Err.Error()
	switch {
	case e.Err == kafka.ErrRequestTimedOut:
		why = "no coordinator took the commit in time"
	case e.Err == kafka.ErrRebalanceInProgress:
		why = "its group is rebalancing"
	case e.Member == "" && e.Err == kafka.ErrUnknownMemberID:
		why = "its group has members, and it is not one of them"
	case e.Err == kafka.ErrUnknownMemberID || e.Err == kafka.ErrIllegalGeneration:
		why = "it is no longer in its group (CommitFailedException)"
	}
	return fmt.Sprintf("%s cannot commit: %s", phrase.Consumer(e.Consumer, e.Member), why)
}

// PollTimedOut is a simulated member leaving its group, because its application has not polled for max.poll.interval.ms.
type PollTimedOut struct {
	At
	Consumer, Member string
	Limit            time.Duration
	// Records is how many the last poll returned, and Left is how many of those have yet to be processed.
	Records, Left int
}

func (e *PollTimedOut) String() string {
	doing := "is still waiting for a commit"
	if e.Left > 0 {
		doing = fmt.Sprintf("still has %d of its last poll's %s to process", e.Left, phrase.Count(e.Records, "record"))
	}
	return fmt.Sprintf("%s drops out: after max.poll.interval.ms=%d it %s", phrase.Consumer(e.Consumer, e.Member), e.Limit.Milliseconds(), doing)
}

// CoordinatorLost is a simulated consumer beginning to do without a coordinator. It goes on looking until [CoordinatorFound].
type CoordinatorLost struct {
	At
	Consumer, Member string
	Broker           kafka.BrokerID // kafka.NoBroker if no broker could name one
	Err              kafka.Error
}

func (e *CoordinatorLost) String() string {
	if e.Broker == kafka.NoBroker {
		return fmt.Sprintf("%s cannot find its coordinator: %v", phrase.Consumer(e.Consumer, e.Member), e.Err)
	}
	return fmt.Sprintf("%s loses its coordinator, broker %v: %v", phrase.Consumer(e.Consumer, e.Member), e.Broker, e.Err)
}

// CoordinatorFound is a simulated consumer being served again after [CoordinatorLost].
type CoordinatorFound struct {
	At
	Consumer, Member string
	Broker           kafka.BrokerID
}

func (e *CoordinatorFound) String() string {
	return fmt.Sprintf("%s has a coordinator again: broker %v", phrase.Consumer(e.Consumer, e.Member), e.Broker)
}
