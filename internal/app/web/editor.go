package web

import (
	"context"
	"slices"

	"github.com/isrsim/isrsim/internal/app/web/film"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/lang/textfile"
)

// The requests of the editor. None runs anything.

const maxCompletions = 200

// checkRequest asks for the mistakes and warnings of a text.
type checkRequest struct {
	Text string `json:"text"`
}

type checked struct {
	Warnings []film.Problem `json:"warnings"`
}

func (r checkRequest) answer(context.Context) (checked, error) {
	d, err := readDocument(r.Text)
	if err != nil {
		return checked{}, err
	}
	warnings, err := d.check()
	return checked{append([]film.Problem{}, warnings...)}, err
}

// check is [script.Scenario.Check] for each side.
func (d document) check() (warnings []film.Problem, err error) {
	takes, err := d.takes(film.Options{})
	if err != nil {
		return nil, err
	}
	for i, take := range takes {
		warned, err := take.scenario.Check(take.options.Scenario)
		if err != nil {
			return nil, err
		}
		for _, warning := range append(film.Problems(script.Errors(warned)), overridden(d.scenario, d.sides[i])...) {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings, nil
}

// atCompare places an error on the "# compare:" line, if there is one.
func (d document) atCompare(err error) error {
	return script.Errors{{Line: slices.IndexFunc(d.lines, isCompare) + 1, Err: err}}
}

// completeRequest asks for the words that could end Line, which would follow Text.
type completeRequest struct {
	Text string `json:"text"`
	Line string `json:"line"`
}

type completions struct {
	Words []string `json:"words"`
}

func (r completeRequest) answer(context.Context) (completions, error) {
	d, err := readDocument(r.Text)
	if err == nil {
		err = checkSize(d.scenario, script.Options{})
	}
	if err != nil {
		return completions{}, err
	}
	words := d.scenario.Complete(r.Line)
	return completions{append([]string{}, words[:min(len(words), maxCompletions)]...)}, nil
}

// decodeRequest asks for the text of a file, so that the page reads it as the command does.
type decodeRequest struct {
	Data []byte `json:"data"`
}

type decoded struct {
	Text string `json:"text"`
}

func (r decodeRequest) answer(context.Context) (decoded, error) {
	text, err := textfile.Decode(r.Data)
	return decoded{text}, err
}
