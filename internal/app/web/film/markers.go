package film

import (
	"slices"

	"github.com/isrsim/isrsim/event"
)

// markers is the offsets of a partition that a consumer is right to pass over: markers, and the records that they have aborted.
type markers struct {
	open   map[int64][]event.Offsets // by producer
	hidden []event.Offsets
}

// mostHidden bounds what is remembered. A consumer that is further behind than that is drawn with gaps.
const mostHidden = 4096

func (m *markers) appended(e *event.TxnAppended) {
	at := event.Offsets{From: e.Offset, To: e.Offset + int64(e.Count)}
	if !e.Marker {
		if m.open == nil {
			m.open = map[int64][]event.Offsets{}
		}
		m.open[e.ProducerID] = append(m.open[e.ProducerID], at)
		return
	}
	if !e.Commit {
		m.hidden = append(m.hidden, m.open[e.ProducerID]...)
	}
	delete(m.open, e.ProducerID)
	m.hidden = append(m.hidden[max(len(m.hidden)-mostHidden, 0):], at)
}

// hides reports whether that is all that there is at the offsets [from, to).
func (m *markers) hides(from, to int64) bool {
	for from < to {
		at := slices.IndexFunc(m.hidden, func(o event.Offsets) bool { return o.From <= from && from < o.To })
		if at < 0 {
			return false
		}
		from = m.hidden[at].To
	}
	return from == to
}
