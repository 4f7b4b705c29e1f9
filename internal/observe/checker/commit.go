package checker

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// place is a group's committed offset in one partition.
type place struct {
	offset int64 // as its coordinator has it, or -1
	// owed is the last commit that was acknowledged, and later has the records of those that were written after it.
	// A coordinator may come back with any of these.
	owed  event.GroupOffset
	later set
	// toldNone is whether the last consumer to ask was told that there is no offset.
	toldNone bool

	// cause is why the next consumer will not start where the last left off, which was at from.
	cause *incident
	from  int64
}

// offsetsLog is one partition of the offsets topic.
type offsetsLog struct {
	name   kafka.TopicPartition
	groups []*group
	// coordinator is the last broker whose load counted. A broker may load while it only
	// believes that it leads, so its load waits in loads until the metadata store agrees.
	coordinator kafka.BrokerID
	loads       map[kafka.BrokerID]*event.CoordinatorLoaded
}

func (g *group) place(tp kafka.TopicPartition) *place {
	p := g.places[tp]
	if p == nil {
		p = &place{offset: -1, owed: event.GroupOffset{Offset: -1, LogOffset: -1}}
		put(&g.places, tp, p)
	}
	return p
}

func (c *Checker) offsetsLog(tp kafka.TopicPartition) *offsetsLog {
	log := c.groups.logs[tp]
	if log == nil {
		log = &offsetsLog{name: tp, coordinator: kafka.NoBroker}
		put(&c.groups.logs, tp, log)
	}
	return log
}

// coordinated returns the group that a broker is serving.
func (c *Checker) coordinated(e event.Coordinated) *group {
	g, log := c.group(e.Group), c.offsetsLog(e.Log)
	if g.log != log {
		g.log, log.groups = log, append(log.groups, g)
	}
	if len(log.loads) > 0 {
		c.checkLoad(log.loads[e.Broker])
	}
	return g
}

func (c *Checker) commitAppended(e *event.CommitAppended) {
	g := c.coordinated(e.Coordinated)
	g.committed = true
	for _, o := range e.Offsets {
		if o.LogOffset >= 0 {
			g.place(o.Partition).later.add(idsOf(o.Record, 1))
		}
	}
}

func (c *Checker) commitAnswered(e *event.CommitAnswered) {
	g := c.coordinated(e.Coordinated)
	if e.Err != kafka.NoError {
		evicted := g.departed[e.Member]
		if m := g.members[e.Member]; evicted != nil || m != nil && m.real {
			g.counts.FailedCommits++
		}
		c.tell(evicted)
		return
	}
	c.judgeCommit(g, e)
	var lost, rewound *incident
	for _, o := range e.Offsets {
		p := g.place(o.Partition)
		switch deposed := g.log.coordinator != e.Broker && g.log.coordinator != kafka.NoBroker; {
		case o.LogOffset < 0:
		case deposed && c.isLost(e.Log, o) && o.Offset > p.offset:
			lost = c.loseCommit(lost, g, e, e.Log, o, p.offset, fmt.Sprintf("Broker %v was the coordinator by then.", g.log.coordinator))
		case deposed && o.LogOffset < p.owed.LogOffset:
		default:
			if o.Offset < p.offset {
				rewound = c.rewind(rewound, g, e, o)
			}
			p.acknowledge(o)
			if reader := c.findConsumer(g, o.Partition); reader != nil && o.Offset >= reader.blameUntil {
				reader.blame = nil
			}
		}
	}
}

func (p *place) acknowledge(o event.GroupOffset) {
	p.offset, p.owed = o.Offset, o
	p.later.remove(span{everything.from, int64(o.Record) + 1})
	p.later.remove(span{int64(kafka.NewRecordID(o.Record.Source()+1, 0)), everything.to})
	if p.cause != nil && (p.cause.Kind != outcome.CommitRewound || o.Offset >= p.from) {
		p.cause.open--
		p.cause = nil
	}
}

// move notes what an incident does to a committed offset.
func (g *group) move(in *incident, e event.Event, tp kafka.TopicPartition, from, to int64) {
	if in.Count == 1 || !slices.ContainsFunc(in.Offsets, func(j outcome.Jump) bool { return j.Partition == tp }) {
		in.Offsets = append(in.Offsets, outcome.Jump{Partition: tp, Time: e.Stamp().Time, From: from, To: to})
	}
	p := g.place(tp)
	if p.cause != nil {
		p.cause.open--
	}
	p.offset, p.cause, p.from = to, in, from
	in.open++
}

// rewind tells of a commit below the last, unless an earlier incident has taken its consumer back.
func (c *Checker) rewind(in *incident, g *group, e *event.CommitAnswered, o event.GroupOffset) *incident {
	reader := c.findConsumer(g, o.Partition)
	if reader != nil && reader.blame != nil && reader.blame.Kind != outcome.MemberEvicted {
		return in
	}
	if in == nil {
		who := "member " + e.Member
		if e.Member == "" {
			who = "a client that is not a member"
		}
		causes := []string{fmt.Sprintf("At %s broker %v acknowledged the lower offset from %s.", phrase.Time(e.Time), e.Broker, who)}
		if reader != nil && reader.wentBack != "" {
			causes = append([]string{reader.wentBack}, causes...)
		}
		in = g.recur("rewound", outcome.CommitRewound, e, causes...)
		c.tell(in)
	}
	g.move(in, e, o.Partition, g.place(o.Partition).offset, o.Offset)
	return in
}

