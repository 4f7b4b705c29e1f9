package transcript

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

const (
	// attempts is how many seeds are tried. A replay's jitter differs from the run's, which matters in a close race.
	attempts = 8
	// slack is the most of a gap between steps that is kept, when a command took longer in the replay than in the run.
	slack = 50 * time.Millisecond
	// maxValue is the longest value that is written out. A batch with a longer one is given by its size.
	maxValue = 200
)

// Scenario returns a scenario that loses the records that the report has as lost. If none is found it returns the closest, and an error.
func (r Run) Scenario(ctx context.Context, report isrsim.Report) (*script.Scenario, error) {
	if r.err != nil {
		return nil, fmt.Errorf("the run cannot be saved: %w", r.err)
	}
	slices.SortStableFunc(r.steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	original := make([]kafka.RecordID, len(r.steps))
	for i, s := range r.steps {
		original[i] = s.first
	}
	want := r.lost(report, original)
	var closest *script.Scenario
	var closestLost int64
	for attempt := range uint64(attempts) {
		s, got, ids, err := r.replay(ctx, *r.cluster.Seed+attempt, report)
		switch {
		case err != nil:
			return nil, fmt.Errorf("replay the run: %w", err)
		case got.Lost == report.Lost && maps.Equal(r.lost(got, ids), want):
			return s, nil
		case closest == nil || max(got.Lost-report.Lost, report.Lost-got.Lost) < max(closestLost-report.Lost, report.Lost-closestLost):
			closest, closestLost = s, got.Lost
		}
	}
	return closest, fmt.Errorf("the replay does not lose the same records: it loses %d, and the run lost %d", closestLost, report.Lost)
}

// lost counts the lost records of each batch of the run. ids has the first id that each step's records have in this report.
func (r Run) lost(report isrsim.Report, ids []kafka.RecordID) map[batchID]int64 {
	counts := map[batchID]int64{}
	for i, s := range r.steps {
		var count int64
		for _, loss := range report.Losses {
			if s.batch == nil || loss.Partition != s.partition {
				continue
			}
			for _, lost := range loss.Records {
				from, to := max(lost.First, ids[i]), min(lost.First+kafka.RecordID(lost.Count), ids[i]+kafka.RecordID(s.batch.Count()))
				count += int64(max(to-from, 0))
			}
		}
		if count > 0 {
			counts[s.batchID] = count
		}
	}
	return counts
}

// replay writes the scenario as it runs it, because only then is it known how long each command takes.
func (r Run) replay(ctx context.Context, seed uint64, run isrsim.Report) (_ *script.Scenario, _ isrsim.Report, ids []kafka.RecordID, err error) {
	var lastSent kafka.RecordID
	session := script.NewSession(script.Options{Listener: func(e event.Event) {
		if sent, ok := e.(*event.Sent); ok {
			lastSent = sent.First
		}
	}})
	defer session.Close() //nolint:errcheck // it never fails
	do := func(command script.Command) {
		if err == nil {
			err = session.Run(ctx, script.New(command))
		}
	}
	var last, lastBegan time.Duration // the last step's time in the run, and in the replay
	reach := func(at time.Duration) {
		if err != nil {
			return
		}
		if d := (max(at, lastBegan+min(at-last, slack)) - session.Cluster().Now()).Round(time.Microsecond); d > 0 {
			do(&script.Wait{Duration: d})
		}
		last, lastBegan = at, session.Cluster().Now()
	}

	cluster := r.cluster
	cluster.Seed = &seed
	do(&cluster)
	for _, s := range r.steps {
		reach(s.at)
		do(s.asCommand())
		ids = append(ids, lastSent)
	}
	if reach(run.Simulated); err != nil {
		return nil, isrsim.Report{}, nil, err
	}
	report, written := session.Cluster().Report(), session.Scenario()
	expect := &script.Expect{Check: script.Check{Conditions: []script.Condition{{Key: "lost", Want: script.Value{Number: run.Lost}}}}}
	written.Lines = append(written.Lines, script.Line{Command: expect})
	return written, report, ids, nil
}

func (s step) asCommand() script.Command {
	if s.command != nil {
		return s.command
	}
	p := &script.Produce{Partition: s.partition, Acks: s.acks, Via: new(s.via), Async: true}
	if s.batch.Count() > 1 {
		p.Batch = s.batch.Count()
	}
	p.Skew = log.Entry{Batch: s.batch}.Timestamp()
	unwritable := func(text []byte) bool { return len(text) > maxValue || !utf8.Valid(text) }
	records := s.batch.Records()
	if records == nil || slices.ContainsFunc(records, func(r log.Record) bool { return unwritable(r.Value) || s.keyed && unwritable(r.Key) }) {
		p.Count, p.Size, p.DistinctKeys = s.batch.Count(), max(s.batch.ValueSize(), 1), s.batch.DistinctKeys()
		return p
	}
	// One command cannot have both values and tombstones, so there a tombstone is an empty value.
	p.Tombstone = s.keyed && !slices.ContainsFunc(records, func(r log.Record) bool { return r.Value != nil })
	for _, r := range records {
		if s.keyed {
			p.Keys = append(p.Keys, string(r.Key))
		}
		if !p.Tombstone {
			p.Values = append(p.Values, string(r.Value))
		}
	}
	return p
}
