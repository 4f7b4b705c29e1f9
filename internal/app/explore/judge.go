package explore

import (
	"cmp"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// A violation is put down to a known flaw only by replays of its run:
//
//  1. It happens again with no cure, and is a harm that the flaw can do.
//  2. It vanishes with the flaw's cure.
//  3. The whole run breaks nothing with every cure on.
//
// A cure changes nothing until the run meets its flaw. From there on the replay is another run, in
// which an unrelated bug may vanish by luck. So in the second step the cure comes on as late as it
// can: when the partition was last settled, since no flaw that it met before can still do it harm.

// A subject is an invariant in one partition. Times and records differ between replays, so they count violations by this.
type subject struct {
	name      outcome.Invariant
	partition kafka.TopicPartition
}

// A breach is a subject's nth violation in a run, from 1.
type breach struct {
	subject
	nth int
}

// breachesOf names each of a run's violations, and counts them.
func breachesOf(violations []outcome.Violation) (breaches []breach, counts map[subject]int) {
	counts = map[subject]int{}
	for _, v := range violations {
		s := subject{v.Name, v.Partition}
		counts[s]++
		breaches = append(breaches, breach{s, counts[s]})
	}
	return breaches, counts
}

// judgement is what a run has found out about its violations.
type judgement struct {
	skipping  bool
	tolerated []outcome.Invariant
	flaws     map[breach]*Flaw // of all that have been judged; nil where no flaw explains it
	skipped   map[breach]bool
	// unsettled means that a loss has been skipped, and the cluster has not been let recover since.
	unsettled bool
	// despite is what the run breaks with every cure on, which keeps it from skipping a flaw that it has met.
	despite *Finding
}

// SkipKnown has the run leave out of its violations those that a known flaw explains, and go on after them.
func (r *Run) SkipKnown() { r.judgement.skipping = true }

// Tolerate has the run leave these invariants out of its violations.
func (r *Run) Tolerate(names []outcome.Invariant) { r.judgement.tolerated = names }

// Skipped returns the flaws whose violations the run has left out.
func (r *Run) Skipped() []*Flaw {
	return slices.DeleteFunc(slices.Clone(Flaws), func(f *Flaw) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(r.judgement.skipped)), func(b breach) bool { return r.judgement.flaws[b] == f })
	})
}

// standing returns the violations that have not been skipped, and which each is.
func (r *Run) standing() (violations []outcome.Violation, breaches []breach) {
	all := r.allViolations()
	if len(all) == 0 {
		return nil, nil
	}
	named, _ := breachesOf(all)
	for i, b := range named {
		if !r.judgement.skipped[b] {
			violations, breaches = append(violations, all[i]), append(breaches, b)
		}
	}
	return violations, breaches
}

// judge finds the flaw of each violation that is new, and skips it if the run is to.
func (r *Run) judge() {
	j := &r.judgement
	_, fresh := r.standing()
	if fresh = slices.DeleteFunc(fresh, func(b breach) bool { _, judged := j.flaws[b]; return judged }); len(fresh) == 0 || j.despite != nil {
		return
	}
	t := r.newTrial()
	for _, b := range fresh {
		if j.flaws[b] = t.flawOf(b); j.flaws[b] == nil {
			continue
		}
		switch cured := t.replay(0, t.uncured); {
		case cured.err != nil, !j.skipping && cured.counts[b.subject] > 0:
			j.flaws[b] = nil
		case !j.skipping:
		case cured.finding != nil:
			j.despite = cured.finding
		default:
			j.skipped[b], j.unsettled = true, j.unsettled || slices.Contains(lossInvariants, b.name)
		}
	}
}

// A trial replays the commands that a run has had so far.
type trial struct {
	run           *Run
	setup, faults []script.Command
	uncured       []*Flaw // the flaws whose cure the run lacks
	cases         map[breach]evidence
	replays       map[cures]replayed
}

// evidence is what a replay with no cure shows of a violation.
type evidence struct {
	harm harm
	at   int // how many of the faults it takes
	// settled is the last moment before it at which its partition was so, or else the start.
	settled moment
}

// A moment is before one of the faults, and has the counts of the violations until then.
type moment struct {
	at     int
	counts map[subject]int
}

// cures names a replay: the cures that come on before one of the faults, as a bit for each of the [Flaws].
type cures struct{ at, flaws int }

type replayed struct {
	counts  map[subject]int
	finding *Finding // only if the cures were on from the start
	err     error
}

func (r *Run) newTrial() *trial {
	t := &trial{run: r, setup: r.script[:r.setup], faults: r.Script()[r.setup:], cases: map[breach]evidence{}, replays: map[cures]replayed{}}
	if r.stall != nil {
		t.faults = r.script[r.setup:r.mending]
	}
	t.uncured = slices.DeleteFunc(slices.Clone(Flaws), func(f *Flaw) bool { return r.Cluster().Profile().Has(f.cure) })
	if len(t.uncured) > 0 {
		t.gatherEvidence()
	}
	return t
}

