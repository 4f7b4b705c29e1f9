package checker

import (
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// halts has the times that a broker was down for want of room. An election says only that its session ended.
type halts struct {
	filled event.DirOffline // the latest
	all    []halt
}

type halt struct {
	cause event.DirOffline
	until time.Duration // when the broker registered again, or kafka.Never
}

func (h *halts) exited(e *event.BrokerExited) {
	if f := h.filled; f.Full && f.Broker == e.Broker && f.Time == e.Time && h.between(e.Broker, e.Time, e.Time) == nil {
		h.all = append(h.all, halt{f, kafka.Never})
	}
}

func (h *halts) registered(e *event.MembershipChanged) {
	for i := range h.all {
		if h.all[i].cause.Broker == e.Broker {
			h.all[i].until = min(h.all[i].until, e.Time)
		}
	}
}

// between returns the cause of a broker's first halt that lasted into a span of time, or nil.
func (h *halts) between(id kafka.BrokerID, from, to time.Duration) *event.DirOffline {
	if at := slices.IndexFunc(h.all, func(h halt) bool { return h.cause.Broker == id && h.cause.Time <= to && h.until > from }); at >= 0 {
		return new(h.all[at].cause)
	}
	return nil
}
