package checker

import (
	"fmt"
	"math"
	"time"

	"github.com/isrsim/isrsim/outcome"
)

// pair is how two replicas' logs differ. Each offset is compared once, when
// both are in the ISR with their HWs past it.
type pair struct {
	a, b       *mirror
	comparedTo int64
	differ     set // offsets
}

// forget takes back the comparison of offsets that one of the logs no longer has.
func (p *pair) forget(from int64) {
	p.comparedTo = min(p.comparedTo, from)
	p.differ.remove(span{from, math.MaxInt64})
}

// committedOnBoth returns the offsets that both replicas hold to be committed.
func (p *pair) committedOnBoth() span {
	return span{max(p.a.start, p.b.start), min(p.a.hw, p.b.hw, p.a.end, p.b.end)}
}

// compare looks for new differences between m and the other ISR members.
func (l *ledger) compare(now time.Duration, m *mirror) {
	for _, p := range m.pairs {
		if !p.a.inISR || !p.b.inISR {
			continue
		}
		offsets := p.committedOnBoth()
		if offsets.to <= p.comparedTo {
			continue
		}
		offsets.from, p.comparedTo = max(offsets.from, p.comparedTo), offsets.to
		if a, b := p.a.lastRunFrom(offsets.from), p.b.lastRunFrom(offsets.from); a == nil || b == nil || !a.inStep(b.Range) {
			l.compareRuns(now, p, offsets)
		}
	}
}

func (l *ledger) compareRuns(now time.Duration, p *pair, offsets span) {
	for a := range p.a.within(offsets) {
		for b := range p.b.within(a.offsets()) {
			if a := a.at(b.offsets()); a.First != b.First {
				l.diverge(now, p, a)
			}
		}
	}
}

func (l *ledger) diverge(now time.Duration, p *pair, r Range) {
	p.differ.add(r.offsets())
	l.markDamaged()
	l.raise(now, outcome.LogsDiverge, []Range{r},
		fmt.Sprintf("brokers %v and %v, both in the ISR of %v, hold different records at ",
			min(p.a.broker, p.b.broker), max(p.a.broker, p.b.broker), l.name), ", below both their HWs")
}

func (l *ledger) diverged() int64 {
	var offsets set
	for _, m := range l.mirrors {
		for _, p := range m.pairs {
			if committed := p.committedOnBoth(); len(p.differ) > 0 && p.a.inISR && p.b.inISR && committed.size() > 0 {
				offsets.addAll(p.differ.and(set{committed}))
			}
		}
	}
	return offsets.size()
}
