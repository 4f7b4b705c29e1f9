package isrtest

import (
	"cmp"
	"context"
	"errors"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/app/explore"
	language "github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/outcome"
	"github.com/isrsim/isrsim/scenario"
)

// Harness is the cluster of one test case, with the faults that befall it and the
// invariants that it must keep. It is for one goroutine, so that the case repeats.
type Harness struct {
	// Cluster is for the application to use. It is closed when the case ends.
	Cluster *isrsim.Cluster
	// Partition is the first partition of the first topic.
	Partition *isrsim.Partition

	run        *explore.Run
	generator  *explore.Generator
	invariants []invariant
	unsure     []event.Batch // written with no acknowledgement
}

type invariant struct {
	name  string
	check func() error
}

// New draws a cluster with its topic, and a mix of faults for this case.
func New(t *rapid.T, config Config) *Harness {
	t.Helper()
	space, err := config.space()
	if err != nil {
		t.Fatal(err)
	}
	for _, warning := range space.Warnings {
		t.Log(warning)
	}
	h := &Harness{}
	var setup []language.Command
	draw(t, "cluster", func(t *rapid.T) string {
		setup = space.DrawSetup(source{t})
		return oneLine(setup)
	})
	h.run = space.Start(context.Background(), setup)
	t.Cleanup(h.run.Close)
	if h.run.Err() != nil {
		t.Fatalf("isrtest: %v", h.run.Err())
	}
	h.run.WatchOutside()
	h.run.Tolerate(config.Tolerate)
	if config.SkipKnown {
		h.run.SkipKnown()
	}
	h.Cluster = h.run.Cluster()
	h.Cluster.Listen(func(e event.Event) {
		if failed, ok := e.(*event.Failed); ok {
			h.unsure = append(h.unsure, failed.Batch)
		}
	})
	topics := h.Cluster.Topics()
	if len(topics) == 0 {
		t.Fatal("isrtest: the base scenario leaves no topic")
	}
	h.Partition = h.Cluster.Partition(topics[0].Partitions[0].Partition)
	draw(t, "mix", func(t *rapid.T) string {
		h.generator = explore.NewGenerator(h.run, newStepSource(t))
		return h.generator.String()
	})
	return h
}

// Explore is a whole property: under any drawn writes and faults, the config keeps Kafka's invariants and then recovers.
func Explore(t *rapid.T, config Config) {
	t.Helper()
	h := New(t, config)
	t.Repeat(h.Actions(nil))
	h.Recover(t)
}

// Invariant adds one of the application's own, which [Harness.Check] checks from now on.
// For one that is checked at every event, use [isrsim.Cluster.AddInvariant].
func (h *Harness) Invariant(name string, check func() error) {
	h.invariants = append(h.invariants, invariant{name, check})
}

// Actions returns a map for [rapid.T.Repeat], in which half the steps are [Harness.Fault] and the
// rest are shared evenly among your own, whatever their names. [Harness.Check] follows each step,
// and then your own "" if there is one. With no actions of your own, the harness also writes records.
func (h *Harness) Actions(own map[string]func(*rapid.T)) map[string]func(*rapid.T) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(own)), func(name string) bool { return name == "" })
	h.generator.Quiet = len(names) > 0
	// rapid favours the actions that are early in the alphabet, so it is given only one.
	step := func(t *rapid.T) {
		t.Helper()
		var action func(*rapid.T)
		draw(t, "step", func(t *rapid.T) string {
			if len(names) == 0 || coin.Draw(t, "") {
				return h.move(t)
			}
			name := names[source{t}.Choose(len(names))]
			action = own[name]
			return name
		})
		if action != nil {
			action(t)
		}
	}
	check := func(t *rapid.T) {
		t.Helper()
		h.check(t)
		if own[""] != nil {
			own[""](t)
		}
		h.skipKnown(t)
	}
	return map[string]func(*rapid.T){"step": step, "": check}
}

// Fault is one action: it breaks something, mends something or lets time pass, in a few commands.
func (h *Harness) Fault(t *rapid.T) {
	t.Helper()
	draw(t, "step", h.move)
}

