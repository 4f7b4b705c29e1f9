package script

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	machine "github.com/isrsim/isrsim/internal/base/memory"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/kafka"
)

// Options says how to run a scenario. The zero Options runs it as written, in silence.
type Options struct {
	// Kafka, Seed and Settings override the cluster's line.
	Kafka    string
	Seed     *uint64
	Settings kafka.Settings

	// Live runs on goroutines in real time. Paced makes simulated time follow the wall clock.
	Live, Paced bool

	// Output gets what show prints and, unless Quiet is set, each command and what it led to.
	Output io.Writer
	Quiet  bool
	// ToolOutput gets all that kafka-reassign-partitions prints, word for word.
	ToolOutput io.Writer
	// Listener hears every event, from the cluster's start.
	Listener func(event.Event)
	// Trace is called before each command runs, and what it returns after: with
	// nil, with the command's error, or with Kafka's refusal of an admin command.
	Trace func(Line) (done func(error))

	// ReadFile returns a file that a command names, such as a plan. Nil forbids files, as a server should. See [FilesBeside].
	ReadFile func(name string) ([]byte, error)

	// Rewindable has the cluster keep all its calls, however many, so that any [Mark] can be returned to.
	Rewindable bool

	// Disposable lets an interrupt close the cluster, if the step that is running would keep it waiting.
	Disposable bool

	// Lenient is for a scenario that has been edited. It skips every expect, carries on after
	// a wait that never comes true, and skips what does not apply, such as starting a running broker.
	Lenient bool
}

// Run checks the scenario, runs it on a new cluster and closes that. The report is
// empty if nothing ran. See [Session.Run] for the error.
func (s *Scenario) Run(ctx context.Context, options Options) (isrsim.Report, error) {
	session := NewSession(options)
	err := session.Run(ctx, s)
	if session.cluster == nil {
		return isrsim.Report{}, err
	}
	report := session.cluster.Report()
	if closeErr := session.Close(); err == nil {
		err = closeErr
	}
	return report, err
}

// Session runs commands against one cluster, which its first command starts.
// It is for one goroutine at a time, though its cluster is for any number.
type Session struct {
	options  Options
	narrator *narrate.Narrator // nil, and silent, unless someone is reading
	cluster  *isrsim.Cluster
	history  []Line
	shared   atomic.Pointer[isrsim.Cluster] // cluster, for other goroutines

	consumers   map[string][]*isrsim.Consumer // by group
	loads       map[string]pastLoad           // those that are running, by target
	interrupted bool                          // in its last run, and disposable
	forgetful   bool                          // see [Session.Forget]
	refusal     error                         // of the command that is running
	pending     *isrsim.Pending               // the last command, if that is an async produce
	checking    *scope                        // reused, since a search runs its commands one by one
	memory
}

// memory is what a session knows besides its cluster. Marks share it, so it has no handle, and its slices are only appended to.
type memory struct {
	pastLoads      []pastLoad
	committers     []string     // the groups that commit has named
	plan, proposal []kafka.Move // the last plan that was accepted, and the last that was generated

	lastError kafka.Error
	latency   Value // of the last produce that was waited for
	latest    Value // the answer to the last offset command
}

// NewSession returns a session with no cluster yet. Close it when it is done.
func NewSession(options Options) *Session {
	s := &Session{options: options, consumers: map[string][]*isrsim.Consumer{}, memory: memory{latency: Value{None: true}, latest: Value{None: true}}}
	s.loads = map[string]pastLoad{}
	if options.Output != nil && !options.Quiet {
		s.narrator = narrate.New(options.Output, options.Live || options.Paced)
	}
	return s
}

// Cluster returns the session's cluster, or nil before the first command. Any goroutine may call it.
func (s *Session) Cluster() *isrsim.Cluster { return s.shared.Load() }

// Scenario returns the lines that have run so far, without those that were refused as mistakes.
func (s *Session) Scenario() *Scenario { return &Scenario{Lines: slices.Clone(s.history)} }

// LinesFrom returns the lines of [Session.Scenario] from the nth on, which are read-only.
func (s *Session) LinesFrom(n int) []Line { return slices.Clip(s.history[n:]) }

// Forget is for a run of which only the outcome matters, once it has a cluster. The session then keeps
// no more lines, and the cluster has neither a journal nor a digest.
func (s *Session) Forget() {
	s.forgetful = true
	(*engine.Cluster)(s.cluster).Forget()
}

// Close closes the cluster.
func (s *Session) Close() error {
	if s.cluster == nil {
		return nil
	}
	if s.interrupted { // a million events may be waiting to be told
		defer time.AfterFunc(patience, s.narrator.Deafen).Stop()
	}
	defer s.narrator.Flush()
	return s.cluster.Close()
}

// Closed reports whether the session has a cluster that has closed.
func (s *Session) Closed() bool {
	return s.cluster != nil && (*engine.Cluster)(s.cluster).Look(func() error { return nil }) != nil
}

// Exec runs one line, as typed at a prompt. It does not repeat the line, and writes any warning to the output.
func (s *Session) Exec(ctx context.Context, text string) error {
	line, err := ParseLine(text)
	switch {
	case err != nil:
		return Errors{{Err: plainError{err}}}
	case line.Command == nil:
		s.history = append(s.history, line)
		return nil
	}
	sc := s.scope()
	lines := sc.walk(&Scenario{Lines: []Line{line}})
	if len(sc.mistakes) > 0 {
		return sc.mistakes
	}
	for _, warning := range sc.warned {
		s.print(warning.Error() + "\n")
	}
	return s.run(ctx, "", lines, false)
}

