package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// step is a comment, what it tells the operator to do, and commands that only look.
type step struct {
	say  string
	do   []action
	look []string
}

func do(say string, actions ...action) step    { return step{say: say, do: actions} }
func look(say string, commands ...string) step { return step{say: say, look: commands} }

// remedy is one way to deal with a finding.
type remedy struct {
	// name says what it is in a few words, such as "cancel the move".
	name  string
	steps []step
	// within is all that it can affect: a partition, a topic, or by default the cluster.
	within scope
	// hasPrice is set if it is known to have one, and is for when nothing else is left.
	hasPrice bool
}

type scope kafka.TopicPartition

const wholeTopic = -1

func (s scope) holds(tp kafka.TopicPartition) bool {
	return s.Topic == "" || s.Topic == tp.Topic && (s.Partition == wholeTopic || s.Partition == tp.Partition)
}

// then returns a remedy that goes on with another.
func (r remedy) then(next remedy) remedy {
	if r.name != "" && next.name != "" {
		next.name = r.name + ", and " + next.name
	}
	return remedy{name: cmp.Or(next.name, r.name), steps: slices.Concat(r.steps, next.steps)}
}

func (r remedy) actions() (all []action) {
	for _, s := range r.steps {
		all = append(all, s.do...)
	}
	return all
}

// scenario returns its lines. Remedies with the same lines share a trial.
func (r remedy) scenario() string {
	var lines []string
	for _, a := range r.actions() {
		lines = append(lines, a.lines()...)
	}
	return strings.Join(lines, "\n")
}

func (r remedy) includes(other remedy) bool {
	return strings.Contains("\n"+r.scenario()+"\n", "\n"+other.scenario()+"\n")
}

// finds reports whether a copy has the faults that the remedy mends.
func (r remedy) finds(c *engine.Cluster) (found bool) {
	c.Inspect(func() {
		stopped := false
		found = !slices.ContainsFunc(r.actions(), func(a action) bool {
			_, stops := a.(stop)
			_, starts := a.(start)
			m, mends := a.(mender)
			stopped = stopped || stops
			return mends && (!starts || !stopped) && !m.finds(c)
		})
	})
	return found
}

// disarmed begins a command that is printed as a comment. Unlike prose, it is never wrapped.
const disarmed = "#   "

// spell returns a remedy as a shell script. Unless it is armed, all that would change the cluster is a comment.
func (t tools) spell(r remedy, armed bool) string {
	var lines []string
	for _, s := range r.steps {
		if s.say != "" {
			lines = append(lines, "# "+strings.ReplaceAll(s.say, "\n", " "))
		}
		for _, a := range s.do {
			for _, command := range a.commands(t) {
				if !armed {
					command = disarmed + strings.ReplaceAll(command, "\n", "\n"+disarmed)
				}
				lines = append(lines, command)
			}
		}
		lines = append(lines, s.look...)
	}
	return strings.Join(lines, "\n")
}

// advice is a fix or a last resort, which many findings may share.
type advice struct {
	// ways are the remedies to choose from, the best first.
	ways     []remedy
	isResort bool
	findings []*Finding
	// results has what came of the ways that have been tried so far.
	results []result

	// text and trial are what its findings get.
	text  string
	trial Trial
}

func advise(ways ...remedy) *advice {
	if ways = filter(ways, func(r remedy) bool { return r.steps != nil }); ways == nil {
		return nil
	}
	return &advice{ways: ways}
}

// share returns the one copy of some advice. A dead broker can give a million partitions the same.
func (e *exam) share(a *advice, cause string, isResort bool) *advice {
	if a == nil || a.text != "" {
		return a
	}
	a.isResort, a.text = isResort, e.spell(a.ways[0], false)
	key := adviceKey{cause, a.text, len(a.ways), isResort}
	if same := e.advice[key]; same != nil {
		return same
	}
	e.advice[key] = a
	return a
}

type adviceKey struct {
	cause, text string
	ways        int
	isResort    bool
}

// gather gives all advice its findings, and returns that which changes something, in the order that it is printed.
func (e *exam) gather() (all []*advice) {
	for i := range e.Findings {
		f := &e.Findings[i]
		for _, a := range []*advice{f.fix, f.lastResort} {
			if a == nil {
				continue
			}
			if a.findings = append(a.findings, f); len(a.findings) == 1 && a.ways[0].actions() != nil {
				all = append(all, a)
			}
		}
	}
	return all
}

// safe returns the place of the first way that was found safe, or -1.
func (a *advice) safe() int {
	return slices.IndexFunc(a.results, func(r result) bool { return r.verdict() == Safe })
}

// decide chooses among the ways, by their results, and writes the advice.
func (e *exam) decide(a *advice) {
	chosen := a.safe()
	if chosen < 0 {
		chosen = a.leastBad()
	}
	way, r := a.ways[chosen], a.results[chosen]
	a.trial = Trial{r.verdict(), r.summary(e.Simulated), r.took, r.lost(e.Simulated), r.worse(), way.scenario()}
	if a.trial.Verdict == Costly && !r.onlyAfterOthers && !a.isOnlyWay(way) {
		a.trial.Verdict = Withheld
	}
	var parts []string
	for i, other := range a.results {
		if i != chosen && (other.harms != nil || a.trial.Verdict == Withheld && other.untried == "") {
			parts = append(parts, withheld(a.ways[i], other.summary(e.Simulated)))
		}
	}
	switch a.trial.Verdict {
	case Safe:
		parts = append(parts, e.spell(way, true), "# "+a.trial.Summary)
	case Withheld:
		parts = append(parts, withheld(way, a.trial.Summary))
	default:
		parts = append(parts, "# "+a.trial.Summary, e.spell(way, false))
	}
	a.text = strings.Join(parts, "\n")
}

func withheld(way remedy, summary string) string {
	return fmt.Sprintf("# Withheld (%s). %s", way.name, summary)
}

// leastBad is for when no way is safe. It prefers the cheapest that works, and then one that could not be tried.
func (a *advice) leastBad() (best int) {
	rank := func(r result) []int64 {
		order := slices.Index([]string{Costly, Untried, Withheld}, r.verdict())
		return []int64{int64(order), r.lost(true), int64(len(r.harms))}
	}
	for i, r := range a.results {
		if !r.absent && slices.Compare(rank(r), rank(a.results[best])) < 0 {
			best = i
		}
	}
	return best
}

// isOnlyWay reports whether a way that does harm is all that is left for some finding.
func (a *advice) isOnlyWay(way remedy) bool {
	return way.hasPrice || slices.ContainsFunc(a.findings, func(f *Finding) bool {
		return !a.isResort && (f.lastResort == nil || f.lastResort.safe() < 0)
	})
}
