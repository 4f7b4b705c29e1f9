package driver

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// Position is a place between two steps of a simulated run.
type Position struct {
	steps uint64
	time  time.Duration
	// settled tells whether what sleeps has had its turn in that instant, which takes no step.
	settled bool
}

// Position returns where the run stands.
func (w *World) Position() Position {
	return Position{w.d.clock.Rung(), w.d.clock.Now(), w.d.clock.Settled()}
}

var errDiverged = errors.New("the run has taken another course than the one that it repeats, which is a bug in isrsim")

// RunTo steps a manual driver to a position that an identical run has had.
func (d *Driver) RunTo(ctx context.Context, p Position) error {
	for {
		var onCourse, arrived bool
		err := d.Do(func(*World) {
			onCourse = d.clock.Rung() <= p.steps
			for i := 0; onCourse && i < checkSteps && d.clock.Rung() < p.steps; i++ {
				d.emittedBeforeStep = d.emitted
				onCourse = d.clock.Step(p.time)
			}
			if arrived = d.clock.Rung() == p.steps; arrived && p.settled {
				d.clock.Advance(p.time)
			}
		})
		switch err = cmp.Or(err, ctx.Err()); {
		case err != nil || arrived:
			return err
		case !onCourse:
			return errDiverged
		}
	}
}