// Run checks all of a scenario and then runs it. It carries on after an expect that
// fails, and stops at any other error. The error is an [Errors]: it wraps [ErrFailed] if
// a check failed, and the context's error if that ended the run. What Kafka refuses is no error.
func (s *Session) Run(ctx context.Context, scenario *Scenario) error {
	sc := s.scope()
	lines := sc.walk(scenario)
	if len(sc.mistakes) > 0 {
		return sc.mistakes
	}
	s.options.Kafka = sc.options.Kafka
	return s.run(ctx, scenario.Name, lines, true)
}

func (s *Session) run(ctx context.Context, file string, lines []Line, echo bool) error {
	var errs Errors
	if s.options.Disposable {
		defer s.closeIfSlowToEnd(ctx)()
	}
	for _, line := range lines {
		if echo && s.narrator != nil {
			s.narrator.Line(phrase.HideSecrets(line.String()), line.Command != nil)
		}
		err := ctx.Err()
		if err == nil && line.Command != nil {
			err = s.runCommand(ctx, line)
			s.narrator.Flush()
		}
		if s.options.Disposable && ctx.Err() != nil && s.Closed() {
			err = ctx.Err() // whatever the command made of its cluster's closing
		}
		failed := errors.Is(err, ErrFailed)
		if (err == nil || failed) && !s.forgetful {
			s.history = append(s.history, line)
		}
		if err == nil || s.options.Lenient && s.cluster != nil && (failed || errors.Is(err, isrsim.ErrInvalid) && !errors.Is(err, machine.ErrExhausted)) {
			continue
		}
		errs = append(errs, &Error{File: file, Line: line.Number, Err: plainError{err}})
		if failed && echo && s.narrator != nil {
			s.narrator.Fail(s.cluster.Now(), err)
		}
		if !failed || !is[*Expect](line) {
			break
		}
	}
	return errs.orNil()
}

// patience is how long an interrupted session that is disposable goes on stepping, and then narrating.
const patience = 100 * time.Millisecond

// closeIfSlowToEnd closes the cluster a moment after ctx ends, unless stop has been called by then.
func (s *Session) closeIfSlowToEnd(ctx context.Context) (stop func()) {
	stopped, ended := make(chan struct{}), make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(ended)
		select {
		case <-stopped:
		case <-time.After(patience):
			if c := s.Cluster(); c != nil {
				s.narrator.Deafen()
				_ = c.Close() // it never fails
			}
		}
	})
	return func() {
		if close(stopped); !cancel() {
			<-ended
		}
		s.interrupted = ctx.Err() != nil
	}
}

func (s *Session) runCommand(ctx context.Context, line Line) error {
	if s.options.Trace == nil {
		return line.Command.run(ctx, s)
	}
	done := s.options.Trace(line)
	s.refusal = nil
	err := line.Command.run(ctx, s)
	done(cmp.Or(err, s.refusal))
	return err
}

// scope returns what is known before the next line. It asks the cluster, which others may have changed.
// The result is good until the next call.
func (s *Session) scope() *scope {
	if s.cluster == nil {
		return newScope(s.options)
	}
	if s.checking == nil {
		s.checking = newScope(s.options)
	}
	sc := s.checking
	sc.reset(s.options)
	sc.started, sc.session, sc.profile = true, s, s.cluster.Profile()
	sc.planned, sc.generated = s.plan != nil, s.proposal != nil
	c := (*engine.Cluster)(s.cluster)
	c.Inspect(func() {
		sc.dirs = c.Setup().Dirs
		for _, m := range c.Machines() {
			sc.brokers = append(sc.brokers, m.ID)
			sc.addRack(m.Rack)
		}
		sc.stored = c.Store().Image()
	})
	for _, load := range s.loads {
		sc.setLoad(load.command)
	}
	return sc
}

// outcome keeps Kafka's answer to a produce or an admin command for the error check, and returns any other error.
func (s *Session) outcome(err error) error {
	code, answered := errors.AsType[kafka.Error](err)
	if err != nil && (!answered || errors.Is(err, isrsim.ErrInvalid)) {
		return err
	}
	s.lastError, s.pending = code, nil
	return nil
}

// adminOutcome is outcome for a command whose refusal no event tells of.
func (s *Session) adminOutcome(err error) error {
	if other := s.outcome(err); other != nil || err == nil {
		return other
	}
	s.refusal = err
	s.say("refused: %v", err)
	return nil
}

// say adds a line to the narration, at the present time.
func (s *Session) say(format string, args ...any) {
	if s.narrator != nil {
		s.narrator.Say(s.cluster.Now(), format, args...)
	}
}

// print writes what was asked for, even when the session is quiet.
func (s *Session) print(text string) {
	if s.narrator != nil {
		s.narrator.Print(text)
	} else if s.options.Output != nil {
		narrate.New(s.options.Output, false).Print(text)
	}
}

// listener is nil if nobody listens, so that events cost nothing.
func (s *Session) listener() func(event.Event) {
	narrator, listener := s.narrator, s.options.Listener
	switch {
	case narrator == nil:
		return listener
	case listener == nil:
		return narrator.Observe
	}
	return func(e event.Event) {
		narrator.Observe(e)
		listener(e)
	}
}
