package checker

import (
	"fmt"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/outcome"
)

// positioned follows a consumer to where it starts, and charges what that skips or repeats to the incident that is to blame.
func (l *ledger) positioned(e *event.ConsumerPositioned) {
	g := l.checker.group(e.Consumer)
	p := g.places[e.Partition]
	if p == nil {
		p = &place{}
	}
	cause, from, first := p.cause, e.Offset, l.named[e.Consumer] == nil
	if cause != nil && cause.Kind != outcome.MemberEvicted {
		from, first = p.from, false
	}
	c := l.consumer(e.Consumer, from)
	if cause == nil || cause.Kind == outcome.MemberEvicted {
		from = c.position
	}
	if e.Real && !first {
		c.judgeMove(e)
	}
	reset := !first && (e.Reset || e.Real && (p.toldNone || !l.spans(from)))
	if reset {
		g.counts.Resets++
		// A group that has never committed and starts over repeats no more than any crash makes it.
		uncommitted := p.toldNone || !g.committed
		if (cause == nil || cause.Kind == outcome.MemberEvicted) && (e.Offset > from || e.Offset < from && !uncommitted) {
			key, why := l.whyReset(from, uncommitted)
			cause = g.recur(key, outcome.OffsetReset, e, why)
		}
	}
	p.cause, p.toldNone = nil, false
	if c.wentBack = ""; e.Offset < c.position && !e.Real {
		c.wentBack = at(e)
	}
	if cause == nil {
		if e.Restarted {
			c.blame = nil
		}
		c.seek(e)
		return
	}
	before, reached := c.report().Skipped, max(c.position, from)
	c.seek(e)
	cause.Skipped += max(c.report().Skipped-before, 0)
	c.blame, c.blameUntil = cause, reached
	if cause.Kind != outcome.MemberEvicted && !cause.jumped[e.Partition] {
		put(&cause.jumped, e.Partition, true)
		cause.Jumps = append(cause.Jumps, outcome.Jump{Partition: e.Partition, Time: e.Time, From: from, To: e.Offset, Reset: reset})
		l.checker.tell(cause)
	}
}

// spans reports whether the leader's log could serve a fetch from an offset.
func (l *ledger) spans(offset int64) bool {
	return l.lastLeader == nil || l.lastLeader.start <= offset && offset <= l.lastLeader.end
}

// whyReset says why a consumer could not go on from an offset. Resets with the same key share a story.
func (l *ledger) whyReset(from int64, uncommitted bool) (key, why string) {
	switch log := l.lastLeader; {
	case uncommitted:
		return "uncommitted", fmt.Sprintf("It had read %v up to offset %d, but had never committed there.", l.name, from)
	case log != nil && from < log.start:
		return "overtaken", fmt.Sprintf("It was at offset %d of %v, but the records before offset %d had been deleted.", from, l.name, log.start)
	case l.election != nil:
		return "truncated", fmt.Sprintf("It was at offset %d of %v, which the log of broker %v did not reach when that became the leader at %s (%s).",
			from, l.name, l.election.New.Leader, phrase.Time(l.election.Time), l.election.Reason)
	}
	return "ahead", fmt.Sprintf("It was at offset %d of %v, which is beyond the end of the log.", from, l.name)
}
