// Package report writes a verdict or a diagnosis as one page that needs nothing else, with the cluster drawn by broker and rack.
package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/app/web"
	"github.com/isrsim/isrsim/internal/app/web/clustermap"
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
	// Struck says which brokers the map crosses out although they are up.
	Struck  string
	Undrawn int
	Account string

	// unanchored has the partitions on the map that do not yet lead to a place on the page.
	unanchored map[string]bool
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
	if err := p.draw(clustermap.OfVerdict(s, v)); err != nil {
		return nil, err
	}
	if v.Struck != nil {
		p.Struck = "The question is about " + phrase.Brokers(v.Struck) + ", which the map crosses out."
	}
	for _, r := range v.Sorted() {
		shown := row{Row: r, Shown: text(r.Scenario)}
		if r.Level == verdict.Unsafe || r.Level == verdict.Allowed {
			shown.Anchors = p.anchor(r.Partitions)
		}
		if r.Level == verdict.OK {
			p.Fine = append(p.Fine, shown)
		} else {
			p.Rows = append(p.Rows, shown)
		}
	}
	return p.write(s)
}

// Diagnosis returns the page of the doctor's findings.
func Diagnosis(s *snapshot.Snapshot, diagnosis doctor.Diagnosis, all bool) ([]byte, error) {
	p := page{Answer: "No findings", Tone: "yes", Headline: "nothing is wrong.", Account: doctor.Summary(s)}
	if n := len(diagnosis.Findings); n > 0 {
		p.Answer, p.Tone = phrase.Count(n, "finding"), "no"
	} else if len(diagnosis.Gaps)+len(s.Warnings) > 0 {
		p.Headline, p.Tone = "nothing is wrong, as far as the input shows.", "unsure"
	}
	if err := p.draw(clustermap.OfDiagnosis(s, diagnosis)); err != nil {
		return nil, err
	}
	var causes []string
	for left := diagnosis.Findings; len(left) > 0; {
		n := slices.IndexFunc(left, func(f doctor.Finding) bool { return f.Cause != left[0].Cause })
		if n < 0 {
			n = len(left)
		}
		var ids []kafka.TopicPartition
		for _, f := range left[:n] {
			ids = append(ids, f.Partition)
		}
		p.Findings = append(p.Findings, finding{left[0].Cause, doctor.Diagnosis{Findings: left[:n]}.Text(all), p.anchor(ids)})
		causes, left = append(causes, left[0].Cause), left[n:]
	}
	if causes != nil {
		p.Headline = strings.Join(causes, ", ") + "."
	}
	for _, gap := range diagnosis.Gaps {
		p.Findings = append(p.Findings, finding{Title: "Not checked", Text: gap.What + "\n" + gap.Commands})
	}
	return p.write(s)
}

func text(s *script.Scenario) string {
	if s == nil {
		return ""
	}
	return s.String()
}

func (p *page) draw(m *clustermap.Map, undrawn int) (err error) {
	p.Undrawn, p.unanchored = undrawn, map[string]bool{}
	for _, drawn := range m.Partitions {
		p.unanchored[drawn.Name] = true
	}
	p.Map, err = web.MapElement(m)
	return err
}

// anchor returns the names of the partitions for which this is the first place that tells of them.
func (p *page) anchor(ids []kafka.TopicPartition) (names []string) {
	for _, name := range verdict.Names(ids) {
		if p.unanchored[name] {
			names, p.unanchored[name] = append(names, name), false
		}
	}
	return names
}

func (p *page) write(s *snapshot.Snapshot) ([]byte, error) {
	t, err := template.New("report").Parse(source)
	if err != nil {
		return nil, err
	}
	p.Mark, p.Head, p.Account = mark, web.MapHead(style), p.Account+s.Account()
	var out bytes.Buffer
	err = t.Execute(&out, p)
	return out.Bytes(), err
}
