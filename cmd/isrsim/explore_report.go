package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/isrsim/isrsim/internal/app/explore"
	"github.com/isrsim/isrsim/outcome"
)

// An exploration is a search that has ended.
type exploration struct {
	search      explore.Search
	result      explore.Result
	took        time.Duration
	interrupted bool
	share       *shareJSON
	file        string // that the counterexample was written to
}

func (e exploration) text() string {
	var text strings.Builder
	r, j := e.result, e.json()
	shard := ""
	if e.search.Shards > 1 {
		shard = fmt.Sprintf(", shard %d/%d", e.search.Shard, e.search.Shards)
	}
	fmt.Fprintf(&text, "\nruns: %d (seed %d%s), %v simulated, in %v\n\n", r.Runs, e.search.Seed, shard, r.Simulated.Round(time.Second), e.took.Round(10*time.Millisecond))
	text.WriteString(j.tally())
	if r.Finding == nil {
		return text.String() + j.nothingFound()
	}
	return text.String() + j.finding() + writtenTo(e.file)
}

// finding serves merged shards too.
func (j explorationJSON) finding() string {
	text := fmt.Sprintf("Run %d breaks an invariant. Shrunk from %d commands to %d:\n\n%s", *j.Run, j.Drawn, j.Commands, j.Account)
	if j.Flaw != "" {
		text += "\n--skip-known searches past it.\n"
	}
	return text
}

func writtenTo(file string) string {
	if file == "" {
		return ""
	}
	return fmt.Sprintf("\nIt is written to %s, which \"isrsim run\" replays.\n", file)
}

// tally says what the runs reached, and what they did not report. It serves merged shards too.
func (j explorationJSON) tally() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "REACHED\tTIMES\tPER RUN")
	for situation := range (explore.Counts{}) {
		name := explore.Situation(situation).String()
		fmt.Fprintf(table, "%s\t%d\t%.2f\n", name, j.Reached[name], float64(j.Reached[name])/float64(max(j.Runs, 1)))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	text.WriteString("\n")
	if j.Abandoned > 0 {
		fmt.Fprintf(&text, "Runs abandoned, because a broker never finished stopping: %d.\n", j.Abandoned)
	}
	if j.PassedOver > 0 {
		fmt.Fprintf(&text, "Violations passed over, because the fix does not cure them: %d.\n", j.PassedOver)
	}
	for _, flaw := range explore.Flaws {
		if n := j.Skipped[flaw.Name]; n > 0 {
			fmt.Fprintf(&text, "Violations skipped, from Kafka's known flaw %s: %d.\n", flaw.Name, n)
		}
	}
	return text.String()
}

func (j explorationJSON) nothingFound() string {
	other := ""
	if len(j.Skipped)+j.PassedOver > 0 {
		other = "other "
	}
	if j.Reached[explore.Elections.String()] == 0 || j.Reached[explore.Acknowledged.String()] == 0 {
		return fmt.Sprintf("No %sviolation found, but these runs tested little: they had no election, or no acknowledged record.\n", other)
	}
	return fmt.Sprintf("No %sviolation found in these runs. That is not a proof: most schedules were not tried.\n", other)
}

// explorationJSON is also what merge reads. A new count needs a line in [merged.add].
type explorationJSON struct {
	Kafka       string            `json:"kafka"`
	Seed        uint64            `json:"seed"`
	Faults      []explore.Fault   `json:"faults"`
	Runs        int               `json:"runs"`
	SimulatedMS int64             `json:"simulated_ms"`
	Reached     map[string]int64  `json:"reached"`
	Abandoned   int               `json:"abandoned"`
	PassedOver  int               `json:"passed_over"`
	Skipped     map[string]int    `json:"skipped_known"`
	Interrupted bool              `json:"interrupted"`
	Violations  []jsonViolation   `json:"violations"`
	Run         *int              `json:"run,omitempty"`
	Commands    int               `json:"commands,omitempty"`
	Drawn       int               `json:"commands_drawn,omitempty"`
	Account     string            `json:"account,omitempty"`
	Story       string            `json:"story,omitempty"`
	Flaw        string            `json:"known_flaw,omitempty"`
	Writeback   explore.Writeback `json:"writeback,omitempty"`
	Scenario    string            `json:"scenario,omitempty"`
	Share       *shareJSON        `json:"search,omitempty"`
}

func (e exploration) json() explorationJSON {
	r, space := e.result, e.search.Space
	j := explorationJSON{
		Kafka: space.Profile.Version().String(), Seed: e.search.Seed, Faults: space.Faults, Runs: r.Runs, SimulatedMS: r.Simulated.Milliseconds(),
		Reached: map[string]int64{}, Abandoned: r.Abandoned, PassedOver: r.PassedOver, Skipped: r.Skipped, Interrupted: e.interrupted,
		Share: e.share,
	}
	for situation, n := range r.Counts {
		j.Reached[explore.Situation(situation).String()] = n
	}
	var violations []outcome.Violation
	if f := r.Finding; f != nil {
		violations, j.Run, j.Commands, j.Story, j.Scenario = f.Violations, &r.Run, f.Commands(), f.Story, f.Scenario().String()
		j.Drawn, j.Account = r.Drawn, f.String()
		if j.Writeback = f.Writeback; f.Flaw != nil {
			j.Flaw = f.Flaw.Name
		}
	}
	j.Violations = each(violations, violationJSON)
	return j
}

// progress keeps one line up to date on a terminal, and elsewhere adds a line now and then.
type progress struct {
	out          io.Writer
	terminal     bool
	began, shown time.Time
}

func newProgress(out io.Writer) *progress {
	p := &progress{out: out, began: time.Now(), shown: time.Now()}
	if file, ok := out.(*os.File); ok {
		info, err := file.Stat()
		p.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return p
}

func (p *progress) show(r explore.Result) {
	interval, end := 10*time.Second, "\n"
	if p.terminal {
		interval, end = 200*time.Millisecond, "\r"
	}
	switch {
	case r.Finding != nil && p.terminal:
		p.clear()
		fmt.Fprintf(p.out, "shrinking run %d\r", r.Run)
	case time.Since(p.shown) >= interval:
		p.shown = time.Now()
		p.clear()
		fmt.Fprintf(p.out, "%d runs, %.0f a second, %d elections%s", r.Runs, float64(r.Runs)/time.Since(p.began).Seconds(), r.Counts[explore.Elections], end)
	}
}

func (p *progress) clear() {
	if p.terminal {
		fmt.Fprint(p.out, "\x1b[K")
	}
}
