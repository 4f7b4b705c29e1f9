package isrtest

import (
	"context"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/app/explore"
	language "github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/scenario"
)

// source draws each of the generator's choices from rapid, so that each can shrink. A drawn seed could not.
type source struct{ t *rapid.T }

var coin = rapid.Bool()

// Choose tosses coins, because rapid's numbers lean towards the small.
func (s source) Choose(n int) int {
	tosses, fraction := bits.Len(uint(n-1)), 0
	if n&(n-1) != 0 {
		tosses += 2 // spare ones even out a range that is no power of two
	}
	for range tosses {
		if fraction <<= 1; coin.Draw(s.t, "") {
			fraction++
		}
	}
	return fraction * n >> tosses
}

// stepSource makes a step's choices from a fixed number of draws. How many choices a step needs depends on the
// cluster's state, so with a draw for each, deleting one step would change the meaning of all that follow.
//
// The first choice, the kind of move, shrinks as any number does. The details come from a seed, which
// shrinks only to 0, the simplest of each; [explore.Minimise] does the rest.
type stepSource struct {
	kind    int // out of stepKinds, or -1 once it is used
	details explore.Source
}

const stepKinds = 32

func newStepSource(t *rapid.T) *stepSource {
	s := &stepSource{kind: source{t}.Choose(stepKinds)}
	if seed := rapid.Uint64().Draw(t, ""); seed != 0 {
		s.details = explore.NewSource(seed, 0)
	}
	return s
}

func (s *stepSource) Choose(n int) (choice int) {
	if s.details != nil {
		choice = s.details.Choose(n)
	}
	if s.kind >= 0 {
		choice, s.kind = (s.kind*n+choice)/stepKinds, -1
	}
	return choice
}

// drawn is what rapid's log shows in place of many choices.
type drawn string

func (d drawn) GoString() string { return string(d) }

// draw makes many choices as one, which rapid can delete whole.
func draw(t *rapid.T, label string, choose func(*rapid.T) string) {
	t.Helper()
	rapid.Custom(func(t *rapid.T) drawn { return drawn(choose(t)) }).Draw(t, label)
}

func scenarioOf(commands []language.Command) *scenario.Scenario {
	return (*scenario.Scenario)(language.Seal(language.New(commands...)))
}

func oneLine(commands []language.Command) string {
	return strings.ReplaceAll(strings.TrimSpace(language.New(commands...).String()), "\n", "; ")
}

// Clusters generates scenarios that start a cluster and create its topic, and do no more. It panics if the config is wrong.
func Clusters(config Config) *rapid.Generator[*scenario.Scenario] {
	space := mustSpace(config)
	return rapid.Custom(func(t *rapid.T) *scenario.Scenario { return scenarioOf(space.DrawSetup(source{t})) })
}

// Schedules generates whole scenarios: a cluster, writes and faults, and the recovery from them.
// One ends early where a record is lost or logs diverge. It panics if the config is wrong.
func Schedules(config Config) *rapid.Generator[*scenario.Scenario] {
	space := mustSpace(config)
	return rapid.Custom(func(t *rapid.T) *scenario.Scenario {
		run := space.Start(context.Background(), space.DrawSetup(source{t}))
		defer run.Close()
		if run.Err() != nil {
			t.Fatalf("isrtest: %v", run.Err())
		}
		explore.NewGenerator(run, source{t}).Play()
		return scenarioOf(run.Script())
	})
}

func mustSpace(config Config) *explore.Space {
	space, err := config.space()
	if err != nil {
		panic(err) // as rapid's own generators do
	}
	return space
}

// rapid takes eight bytes of a fuzzer's input for each draw, and discards a case that runs out.
const (
	corpusSize  = 8
	corpusDraws = 1 << 10
	spareDraws  = 4 << 10
)

// Fuzz runs a property as a fuzz target. It seeds the corpus with inputs long
// enough for a whole schedule, and ends a shorter one with the simplest choices.
func Fuzz(f *testing.F, property func(*rapid.T)) {
	f.Helper()
	for seed := range uint64(corpusSize) {
		random := rand.NewPCG(seed, 0)
		var input []byte
		for range corpusDraws {
			input = binary.LittleEndian.AppendUint64(input, random.Uint64())
		}
		f.Add(input)
	}
	target, spare := rapid.MakeFuzz(property), make([]byte, 8*spareDraws)
	f.Fuzz(func(t *testing.T, input []byte) { target(t, slices.Concat(input, spare)) })
}
