package checker

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// job is what the jobs of one group have made of their input.
type job struct {
	counts outcome.Job
	inputs map[kafka.TopicPartition]*input
	// twice and never are its anomalies, or nil.
	twice, never *anomaly
}

// input is one partition that a job reads. Its sets hold offsets, since a log may have a record at two of them.
type input struct {
	job       *job
	ledger    *ledger
	written   set // their output is committed
	missing   set
	committed int64
	// owed is the output that has been handed to a producer, of records that were not written when last looked at.
	owed []derivation
	// targets is where the output has gone.
	targets []*ledger
}

// derivation is output that was made of as many consecutive records of an input.
type derivation struct {
	output span // ids
	ledger *ledger
	input  *input
	offset int64
	member string
	time   time.Duration
}

// outputs is the part of a [book] about the output of jobs.
type outputs struct {
	derivations bySource[derivation]
	// entered has the output outside any transaction that has been counted, and copies the offsets of its extra copies.
	entered, copies set
}

func (d derivation) records() span { return d.output }
func (d derivation) offsets() span { return span{d.offset, d.offset + d.output.size()} }

func (c *Checker) derived(e *event.Derived) {
	from, to := c.open(e.Input), c.open(e.Partition)
	if from == nil || to == nil {
		return
	}
	j := c.txns.jobs[e.Consumer]
	if j == nil {
		j = &job{counts: outcome.Job{Group: e.Consumer}}
		put(&c.txns.jobs, e.Consumer, j)
	}
	in := j.inputs[e.Input]
	if in == nil || in.ledger != from {
		in = &input{job: j, ledger: from}
		put(&j.inputs, e.Input, in)
	}
	if !slices.Contains(in.targets, to) {
		in.targets = append(in.targets, to)
	}
	d := derivation{idsOf(e.FirstOutput, e.Count), to, in, e.Offset, e.Member, e.Time}
	in.owed = append(in.owed, d)
	to.book().derivations.insert(d)
}

// derivationsOf returns those of some records that are output, cut to fit.
func (b *book) derivationsOf(ids ...span) (found []derivation) {
	for _, a := range ids {
		for _, d := range b.derivations.among(a) {
			part := d.output.clip(a)
			d.offset, d.output = d.offset+part.from-d.output.from, part
			found = append(found, d)
		}
	}
	return found
}

// plainOutput follows records outside any transaction, which count as soon as the HW passes them.
func (l *ledger) plainOutput(now time.Duration, r Range, extra bool) {
	switch b := l.txns; {
	case len(b.derivations) == 0:
	case extra:
		for _, offsets := range untold(&b.copies, set{r.offsets()}) {
			l.outputDecided(now, set{r.at(offsets).ids()}, true)
		}
	default:
		l.outputDecided(now, untold(&b.entered, set{r.ids()}), true)
	}
}

func (l *ledger) outputDecided(now time.Duration, ids set, commit bool) {
	var inputs []*input
	for _, d := range l.txns.derivationsOf(ids...) {
		if commit {
			d.input.write(now, d)
		}
		if !slices.Contains(inputs, d.input) {
			inputs = append(inputs, d.input)
		}
	}
	for _, in := range inputs {
		in.checkMissing(now)
	}
}

func (in *input) write(now time.Duration, d derivation) {
	j, again := in.job, set{d.offsets()}.and(in.written)
	j.counts.Written, j.counts.Duplicated = j.counts.Written+d.output.size()-again.size(), j.counts.Duplicated+again.size()
	in.written.add(d.offsets())
	if in.missing.remove(d.offsets()); len(again) == 0 {
		return
	}
	if j.twice == nil {
		j.twice = d.ledger.newAnomaly(now, outcome.NotExactlyOnce,
			fmt.Sprintf("job %s commits ", j.counts.Group), fmt.Sprintf(" of %v, the output of records whose output it has committed before", d.ledger.name))
		j.twice.job, j.twice.notes = j, in.attempts(again[0].from)
	}
	if j.twice.ledger == d.ledger {
		for _, offsets := range again {
			j.twice.gather(set{{d.output.from + offsets.from - d.offset, d.output.from + offsets.to - d.offset}})
		}
	}
}

func (c *Checker) jobCommitted(e *event.CommitAnswered) {
	if j := c.txns.jobs[e.Group]; j != nil && e.Err == kafka.NoError {
		for _, o := range e.Offsets {
			if in := j.inputs[o.Partition]; in != nil {
				in.committed = o.Offset
				in.checkMissing(e.Time)
			}
		}
	}
}

