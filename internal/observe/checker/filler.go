package checker

import (
	"time"

	"github.com/isrsim/isrsim/ack"
)

// oweFiller enters the filler among some records that a leader commits. No producer waits for it,
// but the data that it stands for was acknowledged once, so from now on it must not be lost.
func (l *ledger) oweFiller(now time.Duration, m *mirror, committed span) {
	for _, ids := range l.acked.lacks(l.filler.and(set{committed})) {
		l.acked.add(ids)
		l.file(receipt{ids: ids, broker: m.broker, acks: ack.All, filled: true, state: l.under(m.broker), from: now, to: now})
	}
}
