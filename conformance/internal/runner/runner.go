// Package runner runs scenarios on real Kafka brokers, and records what they did. It never consults the model.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/conformance/internal/kraft"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/zookeeper"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// releases has the versions that can be run, by [recorded.Recording.Release].
var releases = map[string]func(version string) release.Release{
	"4.4.0-kraft":        kraft.New,
	"3.9.2-kraft":        kraft.New,
	"3.9.2-zookeeper":    zookeeper.New,
	"2.8.2-zookeeper":    zookeeper.New,
	"2.4.1-zookeeper":    zookeeper.New,
	"2.1.1-zookeeper":    zookeeper.New,
	"2.0.1-zookeeper":    zookeeper.New,
	"2.0.0-zookeeper":    zookeeper.New,
	"1.1.1-zookeeper":    zookeeper.New,
	"0.11.0.3-zookeeper": zookeeper.New,
	"0.10.2.2-zookeeper": zookeeper.New,
	"0.10.0.1-zookeeper": zookeeper.New,
	"0.8.2.2-zookeeper":  zookeeper.New,
}

// Plan is a scenario, checked and made ready for one release.
type Plan struct {
	Name, File string
	Profile    *kafka.Profile
	// Lines has the commands whose guards the version passes. The first is the cluster's, in full.
	Lines []script.Line

	cluster *script.Cluster
	release release.Release
	// files has the text of those that the scenario names.
	files map[string]string
}

// NewPlan checks a scenario. version and metadata may be empty, or override its cluster's. With short, what
// it leaves at the default is set as [release.Release.Short] says.
func NewPlan(s *script.Scenario, version string, metadata kafka.MetadataMode, short bool) (*Plan, error) {
	s = onStore(s, metadata)
	files := map[string]string{}
	read := func(name string) ([]byte, error) {
		text, err := script.FilesBeside(s.Name)(name)
		files[name] = string(text)
		return text, err
	}
	if _, err := s.Check(script.Options{Kafka: version, ReadFile: read}); err != nil {
		return nil, err
	}
	lines := slices.DeleteFunc(slices.Clone(s.Lines), func(l script.Line) bool { return l.Command == nil })
	if !slices.ContainsFunc(lines, func(l script.Line) bool { _, ok := l.Command.(*script.Cluster); return ok }) {
		lines = slices.Insert(lines, 0, script.Line{Number: 1, Command: &script.Cluster{}})
	}
	p := &Plan{Name: strings.TrimSuffix(filepath.Base(s.Name), ".isr"), File: s.Name, files: files}
	for _, line := range lines {
		if c, ok := line.Command.(*script.Cluster); ok && p.cluster == nil {
			if err := p.choose(*c, line.Guard, version, short); err != nil {
				return nil, &script.Error{File: s.Name, Line: line.Number, Err: err}
			}
			if p.cluster != nil {
				p.Lines = append(p.Lines, script.Line{Number: line.Number, Command: p.cluster})
			}
		} else if p.cluster != nil && line.Guard.Allows(p.Profile.Version()) {
			p.Lines = append(p.Lines, script.Line{Number: line.Number, Command: line.Command})
		}
	}
	if p.cluster == nil {
		return nil, fmt.Errorf("%s starts no cluster", s.Name)
	}
	return p, nil
}

// onStore returns a copy of a scenario whose cluster lines name a metadata store, if one is given.
func onStore(s *script.Scenario, metadata kafka.MetadataMode) *script.Scenario {
	changed := *s
	changed.Lines = slices.Clone(s.Lines)
	for i, line := range changed.Lines {
		if c, ok := line.Command.(*script.Cluster); ok {
			c = new(*c)
			c.Metadata, changed.Lines[i].Command = cmp.Or(metadata, c.Metadata), c
		}
	}
	return &changed
}

func (p *Plan) choose(c script.Cluster, guard script.Guard, version string, short bool) (err error) {
	p.Profile, err = kafka.NewProfile(c.Config(script.Options{Kafka: version}).Kafka, c.Metadata, c.Settings)
	if err != nil || !guard.Allows(p.Profile.Version()) {
		return err
	}
	c.Kafka, c.Metadata = p.Profile.Version().String(), p.Profile.Metadata()
	open := releases[c.Kafka+"-"+string(c.Metadata)]
	if open == nil {
		return fmt.Errorf("the runner has no Kafka %s on %s: use %s", c.Kafka, c.Metadata, strings.Join(slices.Sorted(maps.Keys(releases)), ", "))
	}
	p.release, p.cluster = open(c.Kafka), &c
	own := c.Settings
	if c.Settings = (kafka.Settings{}); short {
		c.Settings = p.release.Short()
	}
	maps.Copy(c.Settings, own)
	return nil
}

// Cluster returns the plan's first line. Plans for which it is the same can share a cluster.
func (p *Plan) Cluster() string { return p.Lines[0].String() }

// Runner runs plans, one at a time.
type Runner struct {
	// Cache is where releases are installed.
	Cache string
	// Output hears of each command.
	Output io.Writer
	// Fresh gives every plan a new cluster.
	Fresh bool
	// Keep leaves each cluster's logs and data on disk.
	Keep bool

	cluster *cluster
}

