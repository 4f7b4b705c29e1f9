package script

import (
	"context"
	"errors"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/engine"
)

// inputs sums up all that a key reads. While they stay the same, so does its value.
type inputs struct {
	changes uint64 // of anything but the flow of records
	flow    [3]int64
}

// flowOf returns what a costly key reads of the flow of records. It returns nil for any other key, which is asked after every event.
func flowOf(of SubjectKind, key string) func(*engine.Cluster, Subject) [3]int64 {
	switch key {
	case "leader", "epoch", "replicas", "isr", "elr", "adding", "removing":
		if of == OfPartition {
			return noFlow
		}
	case "offline-dirs", "shrinks", "expands", "elections":
		return noFlow
	case "cause":
		return noFlow // it reads the sizes of logs too, which change all the time: see [watch.wait]
	case "values", "visible", "epochs":
		return logBounds
	case "violation", "warning":
		return func(c *engine.Cluster, _ Subject) (flow [3]int64) {
			c.Inspect(func() { flow[0] = int64(c.Checker().Findings()) })
			return flow
		}
	case "read", "processed", "skipped", "repeated", "read-lost":
		return func(c *engine.Cluster, _ Subject) (flow [3]int64) {
			c.Inspect(func() { flow[0] = c.Checker().ConsumerEvents() })
			return flow
		}
	}
	return nil
}

func noFlow(*engine.Cluster, Subject) (_ [3]int64) { return }

func logBounds(c *engine.Cluster, s Subject) (flow [3]int64) {
	c.Inspect(func() {
		if state, err := c.Partition(s.Partition); err == nil && s.Kind == OfPartition {
			s.Broker = state.Leader
		}
		flow[0], flow[1], flow[2] = c.Offsets(s.Partition, s.Broker)
	})
	return flow
}

// A watch asks each condition of a check only when its inputs have changed.
type watch struct {
	cluster    *engine.Cluster
	subject    Subject
	actual     Source
	conditions []watched
}

type watched struct {
	check        Check // of this condition alone
	flow         func(*engine.Cluster, Subject) [3]int64
	inputs       inputs
	known, holds bool
}

func (s *Session) watch(check Check) *watch {
	w := &watch{cluster: (*engine.Cluster)(s.cluster), subject: check.Subject, actual: s.source(check.Subject)}
	for i, c := range check.Conditions {
		w.conditions = append(w.conditions, watched{check: Check{check.Subject, check.Conditions[i : i+1]}, flow: flowOf(check.Subject.Kind, c.Key)})
	}
	return w
}

func (w *watch) holds() bool {
	for i := range w.conditions {
		c, now := &w.conditions[i], inputs{changes: w.cluster.Changes()}
		if c.flow != nil {
			now.flow = c.flow(w.cluster, w.subject)
		}
		if !c.known || now != c.inputs {
			c.inputs, c.known, c.holds = now, c.flow != nil, c.check.Holds(w.actual)
		}
		if !c.holds {
			return false
		}
	}
	return true
}

// wait lets time pass until the check holds, or returns [isrsim.ErrTimeout]. The doctor weighs sizes and
// rates that every record changes, so between other changes it is asked at intervals, which grow with the wait.
func (w *watch) wait(ctx context.Context, within time.Duration) error {
	if w.subject.Kind != OfDoctor {
		return w.cluster.Await(ctx, within, w.holds)
	}
	const shortest, share = time.Second, 8
	clock, asked := w.cluster.Driver(), w.stamp()
	for began, waited := clock.Now(), time.Duration(0); waited < within; waited = clock.Now() - began {
		if now := w.stamp(); now != asked {
			asked = now
			for i := range w.conditions {
				w.conditions[i].known = false
			}
		}
		if err := w.cluster.Await(ctx, min(max(waited/share, shortest), within-waited), w.holds); !errors.Is(err, isrsim.ErrTimeout) {
			return err
		}
	}
	return isrsim.ErrTimeout
}

// A stamp changes with every event, and when stale beliefs begin to count.
type stamp struct {
	events  uint64
	settled bool
}

func (w *watch) stamp() (m stamp) {
	w.cluster.Inspect(func() { m = stamp{w.cluster.Events(), w.cluster.Settled()} })
	return m
}