func (c *Checker) offsetsFetched(e *event.OffsetsFetched) {
	if g := c.coordinated(e.Coordinated); !e.All {
		for _, o := range e.Offsets {
			if g.places[o.Partition] != nil || o.Offset < 0 && len(g.consumers) > 0 {
				g.place(o.Partition).toldNone = o.Offset < 0
			}
		}
	}
}

func (c *Checker) offsetsRemoved(e *event.OffsetsRemoved) {
	g := c.coordinated(e.Coordinated)
	in := g.begin(outcome.OffsetsDeleted, e, fmt.Sprintf("At %s broker %v removed %s, because %s.",
		phrase.Time(e.Time), e.Broker, phrase.Pick(len(e.Offsets), "the offset", "them"), e.Cause))
	if e.Cause == event.CommitTooOld || e.Cause == event.GroupEmptyTooLong {
		in.Kind, g.counts.Expired = outcome.OffsetsExpired, g.counts.Expired+int64(len(e.Offsets))
		if e.Members > 0 {
			in.Causes = append(in.Causes, fmt.Sprintf("The group still had %s.", phrase.Count(e.Members, "member")))
		}
		c.tell(in)
	}
	for _, o := range e.Offsets {
		if e.Cause == event.TopicGone {
			delete(g.places, o.Partition)
			continue
		}
		g.move(in, e, o.Partition, o.Offset, -1)
		g.place(o.Partition).owed.Offset = -1
	}
}

func (c *Checker) coordinatorLoaded(e *event.CoordinatorLoaded) {
	load := *e
	put(&c.offsetsLog(e.Log).loads, e.Broker, &load)
	c.checkLoad(&load)
}

// checkLoad compares what a new coordinator has with what was acknowledged.
func (c *Checker) checkLoad(e *event.CoordinatorLoaded) {
	if e == nil {
		return
	}
	if p := c.partition(e.Log); p == nil || !p.serving || p.state.Leader != e.Broker {
		return
	}
	log := c.offsetsLog(e.Log)
	log.coordinator = e.Broker
	delete(log.loads, e.Broker)
	loaded := map[string][]event.GroupOffset{}
	for _, g := range e.Groups {
		loaded[g.Group] = g.Offsets
	}
	for _, g := range log.groups {
		c.checkOffsets(g, e, loaded[g.counts.Name])
	}
}

func (c *Checker) checkOffsets(g *group, e *event.CoordinatorLoaded, offsets []event.GroupOffset) {
	found := map[kafka.TopicPartition]event.GroupOffset{}
	for _, o := range offsets {
		found[o.Partition] = o
	}
	var in *incident
	for _, tp := range slices.SortedFunc(maps.Keys(g.places), kafka.TopicPartition.Compare) {
		p := g.places[tp]
		o, ok := found[tp]
		if !ok {
			o = event.GroupOffset{Partition: tp, Offset: -1, LogOffset: -1}
		}
		if p.offset = o.Offset; p.owed.Offset < 0 || o.Offset == p.owed.Offset || ok && p.later.overlaps(idsOf(o.Record, 1)) {
			continue
		}
		cause := fmt.Sprintf("At %s broker %v loaded %v, and became the coordinator without it.", phrase.Time(e.Time), e.Broker, e.Log)
		l := c.open(e.Log)
		switch {
		case c.isLost(e.Log, p.owed):
		case p.owed.LogOffset < l.leader.start:
			cause = fmt.Sprintf("Retention had removed it from %v, which only compaction may clean. %s", e.Log, cause)
		case p.owed.LogOffset >= e.End && p.owed.LogOffset < l.leader.end:
			cause = fmt.Sprintf("%s Its log had the commit, but before 0.11 a coordinator stops reading at its HW.", cause)
		case p.owed.LogOffset < l.leader.end && (!ok || o.Offset > p.owed.Offset):
			// The log goes on to a tombstone, or to a commit of which nobody was told. The next leader may lack that until it is replicated.
			if !ok || c.CommittedEnd(e.Log) >= e.End {
				p.owed = o
			}
			continue
		}
		in = c.loseCommit(in, g, e, e.Log, p.owed, o.Offset, cause)
		p.owed = o
	}
}

func (c *Checker) isLost(log kafka.TopicPartition, o event.GroupOffset) bool {
	l := c.open(log)
	return l != nil && l.lost.overlaps(idsOf(o.Record, 1))
}

// loseCommit adds a lost commit to an incident, which it begins if that is nil.
func (c *Checker) loseCommit(in *incident, g *group, e event.Event, log kafka.TopicPartition, owed event.GroupOffset, left int64, cause string) *incident {
	if in == nil {
		in = g.begin(outcome.CommitLost, e, cause)
		l, one := c.open(log), idsOf(owed.Record, 1)
		for _, d := range l.disappearing {
			if d.ids.overlaps(one) && l.acked.overlaps(one) {
				in.Loss = new(l.loss(set{one}, d))
			}
		}
		c.tell(in)
	}
	g.counts.LostCommits++
	g.move(in, e, owed.Partition, owed.Offset, left)
	return in
}
