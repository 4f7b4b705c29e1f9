package event

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// ISRProposed is a leader asking the metadata store for a new ISR. If the store
// agrees, a [PartitionChanged] follows, and then an [ISRConfirmed].
type ISRProposed struct {
	At
	Replica
	From, To  []kafka.BrokerID
	Evictions []kafka.Eviction // empty for an expansion
}

func (e *ISRProposed) String() string {
	var reasons []string
	for _, eviction := range e.Evictions {
		reasons = append(reasons, eviction.String())
	}
	verb := "shrink"
	for _, id := range e.To {
		if !slices.Contains(e.From, id) {
			verb = "expand"
			reasons = append(reasons, fmt.Sprintf("broker %v has reached the HW", id))
		}
	}
	return fmt.Sprintf("leader %v asks to %s the ISR of %v to %s: %s",
		e.Broker, verb, e.Partition, kafka.FormatBrokers(e.To), strings.Join(reasons, "; "))
}

// ISRConfirmed is a leader learning that the store took its new ISR.
type ISRConfirmed struct {
	At
	Replica
	From, To []kafka.BrokerID
}

func (e *ISRConfirmed) String() string {
	return fmt.Sprintf("leader %v learns that the ISR of %v is %s", e.Broker, e.Partition, kafka.FormatBrokers(e.To))
}

// ISRRejected is a leader learning that the store refused its new ISR.
type ISRRejected struct {
	At
	Replica
	ISR []kafka.BrokerID
	Err kafka.Error
}

func (e *ISRRejected) String() string {
	return fmt.Sprintf("broker %v may not change the ISR of %v to %s: %v", e.Broker, e.Partition, kafka.FormatBrokers(e.ISR), e.Err)
}