// checkMissing looks for records behind the group's offset whose output is not written, and is not waiting for a marker or the HW either.
func (in *input) checkMissing(now time.Duration) {
	var behind, coming set
	in.owed = slices.DeleteFunc(in.owed, func(d derivation) bool {
		if in.written.contains(d.offsets()) {
			return true
		}
		behind.add(d.offsets().clip(span{0, in.committed}))
		if output := (set{d.output}).minus(d.ledger.txns.aborted); len(d.ledger.nowhere(output)) < len(output) {
			coming.add(d.offsets())
		}
		return false
	})
	missing := untold(&in.missing, behind.minus(coming).minus(in.written))
	if len(missing) == 0 {
		return
	}
	j, l := in.job, in.ledger
	if j.never == nil {
		j.never = l.newAnomaly(now, outcome.NotExactlyOnce, fmt.Sprintf("job %s has committed past ", j.counts.Group), fmt.Sprintf(" of %v, without any output", l.name))
		j.never.job, j.never.undone = j, func() bool { return j.report().Missing == 0 }
		j.never.notes = append(in.attempts(missing[0].from), step{now, fmt.Sprintf("the group's offset in %v was %d, so no job will read it again", l.name, in.committed)})
	}
	for _, offsets := range missing {
		for r := range l.lastLeader.within(offsets) {
			if j.never.ledger == l {
				j.never.gather(set{r.ids()})
			}
		}
	}
}

// attempts tells of each time that a record of the input was processed, and what came of it.
func (in *input) attempts(offset int64) (steps []step) {
	for _, l := range in.targets {
		for _, d := range l.txns.derivations.all() {
			if d.input != in || d.offsets().clip(one(offset)).size() <= 0 {
				continue
			}
			id := one(d.output.from + offset - d.offset)
			text := fmt.Sprintf("%s processed offset %d of %v, and its output ", phrase.Consumer(in.job.counts.Group, d.member), offset, in.ledger.name)
			steps = append(steps, step{d.time, text + l.outputFate(id)})
		}
	}
	return steps
}

func (l *ledger) outputFate(id span) string {
	var places []int64
	for _, c := range l.copies(id) {
		if c.Removed == nil && !slices.Contains(places, c.Offset) {
			places = append(places, c.Offset)
		}
	}
	if len(places) == 0 {
		return "is in no log"
	}
	text := fmt.Sprintf("went to %s %s of %v", phrase.Pick(len(places), "offset", "offsets"), phrase.Few(places), l.name)
	entries := l.txns.among(id)
	switch {
	case len(entries) == 0:
		return text + ", outside any transaction"
	case l.txns.committed.overlaps(id):
		return text + ", and was committed with " + entries[0].write.txn.name()
	}
	return text + ", but was not committed with " + entries[0].write.txn.name()
}

func (j *job) headline(a *anomaly) string {
	counts := j.report()
	if a == j.twice {
		return fmt.Sprintf("Job %s did not write its output exactly once: it has %s. This is the first.", counts.Group, phrase.Count(counts.Duplicated, "duplicate"))
	}
	return fmt.Sprintf("Job %s did not write its output exactly once: that of %s is missing. This was the first.", counts.Group, phrase.Count(counts.Missing, "record"))
}

// report counts output that the cluster has lost as missing too.
func (j *job) report() outcome.Job {
	counts := j.counts
	for _, in := range j.inputs {
		counts.Missing += in.missing.size()
		for _, l := range in.targets {
			var lost set
			for _, d := range l.txns.derivationsOf(l.lost...) {
				if d.input == in {
					lost.addAll(set{d.offsets()}.and(in.written))
				}
			}
			counts.Written, counts.Missing = counts.Written-lost.size(), counts.Missing+lost.size()
		}
	}
	return counts
}

// Jobs returns the counts of each group that has written output, by name.
func (c *Checker) Jobs() (all []outcome.Job) {
	for _, name := range slices.Sorted(maps.Keys(c.txns.jobs)) {
		all = append(all, c.txns.jobs[name].report())
	}
	return all
}

// Job returns the counts of one group.
func (c *Checker) Job(group string) outcome.Job {
	if j := c.txns.jobs[group]; j != nil {
		return j.report()
	}
	return outcome.Job{Group: group}
}
