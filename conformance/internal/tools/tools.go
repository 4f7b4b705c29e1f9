// Package tools runs Kafka's own kafka-topics and kafka-reassign-partitions.
package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/plan"
	"github.com/isrsim/isrsim/kafka"
)

// Tools is the tools of one cluster.
type Tools struct {
	Site *release.Site
	// Command returns the command line that runs a class and logs nothing.
	Command func(class string, args ...string) []string
	// Topics and Reassign are the Java packages that have the two tools.
	Topics, Reassign string
	// ZooKeeper returns the connect string for tools that write it themselves. Without it they ask the brokers.
	ZooKeeper func() string

	// Plan is the last reassignment that was accepted, and Throttled says that one has set a throttle.
	Plan      string
	Throttled bool
	// proposal is the last plan that was generated.
	proposal string
}

// The reassignment tool has one exit status for all refusals, so their words tell which error the language counts them as.
var refusals = []struct {
	words string
	code  kafka.Error
}{
	{"there is an existing partition assignment", kafka.ErrReassignmentInProgress},
	{"Partition reassignment currently in progress", kafka.ErrReassignmentInProgress},
	{"Unknown broker id", kafka.ErrInvalidReplicaAssignment},
	{"would require an unclean leader election", kafka.ErrInvalidReplicaAssignment},
	{"UnknownTopicOrPartitionException", kafka.ErrUnknownTopicOrPartition},
}

// target returns the flag that leads a tool to the cluster.
func (t *Tools) target() ([]string, error) {
	if t.ZooKeeper != nil {
		return []string{"--zookeeper", t.ZooKeeper()}, nil
	}
	var servers []string
	for _, broker := range t.Site.Reachable() {
		servers = append(servers, broker.Address())
	}
	if servers == nil {
		return nil, release.Skip("Kafka's tools need a broker that reaches the controller")
	}
	return []string{"--bootstrap-server", strings.Join(servers, ",")}, nil
}

// tool runs one of Kafka's tools. An exit status other than 0 is an [exec.ExitError].
func (t *Tools) tool(ctx context.Context, class string, args ...string) (output string, err error) {
	target, err := t.target()
	if err != nil {
		return "", err
	}
	stdout, stderr, err := t.Site.Tool(ctx, t.Command(class, append(target, args...)...))
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = fmt.Errorf("%w: %s%s", err, stdout, stderr)
	}
	output = stdout + stderr
	for _, broker := range t.Site.Brokers { // a recording names no path of the host
		output = strings.ReplaceAll(output, `"`+broker.Dir+`"`, `"`+plan.LogDir+`"`)
	}
	return output, err
}

// Describe runs kafka-topics --describe, with any more flags.
func (t *Tools) Describe(ctx context.Context, flags ...string) (string, error) {
	return t.tool(ctx, t.Topics+".TopicCommand", append(flags, "--describe")...)
}

// Run carries out show describe or a reassign command.
func (t *Tools) Run(ctx context.Context, command script.Command) (answer release.Answer, err error) {
	switch c := command.(type) {
	case *script.Show:
		if c.What != "describe" {
			return answer, release.Skip("only show describe has a counterpart among Kafka's tools")
		}
		answer.Output, err = t.Describe(ctx)
		return answer, err
	case *script.Reassign:
		return t.execute(ctx, c)
	case *script.ReassignVerify:
		return t.revisit(ctx, "--verify", c)
	case *script.ReassignCancel:
		return t.revisit(ctx, "--cancel", &script.ReassignVerify{Plan: c.Plan, PreserveThrottles: c.PreserveThrottles})
	case *script.ReassignGenerate:
		return t.generate(ctx, c)
	case *script.ReassignList:
		return t.reassign(ctx, "", "--list")
	}
	return answer, release.Skip("the runner cannot do this to a real cluster")
}

func (t *Tools) execute(ctx context.Context, c *script.Reassign) (release.Answer, error) {
	text, args := t.proposal, []string{"--execute"}
	if c.Plan != "" {
		text = t.Site.Files[c.Plan]
	} else if !c.Generated {
		text = plan.Format(c.Moves, false)
	}
	if c.Throttle > 0 {
		args = append(args, "--throttle", strconv.FormatInt(c.Throttle, 10))
		t.Throttled = true
	}
	if c.Additional {
		args = append(args, "--additional")
	}
	answer, err := t.reassign(ctx, text, args...)
	if err == nil && answer.Error == kafka.NoError {
		t.Plan = text
	}
	return answer, err
}

func (t *Tools) revisit(ctx context.Context, action string, c *script.ReassignVerify) (release.Answer, error) {
	switch text := cmp.Or(t.Site.Files[c.Plan], t.Plan); {
	case text == "":
		return release.Answer{}, release.Skip("no plan has been accepted, and the tool needs one")
	case c.PreserveThrottles:
		return t.reassign(ctx, text, action, "--preserve-throttles")
	default:
		return t.reassign(ctx, text, action)
	}
}

func (t *Tools) reassign(ctx context.Context, plan string, args ...string) (release.Answer, error) {
	if plan != "" {
		file := filepath.Join(t.Site.Dir, "plan.json")
		if err := os.WriteFile(file, []byte(plan), 0o644); err != nil {
			return release.Answer{}, err
		}
		args = append(args, "--reassignment-json-file", file)
	}
	output, err := t.tool(ctx, t.Reassign+".ReassignPartitionsCommand", args...)
	if err == nil && (strings.Contains(output, "reassignment failed due to") || strings.Contains(output, "Failed to reassign")) {
		err = errors.New(output) // 0.8.2's tool exits with 0 all the same
	}
	for _, refusal := range refusals {
		if err != nil && strings.Contains(output, refusal.words) {
			return release.Answer{Error: refusal.code, Output: output}, nil
		}
	}
	return release.Answer{Output: output}, err
}
