package narrate

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// setbacks remembers why a broker's HW may be about to fall, which that event does not say.
type setbacks struct {
	broker kafka.BrokerID
	time   time.Duration
	reason string
}

// explain returns what follows an event's sentence.
func (s *setbacks) explain(e event.Event) string {
	switch e := e.(type) {
	case *event.Truncated:
		*s = setbacks{e.Broker, e.Time, ", with the end of its log"}
	case *event.Fault:
		if e.Kind == event.Start {
			*s = setbacks{e.Broker, e.Time, ": it starts from the HW that it last wrote to disk, or from its LEO if that is lower"}
		}
	case *event.HighWatermarkMoved:
		if e.Broker == s.broker && e.Time == s.time {
			return s.reason
		}
	}
	return ""
}
