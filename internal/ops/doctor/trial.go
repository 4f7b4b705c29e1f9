package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// Copy makes a new cluster on the manual clock, which stands where a snapshot's does. The caller closes it.
type Copy func(context.Context) (*engine.Cluster, error)

// The verdicts on a fix. Only the commands of a safe one are printed ready to run.
const (
	// Safe did its job, lost nothing and left no partition worse.
	Safe = "safe"
	// Costly did its job at a price, and no other way is known. Its commands are comments.
	Costly = "costly"
	// Withheld did harm or no good. Its commands are not printed.
	Withheld = "withheld"
	// Untried could not be played. Its commands are comments.
	Untried = "untried"
)

// Trial is what came of playing a fix on a copy of the cluster. It is zero if the fix changes nothing.
type Trial struct {
	Verdict string
	// Summary is a sentence, such as "Tried: in sync after 4 minutes, nothing lost."
	Summary string
	// Took is how long the fix needed to do its job, or zero if the trial ended before that.
	Took time.Duration
	// Lost counts the acknowledged records that it lost, where those are known. Worse has the partitions that it harmed.
	Lost  int64
	Worse []kafka.TopicPartition
	// Scenario is the fix as lines of a scenario.
	Scenario string
}

const (
	// Fixes that can affect the whole cluster get a copy each: at most mostAlone, and no more than copyBudget steps of the engine pay for.
	mostAlone, copyBudget = 24, 6_000_000
	// stepsPerPartition is what a partition costs to rebuild, in the time of such steps.
	stepsPerPartition = 100
	// mostLocal is how many fixes of single partitions or topics are tried.
	mostLocal = 1000
	// After totalBudget steps and fewestCopies, no more copies are made.
	totalBudget, fewestCopies = 3 * copyBudget, 4
)

var errTooMany = errors.New("there are too many fixes to try them all on a cluster of this size")

// attempt is a remedy, and all the advice that has it among its ways.
type attempt struct {
	remedy
	advice []*advice
	// results has one for each advice.
	results []result
}

// trials plays a diagnosis's advice on copies of the cluster.
type trials struct {
	*exam
	// spare is a copy on which nothing has been played, or nil.
	spare *engine.Cluster
	// alone is how many copies one round may use for fixes of the whole cluster.
	alone int
	// copies counts those made, and spent their steps.
	copies int
	spent  int64
	// unlike has the partitions that copies do not have as the snapshot does.
	unlike map[kafka.TopicPartition]bool
}

// tryAdvice fills in every finding's fix and last resort.
func (e *exam) tryAdvice() {
	all := e.gather()
	why := "the doctor was asked only for the causes"
	if e.copy != nil && all != nil {
		why = e.runTrials(all)
	}
	for _, a := range all {
		if a.results == nil {
			a.results = []result{{untried: why}}
		}
	}
	for _, a := range all {
		e.decide(a)
	}
	for i := range e.Findings {
		f := &e.Findings[i]
		if f.fix != nil {
			f.Fix, f.FixTrial = f.fix.text, f.fix.trial
		}
		if f.lastResort != nil {
			f.LastResort, f.LastResortTrial = f.lastResort.text, f.lastResort.trial
		}
		f.fix, f.lastResort = nil, nil
	}
}

// runTrials tries each advice's ways in turn, until one is safe. If there is no copy it returns why.
func (e *exam) runTrials(all []*advice) (why string) {
	t := &trials{exam: e}
	defer func() {
		if t.spare != nil {
			t.spare.Close()
		}
	}()
	c, err := t.peek()
	if err != nil {
		return "the cluster could not be copied: " + err.Error()
	}
	c.Inspect(func() {
		t.unlike = unlike(e.Snapshot, c)
		t.alone = int(min(max(copyBudget/(1+c.World().Delivered()+stepsPerPartition*int64(len(e.Partitions))), 1), mostAlone))
	})
	for _, a := range all {
		a.ways = append(a.ways, e.otherWays(a)...)
	}
	open := all
	for round := 0; open != nil; round++ {
		attempts := attemptsOf(open, round)
		t.playRound(attempts)
		for _, at := range attempts {
			for i, a := range at.advice {
				a.results = append(a.results, at.results[i])
			}
		}
		if round == 0 {
			t.retryAfterOthers(all)
		}
		open = filter(open, func(a *advice) bool { return a.safe() < 0 && round+1 < len(a.ways) })
	}
	t.retryAfterOthers(all)
	return ""
}

// peek returns the spare copy, on which the caller plays nothing.
func (t *trials) peek() (_ *engine.Cluster, err error) {
	if t.spare == nil && t.spent > totalBudget && t.copies >= fewestCopies {
		return nil, errTooMany
	}
	if t.spare == nil {
		t.copies++
		t.spare, err = t.copy(t.ctx)
	}
	return t.spare, err
}

// take returns a copy, which the caller closes.
func (t *trials) take() (*engine.Cluster, error) {
	c, err := t.peek()
	t.spare = nil
	return c, err
}

