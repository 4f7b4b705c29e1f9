package apptest

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/app/explore"
	"github.com/isrsim/isrsim/wire"
)

// Case is one run of the application against a cluster of its own. It is safe for concurrent use, but actions,
// processes and invariants can be added only by the function that starts the application.
//
// It has the methods of [testing.T] that assertion libraries need, so give those the Case, and not the
// test. A failed assertion then fails this case, which can be shrunk.
type Case struct{ r *run }

// Dialer connects to a broker. franz-go's Dialer option takes one, and so do kafka-go's Dial and DialFunc.
type Dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// Addrs returns the brokers' addresses, for a client's bootstrap list.
func (c *Case) Addrs() []string { return c.r.server.Addrs() }

// Dial is the [Dialer] for clients that are part of no [Case.Process]. Every client needs a Dialer, unless [Config.TCP] is set.
func (c *Case) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.r.server.Dial(ctx, network, address)
}

// Server returns the case's cluster, for an invariant to look at.
func (c *Case) Server() *wire.Server { return c.r.server }

// Values returns what a consumer of committed records would find in a topic, one partition after another.
// It fails while a partition has no leader, so it is for [Case.Eventually].
func (c *Case) Values(topic string) (values []string, _ error) {
	state, err := c.r.server.Topic(topic).State()
	if err != nil {
		return nil, err
	}
	for _, p := range state.Partitions {
		records, err := c.r.server.Partition(p.Partition).Visible()
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			values = append(values, string(record.Value))
		}
	}
	return values, nil
}

// Context ends when the case does, just before its clean-up.
func (c *Case) Context() context.Context { return c.r.ctx }

// Cleanup has f called when the case ends, last added first. Close your clients here: a case must leave no goroutine behind.
func (c *Case) Cleanup(f func()) {
	c.r.mu.Lock()
	defer c.r.mu.Unlock()
	c.r.cleanups = append(c.r.cleanups, f)
}

// Action adds something that the application's users do. Each call has a goroutine of its own, so it may
// wait for Kafka while the faults go on. Different actions overlap, but no action overlaps itself.
// One that has not returned by the end of the recovery breaks the invariant "action-never-returns".
func (c *Case) Action(name string, do func(*Step)) {
	c.add(name, do == nil, func(r *run) { r.actions = append(r.actions, &action{name: name, do: do}) })
}

// Process adds a part of the application that runs until ctx ends, such as a consumer. The harness stops it,
// crashes it and starts it again, and starts it again after a second if it returns by itself.
//
// A crash closes the connections that were made with dial and refuses new ones, so that the
// process cannot say goodbye to Kafka. The [context.Cause] of ctx is then [ErrCrashed].
// A process that does not stop within 30 seconds is crashed, and 5 seconds after a crash
// main may be called again even if the last call has not returned.
func (c *Case) Process(name string, main func(ctx context.Context, dial Dialer) error) {
	c.add(name, main == nil, func(r *run) {
		r.processes = append(r.processes, &process{r: r, name: name, number: 1 + len(r.processes), main: main})
	})
}

// Always adds an invariant that is checked after every step.
func (c *Case) Always(name string, check func() error) {
	c.add(name, check == nil, func(r *run) { r.always = append(r.always, invariant{name, check}) })
}

// Eventually adds an invariant that has to come true within [Config.Recovery], once the faults have ended and every action has returned.
func (c *Case) Eventually(name string, check func() error) {
	c.add(name, check == nil, func(r *run) { r.eventually = append(r.eventually, invariant{name, check}) })
}

var validName = regexp.MustCompile(`^[^\s\pC]+$`)

func (c *Case) add(name string, isNil bool, add func(*run)) {
	r := c.r
	r.mu.Lock()
	var mistake string
	switch {
	case r.started:
		mistake = "was added after the application had started: add it in the function that starts the application"
	case !validName.MatchString(name):
		mistake = `cannot be a name: use one word, such as "place-order"`
	case slices.Contains(r.names, name):
		mistake = "is the name of two things"
	case isNil:
		mistake = "has a nil function"
	default:
		r.names = append(r.names, name)
		add(r)
	}
	r.mu.Unlock()
	if mistake != "" {
		r.abort(fmt.Errorf("%q %s", name, mistake))
	}
}

// Logf adds a line to the case's log, which is printed if this is the case that a failure has been shrunk to.
func (c *Case) Logf(format string, args ...any) { c.r.logf(format, args...) }

// Errorf breaks the invariant "assertion".
func (c *Case) Errorf(format string, args ...any) {
	c.r.fail(failedAssertion, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

// FailNow breaks the invariant "assertion", and ends the calling goroutine.
func (c *Case) FailNow() {
	c.Errorf("FailNow was called")
	runtime.Goexit()
}

// Fatalf is [Case.Errorf] and then [Case.FailNow].
func (c *Case) Fatalf(format string, args ...any) {
	c.Errorf(format, args...)
	c.FailNow()
}

// Step is one call of an action. It is for that call's goroutine.
type Step struct {
	r      *run
	id     int
	source explore.Source // nil in a replay
	given  []int          // the choices that a replay has yet to make
	step   *step
}

// Context is [Case.Context].
func (s *Step) Context() context.Context { return s.r.ctx }

// ID counts the calls of all the case's actions, from 1. Use it to make each record unique.
func (s *Step) ID() int { return s.id }

// Choose returns a number from 0 to n-1. Unlike any other random number it is kept in the scenario, and shrinks towards 0.
func (s *Step) Choose(n int) (choice int) {
	if n < 1 {
		s.r.abort(fmt.Errorf("action %s calls Choose(%d), but there must be something to choose from", s.step.name, n))
		runtime.Goexit()
	}
	if s.source != nil {
		choice = s.source.Choose(n)
	} else if len(s.given) > 0 {
		choice, s.given = s.given[0]%n, s.given[1:]
	}
	s.r.mu.Lock()
	defer s.r.mu.Unlock()
	s.step.choices = append(s.step.choices, choice)
	return choice
}