// Close ends every process.
func (r *Runner) Close() {
	if r.cluster != nil {
		if r.cluster.close(r.Keep); r.Keep {
			fmt.Fprintln(r.Output, "the cluster's files are in", r.cluster.site.Dir)
		}
		r.cluster = nil
	}
}

// Servers returns the addresses of the cluster that the last plan left running.
func (r *Runner) Servers() string { return r.cluster.servers() }

// Run runs a plan. A check that fails and a command that is skipped are part of the recording, and no error.
// It carries on only after an expect, or a show.
func (r *Runner) Run(ctx context.Context, plan *Plan) (*recorded.Recording, error) {
	rec := &recorded.Recording{Name: plan.Name, Kafka: plan.cluster.Kafka, Metadata: plan.cluster.Metadata, Files: plan.files}
	var s *session
	for _, line := range plan.Lines {
		fmt.Fprintln(r.Output, ">", line)
		began, step := time.Now(), recorded.Step{Line: line.String()}
		var err error
		if s == nil {
			if rec.Reused, err = r.provide(ctx, plan); err == nil {
				rec.Java, s = r.cluster.java, newSession(ctx, r.cluster)
				s.site.Files = maps.Clone(plan.files)
				defer s.close()
			}
		} else {
			err = s.exec(ctx, line.Command, &step)
		}
		skip, skipped := errors.AsType[release.Skip](err)
		switch {
		case skipped:
			step.Skipped = string(skip)
		case errors.Is(err, script.ErrFailed):
			step.Failed = err.Error()
		case err != nil:
			r.Close()
			return nil, &script.Error{File: plan.File, Line: line.Number, Err: err}
		}
		step.Millis = time.Since(began).Milliseconds()
		rec.Steps = append(rec.Steps, step)
		r.report(step)
		if err != nil && !observes(line.Command) {
			break
		}
	}
	return rec, nil
}

// Defaults starts a plan's cluster, and asks it for the defaults of its settings.
func (r *Runner) Defaults(ctx context.Context, plan *Plan) (*recorded.Defaults, error) {
	if _, err := r.provide(ctx, plan); err != nil {
		return nil, err
	}
	reporter, ok := r.cluster.kafka.(release.Reporter)
	if !ok {
		return nil, fmt.Errorf("the runner cannot ask Kafka %s for its defaults", plan.cluster.Kafka)
	}
	values, err := reporter.Defaults(ctx)
	return &recorded.Defaults{Kafka: plan.cluster.Kafka, Metadata: plan.cluster.Metadata, Values: values}, err
}

func observes(command script.Command) bool {
	switch command.(type) {
	case *script.Expect, *script.Show:
		return true
	}
	return false
}

func (r *Runner) report(step recorded.Step) {
	for _, line := range step.Output {
		fmt.Fprintln(r.Output, line)
	}
	if strings.HasPrefix(step.Line, "show ") {
		for _, subject := range slices.Sorted(maps.Keys(step.Facts)) {
			fmt.Fprintf(r.Output, "  %s: %s\n", subject, step.Facts[subject])
		}
	}
	switch {
	case step.Skipped != "":
		fmt.Fprintln(r.Output, "  SKIPPED:", step.Skipped)
	case step.Failed != "":
		fmt.Fprintln(r.Output, "  FAILED:", step.Failed)
	case step.Error != "" && step.Error != kafka.NoError.Error():
		fmt.Fprintln(r.Output, "  Kafka answers", step.Error)
	case step.Millis >= 1000 && !strings.HasPrefix(step.Line, "wait ") || strings.HasPrefix(step.Line, "wait until"):
		fmt.Fprintln(r.Output, "  ok, after", time.Duration(step.Millis)*time.Millisecond)
	}
}

// provide leaves the runner with a whole and empty cluster for a plan.
func (r *Runner) provide(ctx context.Context, plan *Plan) (reused bool, err error) {
	if r.cluster != nil && !r.Fresh && r.cluster.line == plan.Cluster() && plan.sized() == nil && !plan.countsChanges() {
		if err = r.cluster.reset(ctx); err == nil {
			return true, nil
		}
		fmt.Fprintln(r.Output, "  a new cluster is needed:", err)
	}
	r.Close()
	if err := unsupported(plan.cluster); err != nil {
		return false, err
	}
	dir, err := filepath.Abs(filepath.Join(r.Cache, plan.cluster.Kafka+"-"+string(plan.cluster.Metadata)))
	if err != nil {
		return false, err
	}
	java, err := plan.release.Install(ctx, dir)
	if err != nil {
		return false, err
	}
	if r.cluster, err = newCluster(plan, java); err != nil {
		return false, err
	}
	return false, r.cluster.boot(ctx)
}

func unsupported(c *script.Cluster) error {
	if err := refusal(c); err != nil {
		return err
	}
	for name := range c.Settings {
		switch {
		case name == kraft.MetadataDir: // its value is replaced
		case strings.Contains(name, "listener"), strings.Contains(name, "dir"), strings.Contains(name, "quorum.voters"),
			strings.Contains(name, "bootstrap"), strings.HasSuffix(name, "host.name"), name == "zookeeper.connect":
			return release.Skip(name + " is the runner's to set, so that the cluster stays on loopback and in its own directory")
		}
	}
	return nil
}