func (h *Harness) move(t *rapid.T) string {
	before := len(h.run.Script())
	h.generator.Move(newStepSource(t))
	return cmp.Or(oneLine(h.run.Script()[before:]), "nothing")
}

// Recover ends every fault, and waits until each partition has a leader, a full ISR and equal logs.
// If that takes longer than [Config.Recovery], it breaks the invariant "no-recovery". It ends with [Harness.Check].
// As after a real outage, the next request may still fail on a connection that lost packets.
func (h *Harness) Recover(t *rapid.T) {
	t.Helper()
	h.run.Recover(!h.generator.Quiet)
	h.Check(t)
}

// Scenario returns what has been done so far. The application's writes are in it as produce commands.
func (h *Harness) Scenario() *scenario.Scenario { return scenarioOf(h.run.Script()) }

// Check fails the case if one of Kafka's invariants or of the application's has been broken.
// Only then does [Config.SkipKnown] discard it, so a known flaw never excuses the application.
func (h *Harness) Check(t *rapid.T) {
	t.Helper()
	h.check(t)
	h.skipKnown(t)
}

func (h *Harness) check(t *rapid.T) {
	t.Helper()
	if err := h.run.Err(); errors.Is(err, isrsim.ErrTimeout) {
		t.Skipf("isrtest: %v", err)
	} else if err != nil {
		t.Fatalf("isrtest: %v", err)
	}
	if finding := h.run.Finding(); finding != nil {
		t.Log(counterexample{finding})
		fail(t, string(finding.Name), finding.Violations[0].Text)
	}
	for _, flaw := range h.run.Skipped() {
		t.Logf(`This case meets Kafka's known flaw %s. The setting "rule.cures": "on" gives a Kafka without it.`, flaw.Name)
	}
	for _, own := range h.invariants {
		if err := own.check(); err != nil {
			t.Log(h.account())
			fail(t, own.name, err.Error())
		}
	}
}

func (h *Harness) skipKnown(t *rapid.T) {
	t.Helper()
	if flaws := h.run.Skipped(); len(flaws) > 0 {
		t.Skipf("isrtest: this case meets Kafka's known flaw %s", flaws[0].Name)
	}
}

// maxStories keeps an account short.
const maxStories = 3

// account is for an invariant of the application's, of which the harness cannot tell the record. It gives
// the likely ones: those that were lost, and those that failed and are in no log.
func (h *Harness) account() string {
	var parts []string
	for _, loss := range h.Cluster.Report().Losses {
		parts = append(parts, loss.String())
	}
	var dropped []outcome.Story
	for _, batch := range h.unsure {
		if story, ok := h.Cluster.Partition(batch.Partition).Story(batch.First); ok && story.Fate == outcome.Dropped {
			dropped = append(dropped, story)
		}
	}
	slices.SortStableFunc(dropped, func(a, b outcome.Story) int { return len(b.Copies) - len(a.Copies) })
	for _, story := range dropped {
		parts = append(parts, story.String())
	}
	parts = append(parts[:min(len(parts), maxStories)], "# What Kafka went through, with the application's writes:\n"+h.Scenario().String())
	return "\n" + strings.Join(parts, "\n\n")
}

// counterexample minimises as it is printed, which rapid does only for the case that it ends on.
type counterexample struct{ finding *explore.Finding }

func (c counterexample) String() string {
	if ctx := context.Background(); c.finding.Replays(ctx) {
		return "\n" + explore.Minimise(ctx, c.finding, nil).String()
	}
	return "\n" + c.finding.String() + "\nThis scenario alone does not break the invariant, which needs something that only the test does."
}

// fail fails from a stack that spells the invariant's name. rapid tells failures apart by
// their traceback, and would otherwise shrink the breach of one invariant into that of another.
func fail(t *rapid.T, name, text string) {
	t.Helper()
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(name)) // a hash cannot fail
	const frames = 12               // rapid keeps 32
	descend(t, hash.Sum32()&(1<<frames-1)|1<<frames, name+": "+text)
}

func descend(t *rapid.T, path uint32, message string) {
	t.Helper()
	switch {
	case path == 1:
		t.Fatal(message)
	case path&1 == 0:
		descend(t, path>>1, message)
	default:
		descend(t, path>>1, message)
	}
}
