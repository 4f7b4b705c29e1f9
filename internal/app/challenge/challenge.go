// Package challenge has tasks for a learner, and judges the answers. An answer is a scenario. The judge knows no
// solution: it checks that the answer keeps to the task's rules, and then asks the engine whether the goal is met.
package challenge

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/lang/script"
)

//go:embed tasks/*.isr
var tasks embed.FS

// Challenge is one task.
type Challenge struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Goal says what wins, and Rules what an answer may do.
	Goal  string `json:"goal"`
	Rules string `json:"rules"`
	// Text is the scenario to start from.
	Text string `json:"-"`

	// verbs are the commands that may follow the setup, besides those that only wait or look.
	verbs []string
	// tunable means that the settings and the version may change.
	tunable bool
	// sequel is a challenge that starts from a winning answer to this one.
	sequel string
	judge  func(*trial)
}

var attacks = []string{"produce", "load", "crash", "start", "stop", "restart", "pause", "resume", "poweroff", "flush", "disk", "cut", "link", "heal", "elect", "failover"}

const fairPlay = "At most one broker may lose its data, and no operator asks for an unclean election."

// All returns the challenges, the easiest first.
func All() []Challenge {
	all := []Challenge{
		{
			Name: "lose-acks-all", verbs: attacks, judge: losesAcksAll, sequel: "keep-acks-all",
			Goal:  "End with a record lost that was acknowledged with acks=all.",
			Rules: "The cluster and the topic stay as they are. " + fairPlay,
		},
		{
			Name: "keep-acks-all", verbs: attacks, judge: keepsAcksAll, tunable: true,
			Goal:  "Lose no acks=all record, to these faults or to the judge's, and still take writes with any one broker down.",
			Rules: "Only the version and the settings of the cluster and the topic may change. " + fairPlay,
		},
		{
			Name: "skip-a-record", verbs: append(slices.Clip(attacks), "consumer"), judge: skipsARecord,
			Goal:  "Make group billing pass over a record without processing it, while Kafka loses none.",
			Rules: "The cluster, the topic and the consumer stay as they are, and nobody else commits an offset. " + fairPlay,
		},
		{
			Name: "survive-a-zone", verbs: []string{"produce", "reassign", "elect"}, judge: survivesAnyZone,
			Goal:  "Place the replicas so that every partition takes acks=all writes, whichever zone goes down.",
			Rules: "The cluster and the topic's line stay as they are, and no partition gets more replicas.",
		},
	}
	for i := range all {
		text, _ := tasks.ReadFile("tasks/" + all[i].Name + ".isr") // a test reads each
		title, _, _ := strings.Cut(string(text), "\n")
		all[i].Text, all[i].Title = string(text), strings.Trim(title, "# \r")
	}
	return all
}

const directive = "# challenge:"

func find(name string) *Challenge {
	for _, c := range All() {
		if c.Name == name {
			return &c
		}
	}
	return nil
}

// Of returns the challenge that a scenario names in a comment, or nil.
func Of(s *script.Scenario) *Challenge {
	for _, line := range s.Lines {
		if name, ok := strings.CutPrefix(line.Comment, directive); ok && line.Command == nil {
			return find(strings.TrimSpace(name))
		}
	}
	return nil
}

// Verdict is what the judge found.
type Verdict struct {
	Won bool `json:"won"`
	// Findings are in the order that they were made. The first that is not met is the last.
	Findings []Finding `json:"findings"`
	// Sequel is the scenario of a challenge that goes on from this answer, if it has won.
	Sequel string `json:"sequel,omitempty"`
}

// Finding is one thing that the judge tried.
type Finding struct {
	Met  bool   `json:"met"`
	Text string `json:"text"`
	// Scenario shows how it is not met, if the judge's own faults do that.
	Scenario string `json:"scenario,omitempty"`
}

// Judge judges an answer to the challenge that it names. The same answer always gets the same verdict.
// The error is the scenario's mistakes, or the end of ctx.
func Judge(ctx context.Context, answer *script.Scenario) (*Verdict, error) {
	c := Of(answer)
	if c == nil {
		return nil, fmt.Errorf("the scenario names no challenge that there is, as %s %s would", directive, All()[0].Name)
	}
	if _, err := answer.Check(script.Options{}); err != nil {
		return nil, err
	}
	t := &trial{ctx: ctx, challenge: c}
	if breach := t.read(answer); breach != nil {
		t.fail("%s.", capital(breach.Error()))
	} else {
		c.judge(t)
	}
	if ctx.Err() != nil {
		return nil, errors.Join(errors.New("the judge was stopped"), context.Cause(ctx))
	}
	verdict := &Verdict{Findings: t.findings, Won: !slices.ContainsFunc(t.findings, func(f Finding) bool { return !f.Met })}
	if next := find(c.sequel); next != nil && verdict.Won {
		verdict.Sequel = next.startingFrom(t.moves)
	}
	return verdict, nil
}

// startingFrom returns the challenge's text with other commands after its last comment.
func (c *Challenge) startingFrom(moves []script.Command) string {
	s := c.start()
	for s.Lines[len(s.Lines)-1].Command != nil {
		s.Lines = s.Lines[:len(s.Lines)-1]
	}
	return s.String() + script.New(moves...).String()
}

func (c *Challenge) start() *script.Scenario {
	s, _ := script.Parse(c.Name, strings.NewReader(c.Text)) // a test runs each
	return s
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