// discard closes a copy, and counts what it has cost.
func (t *trials) discard(c *engine.Cluster) {
	c.Inspect(func() { t.spent += c.World().Delivered() + stepsPerPartition*int64(len(t.Partitions)) })
	c.Close()
}

// attemptsOf returns the nth ways of some advice, each once.
func attemptsOf(open []*advice, n int) (attempts []*attempt) {
	known := map[string]*attempt{}
	for _, a := range open {
		lines := a.ways[n].scenario()
		if known[lines] == nil {
			known[lines] = &attempt{remedy: a.ways[n]}
			attempts = append(attempts, known[lines])
		}
		known[lines].advice = append(known[lines].advice, a)
	}
	return attempts
}

func (at *attempt) fail(r result) { at.results = slices.Repeat([]result{r}, len(at.advice)) }

// playRound gives every attempt its results.
func (t *trials) playRound(attempts []*attempt) {
	var local, general []*attempt
	for _, at := range attempts {
		at.fail(result{untried: errTooMany.Error()})
		c, err := t.peek()
		switch {
		case err != nil:
			at.fail(result{untried: err.Error()})
		case !at.finds(c):
			at.fail(result{untried: "the copy of the cluster does not have the fault that this mends", absent: true})
		case at.within.Topic != "":
			local = append(local, at)
		default:
			general = append(general, at)
		}
	}
	for _, batch := range disjoint(local) {
		t.play(nil, batch)
	}
	if len(general) > t.alone {
		// An operator would run all the fixes, but choose among the last resorts.
		isFix := func(at *attempt) bool {
			return slices.ContainsFunc(at.advice, func(a *advice) bool { return !a.isResort })
		}
		if fixes := filter(general, isFix); len(fixes) > 1 && t.playTogether(fixes) {
			general = slices.DeleteFunc(general, isFix)
		}
	}
	for _, at := range general[:min(len(general), t.alone)] {
		t.play(nil, []*attempt{at})
	}
}

// playTogether plays fixes on one copy. Harm could not be put down to any one of them, so it then reports false, and leaves them untried.
func (t *trials) playTogether(fixes []*attempt) bool {
	t.play(nil, fixes)
	harmed := slices.IndexFunc(fixes, func(at *attempt) bool { return at.results[0].harms != nil })
	if harmed >= 0 {
		why := "there are too many fixes to try one by one, and all together " + fixes[harmed].results[0].cost(t.Simulated)
		for _, at := range fixes {
			at.fail(result{untried: why})
		}
		return false
	}
	for _, at := range fixes {
		for i := range at.results {
			at.results[i].company = "with the other fixes"
		}
	}
	return true
}

// disjoint divides attempts into batches, within which no two can affect one partition. Each batch needs only one copy.
func disjoint(local []*attempt) (batches [][]*attempt) {
	// If some must be left out, let those in that the text shows: the first of each kind.
	type kind struct{ cause, brokers string }
	seen, rank := map[kind]int{}, map[*attempt]int{}
	for _, at := range local {
		f := at.advice[0].findings[0]
		k := kind{f.Cause, list(f.Brokers)}
		rank[at] = seen[k]
		seen[k]++
	}
	slices.SortStableFunc(local, func(a, b *attempt) int { return cmp.Compare(rank[a], rank[b]) })
	for left := local[:min(len(local), mostLocal)]; left != nil; {
		var batch, later []*attempt
		for _, at := range left {
			tp := kafka.TopicPartition(at.within)
			if slices.ContainsFunc(batch, func(in *attempt) bool { return in.within.holds(tp) || at.within.holds(kafka.TopicPartition(in.within)) }) {
				later = append(later, at)
			} else {
				batch = append(batch, at)
			}
		}
		if left = later; batch != nil {
			batches = append(batches, batch)
		}
	}
	return batches
}

// retryAfterOthers is for the fixes that failed alone. One may need another before it, as a broker needs the metadata store.
func (t *trials) retryAfterOthers(all []*advice) {
	fixes := filter(all, func(a *advice) bool { return !a.isResort })
	for left := t.alone; left > 0; left-- {
		var others []remedy
		for _, a := range fixes {
			if n := a.safe(); n >= 0 && !slices.ContainsFunc(others, func(r remedy) bool { return r.scenario() == a.ways[n].scenario() }) {
				others = append(others, a.ways[n])
			}
		}
		others = filter(others, func(r remedy) bool { return r.scenario() != "" })
		failed := filter(fixes, func(a *advice) bool {
			first := a.results[0]
			return a.safe() < 0 && first.untried == "" && !first.onlyAfterOthers && first.others < len(others)
		})
		if failed == nil {
			return
		}
		at := attemptsOf(failed, 0)[0]
		t.play(others, []*attempt{at})
		for i, a := range at.advice {
			alone, after := &a.results[0], at.results[i]
			switch alone.others = len(others); {
			case after.verdict() != Safe:
			case alone.harms != nil:
				alone.onlyAfterOthers = true
			default:
				*alone = after
				alone.company = "after the other fixes"
			}
		}
	}
}
