package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/outcome"
)

// conduct is what a ledger needs in order to judge clients. Kafka allows all that is found here, so none of it is a violation of Kafka's.
type conduct struct {
	// unclaimed is what was read for no group that can be told. Any group may have had it, so none is blamed for it.
	unclaimed set
	told      set
	findings  []*finding
}

// ClientViolations returns what clients have done that an application rarely means to, in the order in which it began.
func (c *Checker) ClientViolations() []outcome.Violation { return violationsOf(c.clientFindings) }

func (l *ledger) blameClient(now time.Duration, name outcome.Invariant, records []Range, before, after string) {
	if l.implicit {
		return
	}
	all := &l.conduct.findings
	i := slices.IndexFunc(*all, func(f *finding) bool { return f.name == name && f.before == before })
	if i < 0 {
		const most = 100 // for each partition, so that a client that seeks all day costs nothing
		if i = len(*all); i == most {
			return
		}
		f := &finding{name: name, time: now, ledger: l, before: before, after: after}
		*all, l.checker.clientFindings = append(*all, f), append(l.checker.clientFindings, f)
	}
	for _, r := range records {
		(*all)[i].records = joined((*all)[i].records, r)
	}
}

// judgeWrite is for committed records with a flaw. Those of an idempotent producer are Kafka's fault.
func (l *ledger) judgeWrite(now time.Duration, r run) {
	name, what := outcome.RecordDuplicated, "%v commits a second copy of what a producer without idempotence sent again, at "
	if r.flaw == reordered {
		name, what = outcome.RecordReordered, "%v commits what a producer without idempotence sent again behind its later records, at "
	}
	for _, ids := range untold(&l.conduct.told, set{r.ids()}.minus(l.idempotent)) {
		l.blameClient(now, name, []Range{r.with(ids)}, fmt.Sprintf(what, l.name), "")
	}
}

// unfetched returns the records between a group's position and an offset that it has never been given.
func (c *consumer) unfetched(to int64) (records []Range) {
	l := c.ledger
	if l.lastLeader == nil {
		return nil
	}
	for r := range l.lastLeader.within(span{c.position, to}) {
		for _, ids := range c.unprocessed(set{r.ids()}).minus(l.conduct.unclaimed) {
			records = append(records, r.with(ids))
		}
	}
	return records
}

func them(records []Range) string {
	return phrase.Pick(max(len(records), int(records[0].Count)), "it", "them")
}

// judgeMove is for a real client that fetches from elsewhere than its group had reached.
//
// A client may drop what it has fetched ahead and ask for it again. So only going back behind its own commit counts.
func (c *consumer) judgeMove(e *event.ConsumerPositioned) {
	l := c.ledger
	if skipped := c.unfetched(e.Offset); len(skipped) > 0 {
		l.blameClient(e.Time, outcome.PollSkipped, skipped, fmt.Sprintf("group %s passes over ", e.Consumer), fmt.Sprintf(" of %v without fetching %s", l.name, them(skipped)))
	}
	if by := c.owner; !e.Restarted && by.name == e.Member && e.Offset < by.committed && len(l.lost) == 0 {
		l.blameClient(e.Time, outcome.PollWentBack, nil,
			fmt.Sprintf("a member of group %s goes back to offset %d of %v, behind its own commit of %d", e.Consumer, e.Offset, l.name, by.committed), "")
	}
}

// judgeCommit is for one that was acknowledged. A tool may set any offset, so only members are judged.
func (c *Checker) judgeCommit(g *group, e *event.CommitAnswered) {
	if m := g.members[e.Member]; m == nil || !m.real {
		return
	}
	for _, o := range e.Offsets {
		reader := c.findConsumer(g, o.Partition)
		if reader == nil {
			continue
		}
		if reader.owner.name == e.Member {
			reader.owner.committed = o.Offset
		}
		l := reader.ledger
		if ahead := reader.unfetched(o.Offset); len(ahead) > 0 {
			l.blameClient(e.Time, outcome.CommitAhead, ahead, fmt.Sprintf("group %s commits past ", e.Group), fmt.Sprintf(" of %v without having fetched %s", l.name, them(ahead)))
		} else if log := l.lastLeader; log != nil && o.Offset > max(log.end, reader.position) && len(l.lost) == 0 {
			l.blameClient(e.Time, outcome.CommitAhead, nil, fmt.Sprintf("group %s commits offset %d of %v, where the log ends at %d", e.Group, o.Offset, l.name, log.end), "")
		}
	}
}

// readDirty is for a real group that reads a partition with transactions, and has not asked for read_committed.
func (c *consumer) readDirty(now time.Duration, ids span) {
	c.dirty.add(ids)
	c.judgeAbort(now, set{ids}.and(c.ledger.txns.aborted).minus(c.ledger.txns.committed))
}

func (c *consumer) judgeAbort(now time.Duration, aborted set) {
	if l, given := c.ledger, aborted.and(c.dirty); len(given) > 0 {
		l.blameClient(now, outcome.AbortedRead, l.locate(given),
			fmt.Sprintf("group %s does not ask for read_committed, and is given ", c.counts.Group), fmt.Sprintf(" of %v, from a transaction that is aborted", l.name))
	}
}
