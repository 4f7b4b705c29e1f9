package apptest

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/app/explore"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/sim/bubble"
	"github.com/isrsim/isrsim/outcome"
	"github.com/isrsim/isrsim/wire"
)

// The harness's own invariants.
const (
	failedAssertion outcome.Invariant = "assertion"
	panicked        outcome.Invariant = "panic"
	neverReturns    outcome.Invariant = "action-never-returns"
)

// run is one case. Its steps are taken on one goroutine, and the application has any number.
type run struct {
	*plan
	session *script.Session
	server  *wire.Server
	ctx     context.Context // the application's
	cancel  context.CancelFunc
	calls   int  // of actions
	final   bool // it is the one that will be printed
	strict  bool // a step that does not apply is a mistake, and is not just left out

	// These do not change once the application has started.
	actions            []*action
	processes          []*process
	always, eventually []invariant

	mu       sync.Mutex // never held across anything that waits
	started  bool
	names    []string
	cleanups []func()
	running  map[string]int // the application's goroutines that have not returned, by what they are
	taken    []*step
	result
}

// result is what has come of a case.
type result struct {
	schedule schedule
	broken   outcome.Invariant // the first, or ""
	why      string
	err      error // the test itself is wrong, or cannot go on
	log      []string
	report   isrsim.Report
	// withoutApp is a scenario that loses the same records by itself, or "".
	withoutApp string
}

type action struct {
	name string
	do   func(*Step)
	busy atomic.Bool
}

type invariant struct {
	name  string
	check func() error
}

