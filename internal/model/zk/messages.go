package zk

import (
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

// A request may be sent again after a timeout, so nobody changes one.

// The requests of a controller to a broker. Each is answered with a kafka.Error, or with storageErrors.
type (
	// sender lets a broker tell a stale request.
	sender struct {
		controller      kafka.BrokerID
		controllerEpoch int32
		brokerEpoch     int64 // of the registration that the controller knows
	}

	// leaderAndISR gives replicas their roles.
	leaderAndISR struct {
		sender
		roles []role
	}
	role struct {
		partition       kafka.TopicPartition
		topicID         int64
		state           *kafka.PartitionState
		controllerEpoch int32 // as in the state's znode
		isNew           bool  // the broker cannot have a log of it yet
	}

	// stopReplica stops replicas from fetching, or deletes them.
	stopReplica struct {
		sender
		delete   bool
		replicas []stoppedReplica
	}
	stoppedReplica struct {
		partition   kafka.TopicPartition
		leaderEpoch int32 // kafka.NoEpoch passes any check
	}

	// updateMetadata is what a broker is to tell clients. Kafka sends only the
	// part that changed; sharing the whole image comes to the same.
	updateMetadata struct {
		sender
		image *metadata.Image
	}
)

// The requests of brokers and tools to the controller. Each is answered with an *answer.
type (
	alterISR struct {
		broker      kafka.BrokerID
		brokerEpoch int64
		changes     []control.ISRChange
	}
	controlledShutdown struct {
		broker      kafka.BrokerID
		brokerEpoch int64
	}
	electLeader struct {
		partition kafka.TopicPartition
		unclean   bool
	}
	electAllPreferred  struct{}
	alterReassignments struct{ moves []control.Move }

	answer struct {
		err      error                  // of the request as a whole
		outcomes []outcome              // for each change or move
		stillLed []kafka.TopicPartition // after a controlledShutdown
	}
	outcome struct {
		state *kafka.PartitionState
		err   error
	}
)
