package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/forecast"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

type blocker struct {
	Topic      string     `json:"topic"`
	Cause      string     `json:"cause"`
	Brokers    brokerList `json:"brokers"`
	Partitions []string   `json:"partitions"`
	ByDesign   bool       `json:"by_design"`
}

func (r *roll) report(v *verdict.Verdict, times []forecast.Estimate, full brokerList) {
	blockers, blocked := []blocker{}, map[string]bool{}
	for _, g := range group(r.harmed) {
		row, culprits := r.injuryRow(g), g.culprits()
		row.Text = fmt.Sprintf("When %s %s, %s", phrase.Pick(len(culprits), "broker", "one of brokers"), kafka.FormatBrokers(culprits)+" stops", row.Text)
		v.Rows, blocked[row.Topic] = append(v.Rows, row), true
		blockers = append(blockers, blocker{row.Topic, row.Cause, culprits, verdict.Names(row.Partitions), g[0].inSync != unharmed})
	}
	if len(full) > 0 {
		blockers = append(blockers, blocker{"", fullStart.cause, full, []string{}, false})
	}
	if at := slices.IndexFunc(r.batches, r.losesQuorum); at >= 0 {
		r.checkQuorum(v, r.batches[at])
		blockers = append(blockers, blocker{"", "quorum", r.batches[at], []string{}, r.down == nil})
	}
	if at := slices.IndexFunc(times, func(e forecast.Estimate) bool { return e.Never }); at >= 0 {
		v.Rows = append(v.Rows, verdict.Row{
			Level: verdict.Unsafe, Cause: "never-catches-up", Fix: "Let the brokers copy faster than producers write.",
			Text: fmt.Sprintf("Batch %d would never be in sync again. The bottleneck: %v", at+1, times[at].Bottleneck),
		})
		blockers = append(blockers, blocker{"", "never-catches-up", r.batches[at], []string{}, true})
	}
	for _, t := range r.topics {
		for _, state := range []harm{offline, refusing} {
			if ids := r.ailing[t.name][state]; ids != nil {
				row := alreadyRow(t, state, ids)
				row.Level, blocked[t.name] = verdict.Unsafe, true
				v.Rows, blockers = append(v.Rows, row), append(blockers, blocker{t.name, row.Cause, brokerList{}, verdict.Names(ids), false})
			}
		}
		if !blocked[t.name] {
			v.Rows = append(v.Rows, verdict.Row{Topic: t.name, Level: verdict.OK, Text: "No batch takes a partition offline, or makes one refuse acks=all."})
		}
	}
	v.Fields = append(v.Fields, verdict.Field{Key: "batches", Value: r.batches}, verdict.Field{Key: "blockers", Value: blockers})
}

func (r *roll) tabulate(v *verdict.Verdict, times []forecast.Estimate) {
	table := verdict.Table{
		Title: "Restart one batch at a time, and go on only when no partition is under-replicated:",
		Head:  []string{"BATCH", "BROKERS", "RACK", "CATCHING UP TAKES", "NOTE"},
	}
	blocking := map[int]map[string]bool{}
	for _, in := range r.harmed {
		n := r.batchOf[in.on[0]]
		if blocking[n] == nil {
			blocking[n] = map[string]bool{}
		}
		blocking[n][in.ID.Topic] = true
	}
	var millis []int64
	for n, batch := range r.batches {
		var notes []string
		if slices.Contains(r.down, batch[0]) {
			notes = append(notes, "down now: start it")
		}
		if r.isController(batch[0]) {
			notes = append(notes, "the controller")
		}
		if blocking[n] != nil {
			notes = append(notes, "harms "+phrase.Few(slices.Sorted(maps.Keys(blocking[n]))))
		}
		millis = append(millis, times[n].Likely.Milliseconds())
		table.Rows = append(table.Rows, []string{
			strconv.Itoa(n + 1), kafka.FormatBrokers(batch), cmp.Or(r.rack(batch[0]), "-"), times[n].String(), strings.Join(notes, "; "),
		})
	}
	v.Tables, v.Fields = append(v.Tables, table), append(v.Fields, verdict.Field{Key: "catch_up_ms", Value: millis})
}
