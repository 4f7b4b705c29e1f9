package bench

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Clock is a way to time work.
type Clock int

const (
	// Wall is the time that passed.
	Wall Clock = iota
	// CPU is the processor time of the whole process, the garbage collector's included. A busy machine changes it far less.
	CPU
)

// Figure is the number that a row takes from a sample.
type Figure struct {
	of     func(Sample, Clock) float64
	Format func(float64) string
}

// rate is units of work a second.
func rate(unit string) Figure {
	return Figure{
		func(s Sample, c Clock) float64 { return s.Units / s.Time[c].Seconds() },
		func(v float64) string { return digits(v) + unit },
	}
}

var (
	// cost is the seconds that a unit of work takes.
	cost = Figure{func(s Sample, c Clock) float64 { return s.Time[c].Seconds() / s.Units }, formatSeconds}
	// speed is shown as the time that the work takes, and compared as a rate: a ratio of 4 is four times as fast.
	speed = Figure{rate("").of, func(v float64) string { return formatSeconds(1 / v) }}
	// memory is the bytes that a unit of work keeps.
	memory = Figure{func(s Sample, _ Clock) float64 { return float64(s.Bytes) / s.Units }, formatBytes}
)

// Result is a row's samples.
type Result struct {
	Row           Row
	Subject, Peer []Sample
}

// Median returns the middle figure of some samples.
func (f Figure) Median(samples []Sample, clock Clock) float64 {
	figures := make([]float64, len(samples))
	for i, s := range samples {
		figures[i] = f.of(s, clock)
	}
	slices.Sort(figures)
	return (figures[(len(figures)-1)/2] + figures[len(figures)/2]) / 2
}

// Value returns what the target bounds: isrsim's median, over the peer's if there is one.
func (r Result) Value(clock Clock) float64 {
	value := r.Row.Figure.Median(r.Subject, clock)
	if len(r.Peer) > 0 {
		value /= r.Row.Figure.Median(r.Peer, clock)
	}
	return value
}

// Verdict says whether the target was met. It is "met" only if it was by both clocks, and no sample fell short otherwise.
func (r Result) Verdict() string {
	switch {
	case r.Row.Peer == theRelease && len(r.Peer) == 0:
		return "not judged without -release"
	case r.Row.Target == (Target{}) || r.Row.Peer != "" && len(r.Peer) == 0:
		return "no target"
	}
	for _, s := range r.Subject {
		if s.Shortfall != "" {
			return "missed: " + s.Shortfall
		}
	}
	switch wall, cpu := r.Row.Target.Met(r.Value(Wall)), r.Row.Target.Met(r.Value(CPU)); {
	case wall && cpu:
		return "met"
	case wall:
		return "met by wall time only"
	case cpu:
		return "met by CPU time only"
	}
	return "missed"
}

// digits writes a number to three significant figures, with commas.
func digits(v float64) string {
	if v <= 0 || math.IsInf(v, 0) || math.IsNaN(v) {
		return fmt.Sprint(v)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64) // it parses what it wrote
	whole, fraction, found := strings.Cut(strconv.FormatFloat(rounded, 'f', -1, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if found {
		return whole + "." + fraction
	}
	return whole
}

func formatSeconds(v float64) string {
	return inUnits(v*float64(time.Second), 1000, "ns", "µs", "ms", "s")
}

func formatBytes(v float64) string { return inUnits(v, 1024, "B", "KiB", "MiB", "GiB") }

func formatRatio(v float64) string { return digits(v) + "×" }

func inUnits(v, step float64, units ...string) string {
	for ; v >= step && len(units) > 1; v /= step {
		units = units[1:]
	}
	return digits(v) + " " + units[0]
}
