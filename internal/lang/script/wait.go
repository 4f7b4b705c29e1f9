package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
)

func init() {
	addVerb(func() Command { return &Wait{} }, "D", "Lets time pass.")
	addVerb(func() Command { return &WaitUntil{} }, "CHECK [within=10m]", "Returns the moment that the check holds, and fails the scenario if it never does.")
	addVerb(func() Command { return &Expect{} }, "CHECK", "Fails the scenario unless the check holds.")
}

// Wait lets time pass.
type Wait struct {
	Duration time.Duration
}

func (c *Wait) form() form {
	return form{verb: "wait", args: []part{arg("a duration, or until", value(&c.Duration, duration(0, limit.Wait)))}}
}

func (c *Wait) check(sc *scope) { sc.pass(c.Duration) }

func (c *Wait) run(ctx context.Context, s *Session) error { return s.cluster.Wait(ctx, c.Duration) }

// WaitUntil lets time pass until a check holds.
type WaitUntil struct {
	Check  Check
	Within time.Duration // ten minutes if it is zero
}

func (c *WaitUntil) form() form {
	return form{verb: "wait until", tail: &c.Check, options: []part{option("within", value(&c.Within, duration(time.Nanosecond, limit.Wait)))}}
}

func (c *WaitUntil) check(sc *scope) { c.Check.check(sc) }

func (c *WaitUntil) run(ctx context.Context, s *Session) error {
	within, began, actual := cmp.Or(c.Within, 10*time.Minute), s.cluster.Now(), s.source(c.Check.Subject)
	err := s.watch(c.Check).wait(ctx, within)
	if errors.Is(err, isrsim.ErrTimeout) {
		if err = c.Check.Compare(actual); err != nil {
			return fmt.Errorf("after %s, %w", formatDuration(within), err)
		}
	}
	if err != nil || s.narrator == nil {
		return err
	}
	if waited := s.cluster.Now() - began; waited == 0 {
		s.say("that holds already")
	} else {
		s.say("that holds, after %s", phrase.Time(waited))
	}
	return nil
}

// Expect fails the scenario unless a check holds.
type Expect struct {
	Check Check
}

func (c *Expect) form() form { return form{verb: "expect", tail: &c.Check} }

func (c *Expect) check(sc *scope) { c.Check.check(sc) }

func (c *Expect) run(_ context.Context, s *Session) error {
	if s.options.Lenient {
		return nil
	}
	return c.Check.Compare(s.source(c.Check.Subject))
}
