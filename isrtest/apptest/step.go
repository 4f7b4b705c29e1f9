package apptest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/lang/script"
)

// step is a command to the cluster, or else something that befalls the application.
type step struct {
	command script.Command

	verb, name string
	choices    []int // of an action
}

// The verbs of the application's steps. The first is an action's, and the others are a process's.
const (
	doVerb    = "do"
	crashVerb = "crash"
	stopVerb  = "stop"
	startVerb = "start"
)

// appPrefix makes a comment of such a step, so that the whole is a scenario that "isrsim run" can run.
const appPrefix = "#app"

func (s step) String() string {
	if s.command != nil {
		return script.Line{Command: s.command}.String()
	}
	words := []string{appPrefix, s.verb, s.name}
	for _, choice := range s.choices {
		words = append(words, strconv.Itoa(choice))
	}
	return strings.Join(words, " ")
}

// schedule is a whole case.
type schedule struct {
	setup []script.Command // comes before the application starts
	steps []step
}

// begins parts a schedule's setup from its steps.
const begins = appPrefix + " begins"

func (s schedule) String() string {
	lines := []string{script.New(s.setup...).String() + begins}
	for _, step := range s.steps {
		lines = append(lines, step.String())
	}
	return strings.Join(lines, "\n") + "\n"
}

func parseSchedule(text string) (s schedule, _ error) {
	parsed, err := script.Parse("scenario", strings.NewReader(text))
	if err != nil {
		return s, err
	}
	begun := false
	for _, line := range parsed.Lines {
		words := strings.Fields(line.Comment)
		switch own := len(words) > 0 && words[0] == appPrefix; {
		case line.Guard != script.Guard{}, own && line.Command != nil:
			return s, fmt.Errorf("scenario:%d: a line is one step, and has no version before it and no %s after it", line.Number, appPrefix)
		case line.Command != nil && begun:
			s.steps = append(s.steps, step{command: line.Command})
		case line.Command != nil:
			s.setup = append(s.setup, line.Command)
		case !own:
		case !begun && strings.Join(words, " ") == begins:
			begun = true
		case !begun:
			return s, fmt.Errorf("scenario:%d: the line %q must come before the application's steps", line.Number, begins)
		default:
			step, ok := parseStep(words[1:])
			if !ok {
				return s, fmt.Errorf("scenario:%d: %q must be followed by do ACTION [NUMBER...], or by crash, stop or start and a process", line.Number, appPrefix)
			}
			s.steps = append(s.steps, step)
		}
	}
	if !begun || len(s.setup) == 0 {
		return s, fmt.Errorf("the scenario must make a cluster and its topics, and then have the line %q", begins)
	}
	return s, nil
}

func parseStep(words []string) (s step, ok bool) {
	if len(words) < 2 {
		return s, false
	}
	s.verb, s.name = words[0], words[1]
	if s.verb != doVerb {
		return s, len(words) == 2 && (s.verb == crashVerb || s.verb == stopVerb || s.verb == startVerb)
	}
	for _, word := range words[2:] {
		choice, err := strconv.Atoi(word)
		if err != nil || choice < 0 {
			return s, false
		}
		s.choices = append(s.choices, choice)
	}
	return s, true
}
