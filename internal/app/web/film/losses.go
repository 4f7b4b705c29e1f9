package film

import (
	"cmp"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// How many faults are remembered, and how many of them a lost record's story names.
const maxFaults, faultsPerStory = 2000, 6

// A fault is something that broke, until it was mended.
type fault struct {
	*event.Fault
	until time.Duration
	order int
}

// faults is the latest that a run has had.
type faults []fault

func (all *faults) observe(e event.Event, order int) {
	switch e := e.(type) {
	case *event.BrokerExited:
		all.add(event.Fault{At: e.At, Kind: event.Crash, Broker: e.Broker, Text: e.String()}, order)
	case *event.Fault:
		for i, f := range *all {
			if f.until == kafka.Never && mends(e, f.Fault) {
				(*all)[i].until = e.Time
			}
		}
		switch e.Kind {
		case event.Start, event.Resume, event.Heal, event.Flush:
		default:
			all.add(*e, order)
		}
	}
}

func (all *faults) add(e event.Fault, order int) {
	e.Peers = slices.Clone(e.Peers)
	*all = append((*all)[max(0, len(*all)-maxFaults+1):], fault{&e, kafka.Never, order})
}

func mends(e, broken *event.Fault) bool {
	switch broken.Kind {
	case event.Cut, event.Link:
		return e.Kind == event.Heal
	case event.Pause:
		return e.Broker == broken.Broker && (e.Kind == event.Resume || e.Kind == event.Start)
	case event.Detach:
		return e.Broker == broken.Broker && e.Kind == event.Attach
	case event.Disk:
		return e.Broker == broken.Broker && (e.Kind == event.Disk || e.Kind == event.Start && (broken.Failed || broken.Wiped))
	}
	return e.Broker == broken.Broker && e.Kind == event.Start
}

// during returns the last few faults of those brokers that were in force at some time from one to another.
func (all faults) during(from, to time.Duration, brokers []kafka.BrokerID) (moments []Moment) {
	among := func(id kafka.BrokerID) bool { return slices.Contains(brokers, id) }
	for _, f := range all {
		if f.Time <= to && f.until >= from && (among(f.Broker) || slices.ContainsFunc(f.Peers, among)) {
			moments = append(moments, Moment{Time: f.Time, Text: clip(f.Text, maxNote), Harm: true, order: f.order})
		}
	}
	return moments[max(0, len(moments)-faultsPerStory):]
}

// tellLoss adds to a lost record's life the faults and the election that lost it. losses are those of the run's report.
func (r *recorder) tellLoss(f *followed, life *Life, story outcome.Story, losses []outcome.Loss) {
	at := slices.IndexFunc(losses, func(l outcome.Loss) bool {
		return l.Partition == f.id && slices.ContainsFunc(l.Records, func(run outcome.Range) bool {
			return run.First <= story.ID && story.ID < run.First+kafka.RecordID(run.Count)
		})
	})
	if at < 0 {
		return
	}
	loss := losses[at]
	life.Loss = at + 1
	acked, lost := cmp.Or(story.Ack, &loss.Ack).From, loss.Time
	brokers := slices.Clone(loss.Holders)
	if e := story.Election; e != nil {
		lost, brokers = max(lost, e.Time), append(brokers, e.New.Replicas...)
		life.Moments = append(life.Moments, Moment{Time: e.Time, Text: clip(e.String(), maxNote), Harm: true, order: r.work})
	}
	life.Moments = append(r.faults.during(acked, lost, brokers), life.Moments...)
	slices.SortStableFunc(life.Moments, func(a, b Moment) int { return cmp.Or(cmp.Compare(a.Time, b.Time), a.order-b.order) })
}
