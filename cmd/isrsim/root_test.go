package main

import (
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// commandTree returns the commands, for a test that runs none.
func commandTree() *cobra.Command { return newRoot(strings.NewReader(""), io.Discard, io.Discard) }

func TestVersionComesFromTheBuild(t *testing.T) {
	toolchain := " (" + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH + ")"
	for built, want := range map[string]string{"v1.2.3": "v1.2.3", "(devel)": "devel", "": "devel"} {
		assert.Equal(t, want+toolchain, version(&debug.BuildInfo{Main: debug.Module{Version: built}}))
	}
	assert.Equal(t, "devel"+toolchain, version(nil))

	status, stdout, _ := invoke(t, "", "--version")
	assert.Equal(t, exitOK, status)
	assert.Regexp(t, `^isrsim version \S+ \(go.*\)\n$`, stdout)
}

func TestEverySubcommandHasHelpWithExamples(t *testing.T) {
	for _, cmd := range commandTree().Commands() {
		if !cmd.Runnable() {
			continue // a page of help
		}
		status, stdout, _ := invoke(t, "", cmd.Name(), "--help")
		assert.Equal(t, exitOK, status, cmd.Name())
		_, examples, _ := strings.Cut(stdout, "\nExamples:\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		assert.Contains(t, examples, "isrsim "+cmd.Name())
	}
}

func TestUnknownHelpAndShellsAreBadInput(t *testing.T) {
	for args, want := range map[string]string{
		"help explor":     "did you mean explore?",
		"help xyzzy":      `"isrsim help" lists the commands`,
		"completion":      "bash, fish, powershell, zsh",
		"completion tcsh": "bash, fish, powershell, zsh",
	} {
		status, stdout, stderr := invoke(t, "", strings.Fields(args)...)
		assert.Equal(t, exitBadInput, status, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want, args)
	}
}

func TestEveryShellHasAScript(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		status, stdout, _ := invoke(t, "", "completion", shell)
		assert.Equal(t, exitOK, status, shell)
		assert.Contains(t, stdout, cobra.ShellCompRequestCmd, shell)
	}
}

// completions returns what a shell is offered for the last word of a line.
func completions(t *testing.T, line string) []string {
	t.Helper()
	status, stdout, _ := invoke(t, "", append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(line, " ")...)...)
	require.Equal(t, exitOK, status, line)
	words := strings.Fields(stdout)
	return words[:len(words)-1] // the last is the directive
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"ex":                                "explore",
		"help sc":                           "scenarios",
		"completion z":                      "zsh",
		"run --no":                          "--no-replay",
		"run acks-1 ":                       "",
		"run my":                            "",
		"versions 0.9":                      "0.9.0.0 0.9.0.1",
		"compare --kafka 0.10.2,2.0":        "0.10.2,2.0.0 0.10.2,2.0.1",
		"run --set min.i":                   "min.insync.replicas=",
		"serve --set rule.leader-epochs":    "rule.leader-epochs=",
		"run --kafka 2.8 --set zookeeper.s": "zookeeper.session.timeout.ms=",
		"run --kafka 4.4 --set zookeeper.s": "",
		"explore --faults default,p":        "default,pause default,poweroff",
		"explore --allow o":                 "overlap",
		"explore --metadata ":               "zookeeper kraft",
		"explore --acks ":                   "0 1 all",
		"explore --fixed-by fencin":         "fencing",
	} {
		assert.Equal(t, want, strings.Join(completions(t, line), " "), line)
	}
}

func TestEveryScenarioAndVersionCompletes(t *testing.T) {
	for _, cmd := range commandTree().Commands() {
		if strings.Contains(cmd.Use, "NAME") || strings.Contains(cmd.Use, "BASE") {
			assert.Equal(t, builtInNames(), completions(t, cmd.Name()+" "), cmd.Name())
		}
		if cmd.Flag("kafka") != nil {
			assert.Equal(t, []string{"2.0.0", "2.0.1"}, completions(t, cmd.Name()+" --kafka 2.0"), cmd.Name())
		}
	}
}

func TestEverySettingOfferedIsTaken(t *testing.T) {
	for _, version := range []string{"0.8.2", "2.8", "4.4"} {
		for _, setting := range completions(t, "run --kafka "+version+" --set ") {
			status, _, stderr := invoke(t, "heal", "run", "-", "--kafka", version, "--set", setting+"?")
			if setting == "metadata.log.dir=" || setting == "replica.selector.class=" { // any text is a path or a class
				assert.Equal(t, exitOK, status, "on %s %s says %s", version, setting, stderr)
				continue
			}
			assert.Contains(t, stderr, `"?"`, "on %s only the value of %s should be wrong", version, setting)
		}
	}
}
