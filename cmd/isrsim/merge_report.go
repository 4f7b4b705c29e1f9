package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/base/phrase"
)

// merged is the sum of a search's shards.
type merged struct {
	explorationJSON
	Of searchJSON `json:"merged"`
	// Complete is false if a shard is missing, or stopped short with no finding and no limit to explain it.
	Complete   bool  `json:"complete"`
	Missing    []int `json:"missing_shards"`
	Unfinished []int `json:"unfinished_shards"`
	// Findings are the results of the shards that have one, by the number of its run.
	Findings []explorationJSON `json:"findings"`
	Notes    []string          `json:"notes"`
}

func (f *shardFiles) merge() (*merged, error) {
	if len(f.results) == 0 {
		return nil, fmt.Errorf(`there is no result of "isrsim explore --json" to merge. %s`, strings.Join(f.notes[:min(len(f.notes), mostNotes)], " "))
	}
	first := f.results[0]
	best := make([]*shardResult, first.Share.Shards)
	for i, r := range f.results {
		if why := first.Share.differs(r.Share.searchJSON); why != "" {
			return nil, fmt.Errorf("%s and %s are not of one search: %s", first.place, r.place, why)
		}
		kept := &best[r.Share.Shard]
		if earlier := *kept; earlier == nil {
			*kept = &f.results[i]
		} else {
			if furtherThan(r, *earlier) {
				*kept = &f.results[i]
			}
			f.note("Shard %d is in both %s and %s. It counts once, from %s.", r.Share.Shard, earlier.place, r.place, (*kept).place)
		}
	}

	m := &merged{Of: first.Share.searchJSON, Missing: []int{}, Unfinished: []int{}, Findings: []explorationJSON{}, Notes: append([]string{}, f.notes...)}
	m.Kafka, m.Seed, m.Faults = first.Kafka, first.Seed, first.Faults
	m.Reached, m.Skipped, m.Violations = map[string]int64{}, map[string]int{}, []jsonViolation{}
	for shard, r := range best {
		if r == nil {
			m.Missing = append(m.Missing, shard)
		} else {
			m.add(r.explorationJSON)
		}
	}
	slices.SortFunc(m.Findings, func(a, b explorationJSON) int { return cmp.Compare(*a.Run, *b.Run) })
	for _, finding := range m.Findings {
		m.Violations = append(m.Violations, finding.Violations...)
	}
	m.Complete = len(m.Missing)+len(m.Unfinished) == 0
	return m, nil
}

// furtherThan compares two tries of one shard. They play the same runs in the same order, so the further has all of the other's.
func furtherThan(a, b shardResult) bool {
	if (a.Run == nil) != (b.Run == nil) {
		return a.Run != nil
	}
	return a.Runs > b.Runs || a.Runs == b.Runs && b.Interrupted && !a.Interrupted
}

func (m *merged) add(r explorationJSON) {
	m.Runs += r.Runs
	m.SimulatedMS += r.SimulatedMS
	m.Abandoned += r.Abandoned
	m.PassedOver += r.PassedOver
	m.Interrupted = m.Interrupted || r.Interrupted
	for name, n := range r.Reached {
		m.Reached[name] += n
	}
	for name, n := range r.Skipped {
		m.Skipped[name] += n
	}
	switch {
	case r.Run != nil:
		m.Findings = append(m.Findings, r)
	case r.Interrupted:
		m.Unfinished = append(m.Unfinished, r.Share.Shard)
	case r.Runs < r.Share.due():
		m.Notes = append(m.Notes, fmt.Sprintf("Shard %d reached its --time after %d of its %d runs.", r.Share.Shard, r.Runs, r.Share.due()))
	}
}

// mostNotes keeps the notes on a thousand shards from burying the verdict.
const mostNotes = 10

func (m *merged) text(written string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\nruns: %d (seed %d, %d of %s), %.1f hours simulated\n\n%s", m.Of.Command,
		m.Runs, m.Seed, m.Of.Shards-len(m.Missing), phrase.Count(m.Of.Shards, "shard"), float64(m.SimulatedMS)/float64(time.Hour.Milliseconds()), m.tally())
	for _, note := range m.Notes[:min(len(m.Notes), mostNotes)] {
		text.WriteString(note + "\n")
	}
	if more := len(m.Notes) - mostNotes; more > 0 {
		fmt.Fprintf(&text, "--json has %s.\n", phrase.Count(more, "more note"))
	}
	for _, f := range m.Findings {
		fmt.Fprintf(&text, "Run %d, in shard %d, breaks the invariant %s.\n", *f.Run, f.Share.Shard, f.Violations[0].Name)
	}
	if len(m.Findings) > 0 {
		text.WriteString("\n" + m.Findings[0].finding() + writtenTo(written))
	} else if m.Complete {
		text.WriteString(m.nothingFound())
	}
	if !m.Complete {
		text.WriteString(m.gaps())
	}
	return text.String()
}

func (m *merged) gaps() string {
	text := "\nThe search is not complete."
	if len(m.Missing) > 0 {
		text += fmt.Sprintf(" There is no result from %s %s.", phrase.Pick(len(m.Missing), "shard", "shards"), phrase.Few(m.Missing))
	}
	if n := len(m.Unfinished); n > 0 {
		text += fmt.Sprintf(" %s %s %s interrupted.", phrase.Pick(n, "Shard", "Shards"), phrase.Few(m.Unfinished), phrase.Pick(n, "was", "were"))
	}
	again := slices.Concat(m.Missing, m.Unfinished)
	return text + fmt.Sprintf("\nRun %s again, as in:\n\n  %s --shard %d/%d --json\n", phrase.Pick(len(again), "it", "each"), m.Of.Command, again[0], m.Of.Shards)
}
