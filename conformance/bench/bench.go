// Package bench measures isrsim against its peers and its targets.
//
// A [Row] is one piece of work. Its two sides take turns, so whatever
// else the machine is doing slows both, and a [Result] compares their medians. Every
// side checks that its work was done: a quick wrong answer is an error.
package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Row is a piece of work, and what it is held to.
type Row struct {
	Name string
	Work string
	// Peer names what the work is compared with. Without one the target is for the figure itself.
	Peer   string
	Figure Figure
	Target Target
	// Slow rows take from many seconds to minutes, and run once.
	Slow bool

	subject, peer side
	// job is set if the peer is the release, and replaces both sides once there is a build of that.
	job job
}

// side does a row's work once.
type side func(context.Context, Scale) (Sample, error)

// Scale is the share of its full size at which work is done. Only 1 says anything about a target.
type Scale float64

func (s Scale) of(n int) int { return max(int(float64(n)*float64(s)), 1) }

func (s Scale) span(d time.Duration) time.Duration { return time.Duration(float64(d) * float64(s)) }

// Target is a bound on a ratio or a figure.
type Target struct {
	Bound   float64
	AtLeast bool
}

func atLeast(bound float64) Target { return Target{bound, true} }
func atMost(bound float64) Target  { return Target{bound, false} }

// Met reports whether a value is within the bound.
func (t Target) Met(value float64) bool {
	if t.AtLeast {
		return value >= t.Bound
	}
	return value <= t.Bound
}

// Rows returns every row.
func Rows() []Row { return slices.Concat(speedRows(), wireRows(), scaleRows(), growthRows()) }

// Select returns the rows that have one of the names, or begin with it and a hyphen. With no name it returns all.
func Select(names []string) ([]Row, error) {
	rows := Rows()
	for _, name := range names {
		if !slices.ContainsFunc(rows, func(row Row) bool { return row.goesBy(name) }) {
			var known []string
			for _, row := range rows {
				known = append(known, row.Name)
			}
			return nil, fmt.Errorf("there is no row %q: use %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(rows, func(row Row) bool { return len(names) > 0 && !slices.ContainsFunc(names, row.goesBy) }), nil
}

func (r Row) goesBy(name string) bool { return strings.HasPrefix(r.Name+"-", name+"-") }

// Run does the work and its peer's in turn, so many times each.
func (r Row) Run(ctx context.Context, rounds int, scale Scale) (Result, error) {
	if r.Slow {
		rounds = 1
	}
	result := Result{Row: r}
	turns := []struct {
		name    string
		work    side
		samples *[]Sample
	}{{"isrsim", r.subject, &result.Subject}, {r.Peer, r.peer, &result.Peer}}
	for range rounds {
		for _, turn := range turns {
			if turn.work == nil {
				continue
			}
			sample, err := turn.work(ctx, scale)
			if err != nil {
				return result, fmt.Errorf("%s: %s: %w", r.Name, turn.name, err)
			}
			*turn.samples = append(*turn.samples, sample)
		}
		slices.Reverse(turns) // neither always inherits the other's heap
	}
	return result, nil
}

// WithoutPeer returns the row with isrsim's side alone, for a profile.
func (r Row) WithoutPeer() Row {
	r.peer = nil
	return r
}
