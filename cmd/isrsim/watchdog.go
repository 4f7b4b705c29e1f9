package main

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/isrsim/isrsim/internal/app/console"
	"github.com/isrsim/isrsim/internal/base/memory"
)

const (
	// grace is how long an interrupted subcommand has to say what it got to.
	// The system needs the rest of a second to take back a large process's memory.
	grace = 600 * time.Millisecond
	// memoryInterval is too short for any work to use up the room that [memory.Ample] asks for.
	memoryInterval = 50 * time.Millisecond
)

var (
	// atPrompt is set once a terminal's prompt has taken over, where an interrupt ends only one command.
	atPrompt atomic.Bool
	// jsonBegun is set once the one object of --json is being written.
	jsonBegun atomic.Bool
)

// jsonOutput sets jsonBegun.
type jsonOutput struct{ io.Writer }

func (o jsonOutput) Write(p []byte) (int, error) {
	jsonBegun.Store(true)
	return o.Writer.Write(p)
}

// watched runs work that may not look up for seconds. It leaves that behind, and
// returns why, if it has not ended a moment after ctx has.
func watched(ctx context.Context, grace time.Duration, work func() int) (status int, left error) {
	done := make(chan int, 1)
	go func() { done <- work() }()
	select {
	case status = <-done:
		return status, nil
	case <-ctx.Done():
	}
	if atPrompt.Load() {
		return <-done, nil
	}
	select {
	case status = <-done:
		return status, nil
	case <-time.After(grace):
		return 0, ctx.Err()
	}
}

// withinMemory runs work that does not watch its own memory, such as reading a paste.
// It leaves that behind if ctx ends or the machine is full, so the process must end next.
func withinMemory[T any](ctx context.Context, work func() (T, error)) (T, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for ticks := time.Tick(memoryInterval); ctx.Err() == nil; <-ticks {
			if err := memory.Ample(0); err != nil {
				cancel(err)
			}
		}
	}()
	result, err := console.UnlessDone(ctx, work)
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, memory.ErrExhausted) {
		err = cause
	}
	return result, err
}
