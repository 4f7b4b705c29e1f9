// Package consumer runs a release's own Java consumer, in a JVM for each member, and reads what it did from its log.
package consumer

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/conformance/internal/jvm"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

//go:embed Application.java
var source []byte

const ready = "application: ready\n"

// Program is the compiled application.
type Program struct {
	java release.Java
}

// Compile compiles the application against a release's client, unless that has been done.
func Compile(ctx context.Context, java release.Java) (Program, error) {
	return Program{java}, java.Compile(ctx, "Application", source)
}

// Consumer is one application, through all its runs.
type Consumer struct {
	Group, Member string
	// Input is the topic that it reads, and Output the one that it writes if it is a job.
	Input, Output string
	Paused        bool
	args          []string
	name          string // of its files
	runs          int
	process       *jvm.Process
}

// Target is what a consumer reads, and where.
type Target struct {
	Servers, Topic string
	// Partitions is what it assigns itself. A member has none.
	Partitions []int32
}

// New returns a consumer that does not run yet. The names of its files begin with name.
func (p Program) New(name, group string, c *script.Consume, target Target) (*Consumer, error) {
	policy := c.Commit
	if policy == "" && c.Settings["enable.auto.commit"] == "true" {
		policy = isrsim.AutoCommit
	}
	policy = cmp.Or(policy, isrsim.AfterProcessing)
	args, defaults := []string{fmt.Sprint("-Dapplication.resets=", c.Settings["auto.offset.reset"] == "")}, kafka.Settings{"auto.offset.reset": "none"}
	if c.To != "" {
		args = append(args, "-Dapplication.output="+c.To)
	}
	if c.Txn != "" {
		defaults["transactional.id"], defaults["isolation.level"] = c.Txn, "read_committed"
	}
	args = append(args, "Application", name+".properties", string(policy), strconv.FormatInt(c.Processing.Milliseconds(), 10), target.Topic)
	for _, n := range target.Partitions {
		args = append(args, strconv.Itoa(int(n)))
	}
	// A member's id begins with its client's, and assignors go by the order of ids.
	settings := release.Properties(defaults, c.Settings, kafka.Settings{
		"bootstrap.servers": target.Servers, "group.id": group, "client.id": cmp.Or(c.Member, group),
		"enable.auto.commit": strconv.FormatBool(policy != isrsim.AfterProcessing),
	})
	started := &Consumer{Group: group, Member: c.Member, Input: target.Topic, Output: c.To, args: p.java.Run(args...), name: name}
	return started, os.WriteFile(name+".properties", settings, 0o644)
}

func (c *Consumer) logFile(run int) string { return fmt.Sprintf("%s-run-%d.log", c.name, run) }

// Start starts the process, and returns its id.
func (c *Consumer) Start() (pid int, err error) {
	if c.process, err = jvm.StartLogged(c.args, c.logFile(c.runs)); err != nil {
		return 0, err
	}
	c.runs, c.Paused = c.runs+1, false
	return c.process.PID(), nil
}

// Polling reports whether the application has come to its first poll.
func (c *Consumer) Polling() (bool, error) {
	ended := c.process.Ended()
	text, err := os.ReadFile(c.logFile(c.runs - 1))
	polling := bytes.Contains(text, []byte(ready))
	if err == nil && ended && !polling {
		err = fmt.Errorf("the consumer ended as it started, with: %s", text[max(0, len(text)-1500):])
	}
	return polling, err
}

// Running reports whether the process is there.
func (c *Consumer) Running() bool { return !c.process.Ended() }

// Crash kills the process, if there is one.
func (c *Consumer) Crash() { c.process.Kill() }

// Freeze stops the whole process, or lets it go on.
func (c *Consumer) Freeze(frozen bool) error {
	if c.Paused = frozen; frozen {
		return c.process.Signal(syscall.SIGSTOP)
	}
	return c.process.Signal(syscall.SIGCONT)
}

// Stop closes the consumer, and waits until its process has ended.
func (c *Consumer) Stop(ctx context.Context) error {
	if err := c.process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return c.process.Wait(ctx)
}

// Runs returns the log of each run so far.
func (c *Consumer) Runs() (runs []string, err error) {
	for run := range c.runs {
		text, err := os.ReadFile(c.logFile(run))
		if err != nil {
			return nil, err
		}
		runs = append(runs, string(text))
	}
	return runs, nil
}
