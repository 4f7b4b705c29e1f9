package challenge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// A trial is the judging of one answer.
type trial struct {
	ctx       context.Context
	challenge *Challenge
	// given is the challenge's setup, and setup the answer's. moves are the rest of the answer.
	given, setup, moves []script.Command
	findings            []Finding
}

func (t *trial) pass(format string, args ...any) {
	t.findings = append(t.findings, Finding{Met: true, Text: fmt.Sprintf(format, args...)})
}

func (t *trial) fail(format string, args ...any) {
	t.findings = append(t.findings, Finding{Text: fmt.Sprintf(format, args...)})
}

// show gives the last finding the scenario in which it can be seen.
func (t *trial) show(title string, commands []script.Command) {
	t.findings[len(t.findings)-1].Scenario = "# " + title + "\n" + script.New(commands...).String()
}

// An ending is how a run ended.
type ending struct {
	isrsim.Report
	topics []isrsim.TopicState
	// failed is whether a line did not come true, if the run was strict.
	failed error
}

// play runs commands. If that breaks a rule it makes the finding, and returns nil.
func (t *trial) play(lenient bool, commands ...[]script.Command) *ending {
	ctx, stop := context.WithCancel(t.ctx)
	defer stop()
	heard := 0
	var emptied []kafka.BrokerID
	session := script.NewSession(script.Options{Lenient: lenient, Listener: func(e event.Event) {
		if heard++; heard > maxEvents {
			stop()
		}
		if f, ok := e.(*event.Fault); ok && (f.Kind == event.PowerOff || f.Failed || f.Wiped) && !slices.Contains(emptied, f.Broker) {
			emptied = append(emptied, f.Broker)
		}
	}})
	defer session.Close() //nolint:errcheck // it is always nil
	err := session.Run(ctx, script.New(slices.Concat(commands...)...))
	switch c := session.Cluster(); {
	case ctx.Err() != nil:
		t.fail("The answer makes more than the %d events that the judge takes.", maxEvents)
	case c == nil:
		t.fail("The answer does not run: %v.", err)
	case len(emptied) > 1:
		t.fail("Brokers %s lose their power or their disks, and the rules allow that for one.", kafka.FormatBrokers(emptied))
	default:
		return &ending{c.Report(), c.Topics(), err}
	}
	return nil
}

// commands parses the judge's own lines.
func commands(format string, args ...any) (all []script.Command) {
	for text := range strings.Lines(fmt.Sprintf(format, args...)) {
		line, err := script.ParseLine(strings.TrimSpace(text))
		if err != nil {
			panic(err)
		}
		all = append(all, line.Command)
	}
	return all
}

// acksAllLoss returns the first loss of records that were acknowledged with acks=all, or nil.
func (e *ending) acksAllLoss() *outcome.Loss {
	if at := slices.IndexFunc(e.Losses, func(l outcome.Loss) bool { return l.Ack.Acks == ack.All }); at >= 0 {
		return &e.Losses[at]
	}
	return nil
}
