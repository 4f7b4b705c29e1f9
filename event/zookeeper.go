package event

import (
	"fmt"

	"github.com/isrsim/isrsim/kafka"
)

// SessionState is what a broker knows of its ZooKeeper session.
type SessionState string

// The things that a broker can learn about its session.
const (
	SessionSilent      SessionState = "silent"      // it heard nothing, and gave up the connection
	SessionClosed      SessionState = "closed"      // ZooKeeper closed the connection
	SessionReconnected SessionState = "reconnected" // it got through in time
	SessionLost        SessionState = "lost"        // it got through too late
)

// SessionChanged is a broker's view of its ZooKeeper session changing. It trails
// the truth, which is in [MembershipChanged].
type SessionChanged struct {
	At
	Broker kafka.BrokerID
	State  SessionState
}

func (e *SessionChanged) String() string {
	switch e.State {
	case SessionSilent:
		return fmt.Sprintf("broker %v has heard nothing from ZooKeeper for two thirds of its session timeout, and tries to reconnect", e.Broker)
	case SessionClosed:
		return fmt.Sprintf("broker %v finds its connection to ZooKeeper closed, and tries to reconnect", e.Broker)
	case SessionReconnected:
		return fmt.Sprintf("broker %v reconnects to ZooKeeper in time to keep its session", e.Broker)
	}
	return fmt.Sprintf("broker %v reaches ZooKeeper, learns that its session has expired, and opens a new one", e.Broker)
}

// RegistrationBlocked is a restarted broker finding the znode of its previous run
// still there. Kafka would exit; here it tries again, as under a supervisor.
type RegistrationBlocked struct {
	At
	Broker kafka.BrokerID
}

func (e *RegistrationBlocked) String() string {
	return fmt.Sprintf("broker %v cannot register until the ZooKeeper session of its previous run expires", e.Broker)
}

// ControllerResigned is a broker ceasing to act as the controller. It may have been replaced long before.
type ControllerResigned struct {
	At
	Controller kafka.BrokerID
	Epoch      int32
	// Reason completes "because".
	Reason string
}

func (e *ControllerResigned) String() string {
	return fmt.Sprintf("broker %v resigns as the controller of epoch %d: %s", e.Controller, e.Epoch, e.Reason)
}

// ControllerRefused is a broker refusing a request from a controller, for a stale controller epoch or broker epoch.
type ControllerRefused struct {
	At
	Broker     kafka.BrokerID
	Controller kafka.BrokerID
	Err        kafka.Error
}

func (e *ControllerRefused) String() string {
	why := "a newer controller has been elected"
	if e.Err == kafka.ErrStaleBrokerEpoch {
		why = "it was meant for an earlier registration"
	}
	return fmt.Sprintf("broker %v refuses a request from controller %v: %s", e.Broker, e.Controller, why)
}

// ControlledShutdownFailed is one failed attempt by a broker to hand over its partitions before it stops.
type ControlledShutdownFailed struct {
	At
	Broker            kafka.BrokerID
	Attempt, Attempts int
	// Reason completes "because".
	Reason string
}

func (e *ControlledShutdownFailed) String() string {
	s := fmt.Sprintf("controlled shutdown of broker %v fails, in attempt %d of %d: %s", e.Broker, e.Attempt, e.Attempts, e.Reason)
	if e.Attempt == e.Attempts {
		s += "; it will stop anyway"
	}
	return s
}

// FeatureListenerFailed is the thread that reads /feature meeting an expired session.
type FeatureListenerFailed struct {
	At
	Broker kafka.BrokerID
	Fatal  bool // see rule.feature-listener-exits
}

func (e *FeatureListenerFailed) String() string {
	outcome := "it logs a warning and carries on"
	if e.Fatal {
		outcome = "it takes that as fatal, and shuts down"
	}
	return fmt.Sprintf("the session of broker %v expired while its feature listener was reading; %s", e.Broker, outcome)
}

// ShutdownHung is a broker that has stopped serving but will never exit: see rule.feature-listener-deadlocks.
type ShutdownHung struct {
	At
	Broker kafka.BrokerID
	// Fetcher says that it is rule.fetcher-exit-deadlocks instead.
	Fetcher bool
}

func (e *ShutdownHung) String() string {
	if e.Fetcher {
		return fmt.Sprintf("broker %v has stopped serving but never exits: its log is longer than its leader's, and its shutdown waits for the fetcher that found that", e.Broker)
	}
	return fmt.Sprintf("broker %v has stopped serving but never exits: its shutdown and its feature listener wait for each other", e.Broker)
}

// PlanEntryDropped is the controller removing a partition from /admin/reassign_partitions without moving it.
type PlanEntryDropped struct {
	At
	Partition kafka.TopicPartition
	// Reason completes "because".
	Reason string
}

func (e *PlanEntryDropped) String() string {
	return fmt.Sprintf("the controller drops %v from the reassignment plan: %s", e.Partition, e.Reason)
}
