package bench

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/scenario"
)

// theRelease is the peer of the rows whose target is relative to an earlier isrsim.
const theRelease = "the release"

// Commands is two builds of the command isrsim.
type Commands struct{ Current, Release string }

// Build puts into dir a build of the working tree, and one of release, unless that is the path of a built command and not a git revision.
func Build(ctx context.Context, dir, release string) (c Commands, err error) {
	root, err := output(ctx, "", "go", "list", "-m", "-f", "{{.Dir}}", "github.com/isrsim/isrsim")
	if err != nil {
		return c, fmt.Errorf("find isrsim's source, which needs a working directory inside it: %w", err)
	}
	root = strings.TrimSpace(root)
	c = Commands{filepath.Join(dir, "current.exe"), filepath.Join(dir, "release.exe")}
	build := func(tree, to string) error {
		_, err := output(ctx, tree, "go", "build", "-buildvcs=false", "-o", to, "./cmd/isrsim")
		return err
	}
	if file, missing := os.Stat(release); missing == nil && !file.IsDir() {
		c.Release, err = filepath.Abs(release)
	} else if tree := filepath.Join(dir, "release"); checkOut(ctx, root, release, tree) == nil {
		err = build(tree, c.Release)
	} else {
		err = fmt.Errorf("%q is neither a file nor a commit that git can check out from %s", release, root)
	}
	if err != nil {
		return c, err
	}
	return c, build(root, c.Current)
}

// checkOut makes a clone, so that the repository itself is left as it is.
func checkOut(ctx context.Context, root, revision, to string) error {
	commit, err := output(ctx, root, "git", "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err == nil {
		_, err = output(ctx, root, "git", "clone", "--shared", "--no-checkout", ".", to)
	}
	if err == nil {
		_, err = output(ctx, to, "git", "checkout", strings.TrimSpace(commit))
	}
	return err
}

func output(ctx context.Context, dir, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	return execute(cmd, cmd.Run)
}

// execute calls run, and returns what the command printed.
func execute(cmd *exec.Cmd, run func() error) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := run(); err != nil {
		return "", fmt.Errorf("%v: %w: %.1000s%.1000s", cmd, err, &stderr, &stdout)
	}
	return stdout.String(), nil
}

// job does a row's work once, with one build of the command.
type job func(ctx context.Context, command string, scale Scale) (Sample, error)

// Beside returns the row with the release as its peer, if that is what it is held to. Both sides then run as commands.
func (r Row) Beside(c Commands) Row {
	if r.job != nil {
		r.subject = func(ctx context.Context, scale Scale) (Sample, error) { return r.job(ctx, c.Current, scale) }
		r.peer = func(ctx context.Context, scale Scale) (Sample, error) { return r.job(ctx, c.Release, scale) }
	}
	return r
}

// timedCommand measures a whole process, and also returns what it printed.
func timedCommand(ctx context.Context, input, command string, args ...string) (Sample, string, error) {
	cmd, sample := exec.CommandContext(ctx, command, args...), Sample{Units: 1}
	cmd.Stdin = strings.NewReader(input)
	out, err := execute(cmd, func() error {
		start := time.Now()
		if err := cmd.Start(); err != nil {
			return err
		}
		peak := watchPeak(func() int64 { return peakResident(cmd.Process.Pid) })
		err := cmd.Wait()
		sample.Time = [2]time.Duration{Wall: time.Since(start), CPU: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
		sample.Bytes = peak()
		return err
	})
	return sample, out, err
}

// peakResident returns the most memory that a running process has had, or 0 except on Linux.
// What the system reports after its end would include this process's own.
func peakResident(pid int) (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &bytes)
	return bytes << 10
}

// scripted is a scenario at some scale. Its expect lines check that the work was done.
type scripted func(Scale) string

func (text scripted) inProcess(ctx context.Context, scale Scale) (Sample, error) {
	return timedScenario(ctx, text(scale))
}

func timedScenario(ctx context.Context, text string) (Sample, error) {
	return timed(1, func() error {
		_, err := runScenario(ctx, text+"expect lost=0\n")
		return err
	})
}

func runScenario(ctx context.Context, text string) (isrsim.Report, error) {
	s, err := scenario.Parse("bench", strings.NewReader(text))
	if err != nil {
		return isrsim.Report{}, err
	}
	return s.Run(ctx, scenario.Options{})
}

func (text scripted) asCommand(ctx context.Context, command string, scale Scale) (Sample, error) {
	sample, _, err := timedCommand(ctx, text(scale)+"expect lost=0\n", command, "run", "--quiet", "-")
	if sample.Bytes > 0 && sample.Time[Wall] > 10*peakInterval {
		sample.Note = "peak memory " + formatBytes(float64(sample.Bytes))
	}
	return sample, err
}

// lines writes a line for each number below n.
func lines(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", i)
	}
	return text.String()
}
