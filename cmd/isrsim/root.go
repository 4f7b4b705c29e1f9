package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/base/suggest"
)

// subcommands is filled by the init function of each subcommand's file.
var subcommands []func() *cobra.Command

// newRoot returns the whole tree of commands.
func newRoot(stdin io.Reader, stdout, stderr io.Writer) *cobra.Command {
	info, _ := debug.ReadBuildInfo()
	root := &cobra.Command{
		Use:   "isrsim",
		Short: "Simulate Kafka's replication, and see how it fails",
		Long: `isrsim simulates Kafka's ISR replication, in any version from 0.8.2 on, from a seed.

Exit status: 0 all well; 1 a check failed or something was found; 2 bad input; 130 interrupted.`,
		Example: `  isrsim list
  isrsim run acks-1
  isrsim run my.isr --kafka 2.8
  isrsim compare kip-101-loss --kafka 0.10.2,0.11
  isrsim explore --kafka 0.10.2
  isrsim doctor describe.txt
  isrsim ui
  isrsim help scenarios`,
		Version:       version(info),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	// The streams come first, because cobra's completion command keeps the output that it finds.
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see \"%s --help\"", err, cmd.CommandPath())
	})
	for _, subcommand := range subcommands {
		root.AddCommand(subcommand())
	}
	addHelp(root)
	addCompletion(root)
	return root
}

// version names the build: the module's version, which from a clone has the commit in it, and the toolchain.
func version(info *debug.BuildInfo) string {
	module := ""
	if info != nil {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s (%s %s/%s)", cmp.Or(strings.Trim(module, "()"), "devel"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// addHelp adds cobra's help command, which by itself takes an unknown topic for a success.
func addHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help := child(root, "help")
	help.Use, help.Long = "help [COMMAND|scenarios]", "Describe a command, or the scenario language."
	help.Example = `  isrsim help explore
  isrsim help scenarios`
	help.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || child(root, args[0]) != nil {
			return nil
		}
		advice := `"isrsim help" lists the commands`
		if nearest := suggest.Nearest(args[0], each(root.Commands(), (*cobra.Command).Name)); nearest != "" {
			advice = "did you mean " + nearest + "?"
		}
		return fmt.Errorf("there is no help on %q: %s", args[0], advice)
	}
	help.ValidArgsFunction = oneOf(each(root.Commands(), (*cobra.Command).Name)...)
}

// child returns the subcommand of that name, or nil.
func child(parent *cobra.Command, name string) *cobra.Command {
	all := parent.Commands()
	if i := slices.IndexFunc(all, func(c *cobra.Command) bool { return c.Name() == name }); i >= 0 {
		return all[i]
	}
	return nil
}
