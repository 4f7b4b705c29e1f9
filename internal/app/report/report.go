// Package report writes a verdict or a diagnosis as one page that needs nothing else, with the cluster drawn by broker and rack.
package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"html/template"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/app/web"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

var (
	//go:embed report.html
	source string
	//go:embed report.css
	style string
)

const mark = `<meta name="generator" content="isrsim report">`

// IsReport reports whether a file that begins with head is a page of this package.
func IsReport(head string) bool { return strings.Contains(head, mark) }

// page is what report.html shows.
type page struct {
	Mark, Head, Map template.HTML
	// Answer is the first words of the headline, and Tone their colour.
	Answer, Tone, Headline string
	Missing                []verdict.Gap
	// Fine has the rows that are ok, which are folded away if there are others.
	Rows, Fine     []row
	Findings       []finding
	Tables         []verdict.Table
	Notes, Assumed []string
	Scenario       string
	Undrawn        int
	Account        string
}

type row struct {
	verdict.Row
	Anchors []string
	Shown   string
}

type finding struct {
	Title, Text string
	Anchors     []string
}

// Verdict returns the page of an answer about a cluster.
func Verdict(s *snapshot.Snapshot, v *verdict.Verdict) ([]byte, error) {
	p := page{Tone: "yes", Missing: v.Missing, Tables: v.Tables, Notes: v.Notes, Assumed: v.Assumed, Scenario: text(v.Scenario)}
	if p.Answer, p.Headline, _ = strings.Cut(v.Headline(), ": "); !v.Safe() {
		p.Tone = "no"
	} else if len(v.Missing) > 0 {
		p.Tone = "unsure"
	}
	d := newDrawing(s)
	for _, r := range v.Sorted() {
		shown := row{Row: r, Shown: text(r.Scenario)}
		if r.Level == verdict.Unsafe || r.Level == verdict.Allowed {
			shown.Anchors = d.note(string(r.Level)+": "+r.Cause, r.Partitions...)
		}
		if r.Level == verdict.OK {
			p.Fine = append(p.Fine, shown)
		} else {
			p.Rows = append(p.Rows, shown)
		}
	}
	for _, id := range v.Struck {
		d.struck[id] = cmp.Or(v.StruckAs, "in question")
	}
	return p.write(d)
}

// Diagnosis returns the page of the doctor's findings.
func Diagnosis(s *snapshot.Snapshot, diagnosis doctor.Diagnosis, all bool) ([]byte, error) {
	p := page{Answer: "No findings", Tone: "yes", Headline: doctor.Summary(s)}
	if n := len(diagnosis.Findings); n > 0 {
		p.Answer, p.Tone = phrase.Count(n, "finding"), "no"
	} else if len(diagnosis.Gaps)+len(s.Warnings) > 0 {
		p.Answer, p.Tone = "No findings, as far as the input shows", "unsure"
	}
	d := newDrawing(s)
	for left := diagnosis.Findings; len(left) > 0; {
		n := slices.IndexFunc(left, func(f doctor.Finding) bool { return f.Cause != left[0].Cause })
		if n < 0 {
			n = len(left)
		}
		var ids []kafka.TopicPartition
		for _, f := range left[:n] {
			if f.Partition.Topic != "" {
				ids = append(ids, f.Partition)
			}
		}
		p.Findings = append(p.Findings, finding{left[0].Cause, doctor.Diagnosis{Findings: left[:n]}.Text(all), d.note(left[0].Cause, ids...)})
		left = left[n:]
	}
	for _, gap := range diagnosis.Gaps {
		p.Findings = append(p.Findings, finding{Title: "Not checked", Text: gap.What + "\n" + gap.Commands})
	}
	return p.write(d)
}

func text(s *script.Scenario) string {
	if s == nil {
		return ""
	}
	return s.String()
}

func (p *page) write(d *drawing) ([]byte, error) {
	t, err := template.New("report").Parse(source)
	if err != nil {
		return nil, err
	}
	m, undrawn := d.finish()
	if p.Map, err = web.MapElement(m); err != nil {
		return nil, err
	}
	p.Mark, p.Head, p.Undrawn, p.Account = mark, web.MapHead(style), undrawn, d.known.Account()
	var out bytes.Buffer
	err = t.Execute(&out, p)
	return out.Bytes(), err
}