// play runs a whole case, whose steps are taken by play.
func (r *run) play(setup []script.Command, start func(*Case), play func(*run)) result {
	r.session, r.running = script.NewSession(script.Options{Paced: true}), map[string]int{}
	defer r.session.Close() //nolint:errcheck // it never fails
	if err := r.open(setup); err != nil {
		return result{err: err}
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.begin(start)
	if r.check(); !r.over() {
		play(r)
	}
	r.recover()
	report := r.server.Report() // how clients close is a race, and no part of the case
	r.end()
	var withoutApp string
	if r.final && report.Lost > 0 {
		if s, err := r.server.Scenario(context.Background()); err == nil {
			withoutApp = s.String()
		}
	}

	schedule := r.soFar(setup)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.schedule, r.report, r.withoutApp = schedule, report, withoutApp
	return r.result
}

func (r *run) soFar(setup []script.Command) schedule {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := schedule{setup: setup}
	for _, step := range r.taken {
		s.steps = append(s.steps, *step)
	}
	return s
}

// open serves the cluster before it has any topic, so that the server sees all that happens to it.
func (r *run) open(setup []script.Command) (err error) {
	if _, ok := setup[0].(*script.Cluster); !ok {
		setup = slices.Insert(slices.Clone(setup), 0, script.Command(&script.Cluster{}))
	}
	if err = r.exec(setup[0]); err != nil {
		return err
	}
	if r.server, err = wire.Serve(r.session.Cluster(), wire.Options{InMemory: !r.TCP, DistinctRecords: true, Logf: r.logf}); err != nil {
		return err
	}
	for _, command := range setup[1:] {
		if err := r.exec(command); err != nil {
			return errors.Join(err, r.server.Close())
		}
	}
	if !r.TCP {
		(*engine.Cluster)(r.server.Cluster).Driver().NeverJump()
	}
	return nil
}

func (r *run) exec(command script.Command) error {
	return r.session.Run(context.Background(), script.New(command))
}

func (r *run) begin(start func(*Case)) {
	const starter = "the function that starts the application"
	r.spawn(starter, func() { start(&Case{r}) })
	if !r.await(func() bool { return len(r.unreturned()) == 0 }) {
		r.abort(fmt.Errorf("%s has not returned after %v: give what runs for good to Case.Process", starter, r.Recovery))
	}
	r.mu.Lock()
	r.started = true
	idle := len(r.actions)+len(r.processes) == 0
	r.mu.Unlock()
	if idle && !r.over() {
		r.abort(errors.New("the application has no action and no process, so there is nothing to test"))
	}
	for _, p := range r.processes {
		p.start()
		r.rest()
	}
}

// do takes a step, and reports whether it applied. source is nil unless an action's choices are still to be drawn.
func (r *run) do(s step, source explore.Source) bool {
	if r.over() {
		return false
	}
	taken := &step{command: s.command, verb: s.verb, name: s.name}
	r.mu.Lock()
	r.taken = append(r.taken, taken)
	r.mu.Unlock()
	applied, err := r.apply(s, taken, source)
	if errors.Is(err, script.ErrFailed) && r.strict {
		r.fail(failedAssertion, fmt.Sprintf("%v: %v", s, err))
	} else if err != nil && r.strict {
		r.abort(fmt.Errorf("%v: %w", s, err))
	}
	if !applied {
		r.mu.Lock()
		r.taken = r.taken[:len(r.taken)-1]
		r.mu.Unlock()
	}
	r.rest()
	r.check()
	return applied
}

func (r *run) apply(s step, taken *step, source explore.Source) (applied bool, _ error) {
	if wait, ok := s.command.(*script.Wait); ok && r.TCP {
		return true, r.waitOverTCP(wait.Duration)
	}
	if s.command != nil {
		err := r.exec(s.command)
		return err == nil || errors.Is(err, isrsim.ErrTimeout), err
	}
	if s.verb == doVerb {
		at := slices.IndexFunc(r.actions, func(a *action) bool { return a.name == s.name })
		if at < 0 {
			return false, errors.New("the application has no such action")
		}
		a := r.actions[at]
		if a.busy.Swap(true) {
			return false, nil
		}
		r.calls++
		call := &Step{r: r, id: r.calls, source: source, given: s.choices, step: taken}
		r.spawn("action "+a.name, func() {
			defer a.busy.Store(false)
			a.do(call)
		})
		return true, nil
	}
	at := slices.IndexFunc(r.processes, func(p *process) bool { return p.name == s.name })
	switch {
	case at < 0:
		return false, errors.New("the application has no such process")
	case s.verb == startVerb:
		return r.processes[at].start(), nil
	}
	return r.processes[at].stop(s.verb == crashVerb), nil
}

// Over TCP nothing tells when the clients have done all that they can, so they get some real time.
const (
	tcpRest = 20 * time.Millisecond
	tcpWait = 200 * time.Millisecond
)

func (r *run) rest() {
	if r.TCP {
		time.Sleep(tcpRest)
	} else {
		synctest.Wait()
	}
}

// waitOverTCP shares the clients' real time between the start of a long wait and its end, and jumps the middle.
func (r *run) waitOverTCP(d time.Duration) error {
	lived := min(d, tcpWait)
	time.Sleep(lived / 2)
	defer time.Sleep(lived / 2)
	return r.server.Wait(context.Background(), d-lived)
}

// await lets the application's time pass until done holds, for up to the time to recover.
func (r *run) await(done func() bool) bool {
	start := time.Now()
	for r.rest(); !done(); r.rest() {
		waited := time.Since(start)
		if waited >= r.Recovery {
			return false
		}
		time.Sleep(min(max(waited/4, 10*time.Millisecond), r.Recovery-waited))
	}
	return true
}

// recover ends the faults, and waits for the cluster and then for the application.
func (r *run) recover() {
	if r.over() {
		return
	}
	r.mendAll()
	r.rest()
	for _, p := range r.processes {
		p.start()
		r.rest()
	}
	if err := r.server.AwaitRecovery(context.Background(), r.space.Recovery); err != nil {
		r.fail(explore.NoRecovery, err.Error())
	}
	var name outcome.Invariant
	var amiss error
	r.await(func() bool {
		r.check()
		name, amiss = r.outstanding()
		return amiss == nil || r.over()
	})
	if amiss != nil {
		r.fail(name, fmt.Sprintf("%v after the faults ended: %v", r.Recovery, amiss))
	}
}

func (r *run) mendAll() {
	_ = r.server.Heal() // the cluster is open
	for _, b := range r.server.Brokers() {
		if kind, halted := revival(b.Status); halted {
			_ = r.exec(&script.Fault{Kind: kind, Broker: b.ID}) // a broker that does not come back shows in the recovery
		}
	}
}

func revival(status isrsim.Status) (_ event.FaultKind, halted bool) {
	if status == isrsim.Paused {
		return event.Resume, true
	}
	return event.Start, status == isrsim.Down
}

// outstanding returns what has yet to come true.
func (r *run) outstanding() (outcome.Invariant, error) {
	for _, a := range r.actions {
		if a.busy.Load() && !slices.Contains(r.Tolerate, neverReturns) {
			return neverReturns, fmt.Errorf("%s has not returned", a.name)
		}
	}
	return r.firstBroken(r.eventually)
}

func (r *run) firstBroken(invariants []invariant) (name outcome.Invariant, err error) {
	for _, own := range invariants {
		if name = outcome.Invariant(own.name); slices.Contains(r.Tolerate, name) {
			continue
		}
		returned := make(chan error, 1)
		r.spawn("invariant "+own.name, func() {
			defer close(returned)
			returned <- own.check()
		})
		select {
		case err = <-returned:
		case <-time.After(r.Recovery):
			r.abort(fmt.Errorf("invariant %s has not returned after %v: it should look at the application, and not wait for Kafka", name, r.Recovery))
			return "", nil
		}
		if err != nil {
			return name, err
		}
	}
	return "", nil
}

// check looks for a broken invariant, the checker's first: it knows more of the cause.
func (r *run) check() {
	cluster := (*engine.Cluster)(r.server.Cluster)
	var found []outcome.Violation
	cluster.Inspect(func() { found = append(cluster.Checker().Violations(), cluster.Checker().ClientViolations()...) })
	for _, v := range found {
		if !v.Warning {
			r.fail(v.Name, v.Text)
		}
	}
	if r.over() {
		return
	}
	if name, err := r.firstBroken(r.always); err != nil {
		r.fail(name, err.Error())
	}
}

// end stops the application, while the cluster still answers, and then the cluster.
func (r *run) end() {
	r.cancel()
	r.mendAll()
	gone := func() bool { return len(r.unreturned()) == 0 }
	r.await(gone) // a call that does not heed its context may end with its client
	for f := r.lastCleanup(); f != nil; f = r.lastCleanup() {
		r.spawn("a clean-up", f)
		r.await(func() bool { return !slices.Contains(r.unreturned(), "a clean-up") })
	}
	_ = r.server.Close() // it never fails
	if !r.await(gone) && !r.over() {
		r.abort(fmt.Errorf("%s has not returned, %v after its context ended:\n\n%s",
			strings.Join(r.unreturned(), " and "), r.Recovery, strings.Join(bubble.Stacks("apptest.(*run).spawn"), "\n\n")))
	}
	if !r.TCP {
		time.Sleep(time.Minute) // a bubble's clock stops with the test, and a closed client may leave goroutines asleep
	}
}

func (r *run) lastCleanup() (f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if n := len(r.cleanups) - 1; n >= 0 {
		f, r.cleanups = r.cleanups[n], r.cleanups[:n]
	}
	return f
}

// spawn runs the application's code, which may block, panic or end its goroutine.
func (r *run) spawn(what string, f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[what]++
	go func() {
		defer func() {
			if p := recover(); p != nil {
				r.fail(panicked, fmt.Sprintf("%s panics: %v\n\n%s", what, p, debug.Stack()))
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			r.running[what]--
		}()
		f()
	}()
}

func (r *run) unreturned() (all []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for what, n := range r.running {
		if n > 0 {
			all = append(all, what)
		}
	}
	slices.Sort(all)
	return all
}

func (r *run) fail(name outcome.Invariant, why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.broken == "" && !slices.Contains(r.Tolerate, name) {
		r.broken, r.why = name, why
	}
}

func (r *run) abort(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = err
	}
}

func (r *run) over() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.broken != "" || r.err != nil
}

func (r *run) logf(format string, args ...any) {
	line := phrase.Time(r.session.Cluster().Now()) + " " + fmt.Sprintf(format, args...)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log, line)
}
