package web

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/isrsim/isrsim/internal/app/web/clustermap"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/textfile"
	"github.com/isrsim/isrsim/internal/ops/check"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/importer"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
)

// askRequest is an operator's question about a pasted cluster.
type askRequest struct {
	Text     string `json:"text"`
	Question string `json:"question"`
	Brokers  string `json:"brokers"`
	// Options are as [paste.ParseOptions] takes them. An empty one is not given.
	Options map[string]string `json:"options"`
}

// askAnswer has what the command would print.
type askAnswer struct {
	Headline string `json:"headline"`
	// Tone is "yes", "no", or "unsure" for a yes that rests on what the paste does not show.
	Tone     string          `json:"tone"`
	Text     string          `json:"text"`
	Map      *clustermap.Map `json:"map,omitempty"`
	Scenario string          `json:"scenario,omitempty"`
}

func (r askRequest) answer(ctx context.Context) (*askAnswer, error) {
	known, err := r.read()
	if err != nil {
		return nil, err
	}
	if r.Question == "doctor" {
		return diagnose(ctx, known)
	}
	v, err := r.decide(ctx, known)
	if err != nil {
		return nil, err
	}
	a := &askAnswer{Tone: tone(v.Safe(), len(v.Missing) == 0)}
	a.Headline, a.Text, _ = strings.Cut(v.Text(false)+"\n"+known.Account(), "\n")
	a.Text = strings.TrimLeft(a.Text, "\n")
	a.Map, _ = clustermap.OfVerdict(known, v) // a paste that the page takes is drawn whole
	if shown := v.Shown(); shown != nil {
		a.Scenario = "# " + a.Headline + "\n" + shown.String()
	}
	return a, nil
}

func (r askRequest) read() (*snapshot.Snapshot, error) {
	maps.DeleteFunc(r.Options, func(_, value string) bool { return strings.TrimSpace(value) == "" })
	options, err := paste.ParseOptions(r.Options)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Read(strings.NewReader(r.Text), limit.PasteBytes)
	if err != nil {
		return nil, err
	}
	known, err := paste.Read([]paste.File{{Name: "paste", Text: text}}, options)
	if err != nil {
		return nil, err
	}
	replicas := 0
	for _, p := range known.Partitions {
		replicas += max(len(p.Replicas), 1)
	}
	if len(known.Brokers) > maxBrokers || replicas > maxReplicas || len(known.Partitions) > maxPasted {
		return nil, fmt.Errorf("the page takes a paste of up to %d brokers, %d partitions and %d replicas. The command isrsim takes more", maxBrokers, maxPasted, maxReplicas)
	}
	return known, nil
}

func (r askRequest) decide(ctx context.Context, known *snapshot.Snapshot) (*verdict.Verdict, error) {
	switch named := strings.Trim(r.Brokers, ", ") != ""; {
	case r.Question == "audit":
		return check.Audit(ctx, known)
	case r.Question == "roll":
		return check.Roll(ctx, known)
	case r.Question != "stop" && r.Question != "lose":
		return nil, fmt.Errorf("the question is doctor, audit, stop, lose or roll, not %q", r.Question)
	case !named:
		return nil, errors.New("this question needs brokers, such as 1,4 or rack=a")
	case r.Question == "stop":
		return check.WhatIf(ctx, known, check.Outage{Stop: r.Brokers})
	}
	return check.WhatIf(ctx, known, check.Outage{Lose: r.Brokers})
}

func diagnose(ctx context.Context, known *snapshot.Snapshot) (*askAnswer, error) {
	d, err := importer.Diagnose(ctx, known)
	if err != nil {
		return nil, err
	}
	a := &askAnswer{
		Headline: "The doctor has " + phrase.Count(len(d.Findings), "finding") + ".",
		Tone:     tone(len(d.Findings) == 0, len(d.Gaps) == 0 && len(known.Warnings) == 0),
		Text:     doctor.Summary(known) + "\n" + d.Text(false) + "\n" + known.Account(),
	}
	a.Map, _ = clustermap.OfDiagnosis(known, d) // a paste that the page takes is drawn whole
	return a, nil
}

func tone(good, certain bool) string {
	switch {
	case !good:
		return "no"
	case !certain:
		return "unsure"
	}
	return "yes"
}
