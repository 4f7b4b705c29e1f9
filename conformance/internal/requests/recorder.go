// Package requests sends written and generated requests to real Kafka, and records its answers for package exchange.
// Of isrsim it asks only which versions of each request are served.
package requests

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/conformance/internal/runner"
	"github.com/isrsim/isrsim/internal/dev/exchange"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// Recorder gives each file of sequences a new cluster.
type Recorder struct {
	Runner *runner.Runner
	Seed   uint64
	// Output hears of each exchange.
	Output io.Writer
}

// session is one file's use of its cluster.
type session struct {
	*Recorder
	recording *exchange.Recording
	player    *exchange.Player
	observer  *observer
	played    int
	// learnt has what each client of the current sequence was last told, by names such as "a.MemberID".
	learnt map[string]string
}

// Record plays each of a file's sequences in the oldest versions and in the newest, and then the sequences generated from them.
func (r *Recorder) Record(ctx context.Context, written *exchange.Recording) (*exchange.Recording, error) {
	plays, err := plan(ctx, written, r.Seed)
	if err != nil {
		return nil, err
	}
	s := &session{Recorder: r, recording: &exchange.Recording{Name: written.Name}}
	defer r.Runner.Close()
	if err := s.start(ctx, written); err != nil {
		return nil, err
	}
	defer s.player.HangUp()
	for _, p := range plays {
		s.player.HangUp()
		s.played, s.learnt = s.played+1, map[string]string{}
		s.note(exchange.Step{Verb: exchange.Sequence, Text: p.title})
		for _, step := range p.steps {
			if err := s.take(ctx, step, p.mutator); err != nil {
				return nil, fmt.Errorf("line %d, in %s: %w", step.Line, p.title, err)
			}
		}
	}
	return s.recording, nil
}

func (s *session) start(ctx context.Context, written *exchange.Recording) error {
	line, err := script.ParseLine(exchange.Cluster + " " + written.Header(exchange.Cluster))
	if err != nil {
		return err
	}
	users := strings.Fields(written.Header(exchange.Users))
	plan, err := runner.NewPlan(script.New(secured(line.Command, users)), "", "", false)
	if err != nil {
		return err
	}
	started, err := s.Runner.Run(ctx, plan)
	if err != nil {
		return err
	}
	if why := started.Steps[0].Skipped; why != "" {
		return errors.New(why)
	}
	s.note(exchange.Step{Verb: exchange.Comment, Text: fmt.Sprintf("Recorded from Kafka %s on Java %s, with seed %d. Do not edit.", started.Kafka, started.Java, s.Seed)})
	if s.note(exchange.Step{Verb: exchange.Cluster, Text: written.Header(exchange.Cluster)}); len(users) > 0 {
		s.note(exchange.Step{Verb: exchange.Users, Text: written.Header(exchange.Users)})
	}
	addresses := strings.Split(s.Runner.Servers(), ",")
	s.player, s.observer = exchange.NewPlayer(addresses, new(net.Dialer).DialContext), &observer{addresses, users}
	s.player.Heard = func(message string) { fmt.Fprintln(s.Output, "  says:", message) }
	return s.observer.warmUp(ctx)
}

// secured returns a cluster that has users, and Kafka's own authorizer. Brokers are anonymous to the controller.
func secured(command script.Command, users []string) script.Command {
	c, ok := command.(*script.Cluster)
	if !ok || len(users) == 0 {
		return command
	}
	login := fmt.Sprintf("org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q", users[0], exchange.Password(users[0]))
	for _, user := range users {
		login += fmt.Sprintf(" user_%s=%q", user, exchange.Password(user))
	}
	c.Settings["sasl.enabled.mechanisms"], c.Settings["sasl.jaas.config"] = "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512", login+";"
	c.Settings["sasl.mechanism.inter.broker.protocol"] = "PLAIN"
	c.Settings["authorizer.class.name"] = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
	c.Settings["super.users"] = "User:ANONYMOUS;User:" + users[0]
	return c
}

func (s *session) note(step exchange.Step) {
	s.recording.Steps = append(s.recording.Steps, step)
	if fmt.Fprintln(s.Output, step); step.Answer != "" {
		fmt.Fprintln(s.Output, "  =", step.Answer)
	}
}

func (s *session) take(ctx context.Context, step exchange.Step, m *mutator) (err error) {
	switch step.Verb {
	case exchange.Comment:
		s.note(step)
		return nil
	case exchange.Do:
		step.Text = s.expand(step)
		s.note(step)
		line, err := script.ParseLine(step.Text)
		if err != nil {
			return err
		}
		return s.Runner.Do(ctx, line.Command)
	}
	if step.Text = s.expand(step); m != nil {
		step = m.vary(step, fmt.Sprint("s", s.played, "-"))
	}
	if step.Answer, err = s.player.Play(ctx, step); errors.Is(err, exchange.ErrNotWaiting) {
		return nil // in these versions, or in this order, the request did not have to wait
	} else if err != nil {
		return err
	}
	s.note(step)
	s.learn(step)
	return s.observer.settle(ctx, step)
}

var variable = regexp.MustCompile(`\$(?:(\w+)\.)?(MemberID|Generation|MemberEpoch|ProducerID|ProducerEpoch)([+-]\d+)?`)

// expand gives the names that begin with ~ to this sequence alone, and fills in what clients have been told.
func (s *session) expand(step exchange.Step) string {
	text := strings.ReplaceAll(step.Text, "~", fmt.Sprint("s", s.played, "-"))
	return variable.ReplaceAllStringFunc(text, func(use string) string {
		part := variable.FindStringSubmatch(use)
		if part[1] == "" {
			part[1] = step.Client
		}
		value, known := s.learnt[part[1]+"."+part[2]]
		switch {
		case !known && part[2] == "MemberID":
			return `""`
		case !known:
			return "-1"
		case part[3] == "":
			return value
		}
		number, _ := strconv.Atoi(value)
		offset, _ := strconv.Atoi(part[3])
		return strconv.Itoa(number + offset)
	})
}

// learn keeps the fields at the top of an answer that has no error, or that gives a new member its id.
func (s *session) learn(step exchange.Step) {
	tree, err := exchange.Parse(step.Answer)
	if err != nil {
		return
	}
	fields := map[string]string{}
	for pair := range slices.Chunk(tree.Content, 2) {
		fields[pair[0].Value] = pair[1].Value
	}
	if code := fields["ErrorCode"]; code != "" && code != "MEMBER_ID_REQUIRED" {
		return
	}
	if step.Verb == "InitProducerID" && fields["ProducerEpoch"] == "" { // an answer leaves out what has the default
		fields["ProducerEpoch"] = "0"
	}
	for name, value := range fields {
		if value != "" {
			s.learnt[step.Client+"."+name] = value
		}
	}
}
