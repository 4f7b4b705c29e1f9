package event

import (
	"fmt"

	"github.com/isrsim/isrsim/kafka"
)

// Injected is the user arranging for requests to go wrong. A [Heal] ends what is left of it.
type Injected struct {
	At
	Injection kafka.Injection
}

func (e *Injected) String() string {
	i := e.Injection
	which := "the next " + i.Request + " request"
	if i.Count == kafka.UntilHealed {
		which = "every " + i.Request + " request"
	} else if i.Count > 1 {
		which = fmt.Sprintf("each of the next %d %s requests", i.Count, i.Request)
	}
	if i.Topic != "" {
		which += " for topic " + i.Topic
	}
	if len(i.Brokers) > 0 {
		which += " at broker " + kafka.FormatBrokers(i.Brokers)
	}
	return which + " will be " + fate(i)
}

// RequestStruck is an injection meeting a request. It comes before any of its effects.
type RequestStruck struct {
	At
	Broker    kafka.BrokerID
	Injection kafka.Injection
	// Batches has those that are affected, if the request is a produce.
	Batches []Batch
}

func (e *RequestStruck) String() string {
	return fmt.Sprintf("an injection strikes at broker %v: a client's %s request is %s", e.Broker, e.Injection.Request, fate(e.Injection))
}

// fate completes "the request is".
func fate(i kafka.Injection) string {
	end := "answered"
	switch {
	case i.Drop:
		end = "dropped with its connection"
	case i.Err != kafka.NoError:
		end = "answered with " + i.Err.Error()
	case !i.After:
		end = "carried out"
	}
	switch {
	case i.After && i.Delay > 0:
		return fmt.Sprintf("carried out, and %v later %s", i.Delay, end)
	case i.After:
		return "carried out, but " + end
	case i.Delay > 0:
		return fmt.Sprintf("held for %v, and then %s", i.Delay, end)
	}
	return end + ", and not carried out"
}
