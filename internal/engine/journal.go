package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/log"
)

var errOffTheManualClock = Invalid("only a cluster on the manual clock repeats exactly, and this one is paced or live")

// journal has every call that has changed a cluster, each with its place among the driver's
// steps. A wait is not in it: it only decides where the next call stands.
type journal struct {
	entries []entry
	bytes   int64 // of the keys and values in them
	whole   bool  // the limits do not apply
	dropped error // why nothing is kept, or nil

	produces    int // how many single produces have begun
	lastProduce struct {
		repeatable
		call call
	}
	// batches has their real records, in order. The logs share them. While a fork is being made, it has those still to be sent.
	batches  []*log.Batch
	replayed []*Pending // all of those, while a fork is being made
}

// call changes the cluster that it is given. So that it can be made again on another, it refers to no
// cluster, node or memory of the caller's, and changes nothing that it has captured. If it fails it has had no effect.
type call func(*Cluster) error

type entry struct {
	at   driver.Position
	call call
}

// act makes a call with the world stopped, and keeps it.
func (c *Cluster) act(change call) error {
	return c.Look(func() error {
		err := change(c)
		if err == nil {
			c.record(change)
		}
		return err
	})
}

// actFor is act for a call that has a result.
func actFor[T any](c *Cluster, change func(*Cluster) (T, error)) (result T, err error) {
	err = c.Look(func() (err error) {
		if result, err = change(c); err == nil {
			c.record(func(fork *Cluster) error {
				_, err := change(fork)
				return err
			})
		}
		return err
	})
	return result, err
}

func (c *Cluster) record(change call) {
	j := &c.journal
	switch {
	case j.dropped != nil:
	case j.whole || len(j.entries) < limit.JournalCalls && j.bytes <= limit.JournalBytes:
		j.entries = append(roomy(j.entries), entry{c.world.Position(), change})
	default:
		j.drop(Invalid("the cluster has had more than the limit of %d calls or %d MiB of keys and values, so they were not kept",
			limit.JournalCalls, limit.JournalBytes>>20))
	}
}

// roomy doubles a list that is full. Left to append, a long one would be copied five times over.
func roomy[T any](list []T) []T {
	if len(list) == cap(list) {
		return slices.Grow(list, len(list))
	}
	return list
}

func (j *journal) drop(why error) { *j = journal{dropped: why} }

// KeepWholeJournal lifts the journal's limits, for a caller that holds all its input anyway.
func (c *Cluster) KeepWholeJournal() { c.Inspect(func() { c.journal.whole = true }) }

var errForgotten = Invalid("the cluster was told to keep no journal")

// Forget spares a cluster that will never be forked or compared the cost of its journal and its digest.
func (c *Cluster) Forget() {
	c.Inspect(func() {
		c.journal.drop(errForgotten)
		c.digest = nil
	})
}

// Mark is a moment in a cluster's past. It holds the way there and none of the cluster, so it costs next to nothing.
type Mark struct {
	setup    Setup
	journal  journal
	at       driver.Position
	digest   string
	warnings []string
}

// Mark returns the present moment.
func (c *Cluster) Mark() (m Mark) {
	c.Inspect(func() {
		m = Mark{c.setup, c.journal, c.world.Position(), c.Digest(), slices.Clip(c.warnings)}
		m.journal.entries, m.journal.batches = slices.Clip(m.journal.entries), slices.Clip(m.journal.batches)
	})
	return m
}

// Same reports whether nothing has happened between two marks of one cluster.
func (m Mark) Same(other Mark) bool {
	return m.at == other.at && len(m.journal.entries) == len(other.journal.entries)
}

// Fork returns a second cluster that stands where this one does.
func (c *Cluster) Fork(ctx context.Context) (*Cluster, error) {
	if ctx == nil {
		return nil, errNilContext
	}
	if err := c.Look(ctx.Err); err != nil {
		return nil, err
	}
	fork, _, err := c.Mark().Fork(ctx, nil)
	return fork, err
}

// Fork returns a new cluster that stands at the mark, and the last single produce that it began, if any.
// listener may be nil, and otherwise hears every event from the start.
func (m Mark) Fork(ctx context.Context, listener func(event.Event)) (_ *Cluster, last *Pending, err error) {
	if m.journal.dropped != nil {
		return nil, nil, fmt.Errorf("fork the cluster: %w", m.journal.dropped)
	}
	c, err := launch(ctx, m.setup, listener, driver.NewManual)
	if err != nil {
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, c.Close) // which ends even a long step
	if err = c.replay(ctx, m); !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.Close()
		return nil, nil, fmt.Errorf("fork the cluster: %w", err)
	}
	if all := c.journal.replayed; len(all) > 0 {
		last = all[len(all)-1]
	}
	c.journal, c.warnings = m.journal, m.warnings
	return c, last, nil
}

func (c *Cluster) replay(ctx context.Context, m Mark) error {
	c.journal.batches = m.journal.batches
	for _, e := range m.journal.entries {
		if err := c.driver.RunTo(ctx, e.at); err != nil {
			return err
		}
		if err := c.Look(func() error { return e.call(c) }); err != nil {
			return err
		}
	}
	if err := c.driver.RunTo(ctx, m.at); err != nil {
		return err
	}
	if got := c.Mark().digest; got != m.digest {
		return fmt.Errorf("its digest is %s and not %s, which is a bug in isrsim", got, m.digest)
	}
	return nil
}