func (t *trial) start(setup []script.Command) *Run {
	r := t.run.space.startForOutcome(t.run.ctx, setup)
	r.Tolerate(t.run.judgement.tolerated)
	return r
}

func (t *trial) gatherEvidence() {
	r := t.start(t.setup)
	defer r.Close()
	settled := map[kafka.TopicPartition]moment{} // a stall has no partition, and so gets that of them all
	look := func(at int) {
		breaches, counts := breachesOf(r.allViolations())
		for _, b := range breaches {
			if _, seen := t.cases[b]; !seen {
				t.cases[b] = evidence{r.harmOf(b.subject, breaches), at, settled[b.partition]}
			}
		}
		all := true
		for _, topic := range r.Cluster().Topics() {
			for _, p := range topic.Partitions {
				if r.settled(p.Partition) {
					settled[p.Partition] = moment{at, counts}
				} else {
					all = false
				}
			}
		}
		if all {
			settled[kafka.TopicPartition{}] = moment{at, counts}
		}
	}
	for i, command := range t.faults {
		r.Do(command)
		look(i + 1)
	}
	if t.run.stall != nil {
		r.Recover(true)
		look(len(t.faults))
	}
}

// settled reports whether all of a partition's replicas are in its ISR, know its state, and have just its committed records.
func (r *Run) settled(tp kafka.TopicPartition) bool {
	p := r.Cluster().Partition(tp)
	state, err := p.State()
	return err == nil && state.Leader != kafka.NoBroker && len(state.ISR) == len(state.Replicas) && len(state.Adding)+len(state.Removing) == 0 &&
		!slices.ContainsFunc(state.Replicas, func(id kafka.BrokerID) bool {
			replica, err := p.Replica(id)
			return err != nil || replica.Believes == nil || replica.Believes.PartitionEpoch != state.PartitionEpoch ||
				replica.LEO != state.HW || replica.Proposed != nil
		})
}

// flawOf returns the flaw whose cure ends a violation, or one of several whose cures it takes.
func (t *trial) flawOf(b breach) *Flaw {
	e := t.cases[b]
	suspects := slices.DeleteFunc(slices.Clone(t.uncured), func(f *Flaw) bool { return f.harms&e.harm == 0 })
	if e.harm&(disorder|brokenTxn|aftermath) != 0 {
		e.settled = moment{} // what clients see may follow from any partition, and long after
	}
	vanishes := func(since moment, flaws ...*Flaw) bool {
		if len(flaws) == 0 {
			return false
		}
		cured := t.replay(since.at, flaws)
		return cured.err == nil && cured.counts[b.subject] <= since.counts[b.subject]
	}
	// With one flaw cured, a replay may meet another that does the same harm.
	decisive := func(since moment) *Flaw {
		return firstFlaw(suspects, func(f *Flaw) bool {
			others := slices.DeleteFunc(slices.Clone(t.uncured), func(other *Flaw) bool { return other == f })
			return vanishes(since, t.uncured...) && !vanishes(since, others...)
		})
	}
	if !vanishes(e.settled, suspects...) {
		return cmp.Or(decisive(e.settled), firstFlaw(suspects, func(f *Flaw) bool { return f.lingers && vanishes(moment{}, f) }))
	}
	alone := func(since moment) *Flaw {
		return firstFlaw(suspects, func(f *Flaw) bool { return vanishes(since, f) })
	}
	// Of two cures that would each do, the one that still does later is the nearer cause.
	for back := 1; len(suspects) > 1 && e.at-back > e.settled.at; back *= 2 {
		if later := (moment{e.at - back, e.settled.counts}); vanishes(later, suspects...) && alone(later) != nil {
			return alone(later)
		}
	}
	if f := alone(e.settled); f != nil {
		return f
	}
	return decisive(e.settled)
}

func firstFlaw(flaws []*Flaw, holds func(*Flaw) bool) *Flaw {
	if at := slices.IndexFunc(flaws, holds); at >= 0 {
		return flaws[at]
	}
	return nil
}

// replay plays the faults and then the recovery, with some flaws cured from one of the faults on.
func (t *trial) replay(at int, flaws []*Flaw) replayed {
	key := cures{at: at}
	for _, f := range flaws {
		key.flaws |= 1 << slices.Index(Flaws, f)
	}
	if known, ok := t.replays[key]; ok {
		return known
	}
	setup := t.setup
	cluster := edited(setup[0].(*script.Cluster), func(c *script.Cluster) { c.Settings = withCures(c.Settings, flaws) })
	if at == 0 {
		setup = spliced(setup, 0, 1, cluster)
	}
	r := t.start(setup)
	defer r.Close()
	for _, command := range t.faults[:at] {
		r.Do(command)
	}
	if at > 0 {
		r.err = cmp.Or(r.err, r.engine().SwitchCures(cluster.Settings))
	}
	for _, command := range t.faults[at:] {
		r.Do(command)
	}
	r.Recover(true)
	result := replayed{err: r.err}
	if r.err == nil {
		if _, result.counts = breachesOf(r.allViolations()); at == 0 {
			result.finding = r.finding("")
		}
	}
	t.replays[key] = result
	return result
}
