package doctor

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/forecast"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// forecastMoves asks the engine how long the moves need. If only causes are wanted, it asks only where the answer decides one.
func (e *exam) forecastMoves() {
	if len(e.moves) > 0 {
		e.forecasts, e.untimed = e.traffic.Estimates(e.ctx,
			func(p *snapshot.Partition) bool { return e.moves[p] != nil },
			func(m *forecast.Meter) bool { return e.copy != nil || m.Marginal() })
	}
}

// hopeless reports whether a replica falls behind at least as fast as its throttle lets it catch up.
func (e *exam) hopeless(p *snapshot.Partition, id kafka.BrokerID) bool {
	m := e.traffic.Tightest(p, id)
	return m.Starved() || m.Marginal() && e.forecasts[p].Never
}

// tellTime puts a move's forecast, if it has one, into a finding.
func (e *exam) tellTime(f *Finding, p *snapshot.Partition, follower kafka.BrokerID) {
	left, ok := e.forecasts[p]
	switch {
	case !ok && e.untimed != nil:
		f.Evidence += fmt.Sprintf(" The simulator could not %v.", e.untimed)
		return
	case !ok:
		return
	case left.Never:
		f.Evidence += " At this pace it does not end."
	case left.Partitions > 1:
		f.Evidence += fmt.Sprintf(" Time left for the %d moves that share these brokers: %v.", left.Partitions, left)
	default:
		f.Evidence += fmt.Sprintf(" Time left: %v.", left)
	}
	if method := left.Method(); method != "" && !left.Never {
		f.Evidence += " " + method
	}
	f.TimeLeft, f.Soonest, f.Latest = left.Likely, left.Soonest, left.Latest
	f.Evidence += discards(p, follower)
}

func discards(p *snapshot.Partition, follower kafka.BrokerID) string {
	bytes, _ := forecast.Backlog(p, follower)
	switch sent := p.Logs[follower].ToSend; {
	case sent == 0 && bytes > 0:
		return " That assumes Kafka's default fetch settings and small batches; batches of hundreds of KB can double it."
	case float64(sent) > 1.1*float64(bytes):
		return fmt.Sprintf(" Copying it sends %s, since each fetch ends in part of a batch, which is discarded.", phrase.Size(sent))
	}
	return ""
}
