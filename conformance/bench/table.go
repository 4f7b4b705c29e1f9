package bench

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
)

// Format writes results, each as soon as it is known.
type Format struct {
	Head, Foot string
	Result     func(io.Writer, Result)
}

// Text is for a terminal.
var Text = Format{Result: func(w io.Writer, r Result) {
	fmt.Fprintf(w, "%s: %s\n", r.Row.Name, r.Row.Work)
	line := func(name string, of func(Clock) string) {
		if fmt.Fprintf(w, "  %-20s %22s", name, of(Wall)); of(CPU) != "-" {
			fmt.Fprintf(w, " %22s by CPU time", of(CPU))
		}
		fmt.Fprintln(w)
	}
	line("isrsim", r.figure(r.Subject))
	if len(r.Peer) > 0 {
		line(r.Row.Peer, r.figure(r.Peer))
		line("ratio", r.ratio)
	}
	if note := r.note(); note != "" {
		fmt.Fprintf(w, "  %s\n", note)
	}
	fmt.Fprintf(w, "  %s\n\n", strings.TrimSpace(r.target()+" "+r.Verdict()))
}}

// Markdown is the table in docs/evidence/performance.md.
var Markdown = Format{
	Head: "| Row | Work | isrsim | Peer | Ratio | By CPU time | Target | Verdict |\n|---|---|---|---|---|---|---|---|\n",
	Foot: "\n",
	Result: func(w io.Writer, r Result) {
		work, peer, ratio, byCPU := r.Row.Work, "", "", r.figure(r.Subject)(CPU)
		if len(r.Peer) > 0 {
			peer, ratio, byCPU = r.Row.Peer+": "+r.figure(r.Peer)(Wall), r.ratio(Wall), r.ratio(CPU)
		}
		if note := r.note(); note != "" {
			work += " (" + note + ")"
		}
		cells := []string{"`" + r.Row.Name + "`", work, r.figure(r.Subject)(Wall), peer, ratio, byCPU, r.target(), r.Verdict()}
		fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	},
}

func (r Result) note() string {
	if r.Row.Peer == theRelease && len(r.Peer) > 0 && r.Peer[0].Note != "" {
		return strings.TrimPrefix(r.Subject[0].Note+"; the release: "+r.Peer[0].Note, "; ")
	}
	return r.Subject[0].Note
}

func (r Result) figure(samples []Sample) func(Clock) string {
	return func(clock Clock) string {
		if clock == CPU && samples[0].Time[CPU] == 0 {
			return "-" // memory, or a recording
		}
		return r.Row.Figure.Format(r.Row.Figure.Median(samples, clock))
	}
}

func (r Result) ratio(clock Clock) string {
	if clock == CPU && r.Peer[0].Time[CPU] == 0 {
		return "-"
	}
	return formatRatio(r.Value(clock))
}

func (r Result) target() string {
	target, format := r.Row.Target, r.Row.Figure.Format
	if r.Row.Peer != "" {
		format = formatRatio
	}
	switch {
	case target == Target{}:
		return ""
	case target.AtLeast:
		return "≥ " + format(target.Bound)
	}
	return "≤ " + format(target.Bound)
}

// Machine describes the hardware and the toolchain. Only Linux names its processor.
func Machine() string {
	machine := fmt.Sprintf("%d cores, %s/%s, %s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	info, _ := os.ReadFile("/proc/cpuinfo") // other systems have none
	for line := range strings.Lines(string(info)) {
		if key, name, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(name) + ", " + machine
		}
	}
	return machine
}

// Load returns the load average of the last minute, or "unknown".
func Load() string {
	averages, _ := os.ReadFile("/proc/loadavg") // only Linux has it
	if fields := strings.Fields(string(averages)); len(fields) > 0 {
		return fields[0]
	}
	return "unknown"
}
