package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/examples/scenarios"
	"github.com/isrsim/isrsim/internal/base/switches"
	"github.com/isrsim/isrsim/kafka"
)

// addCompletion adds cobra's completion command, which by itself takes an unknown shell for a success.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	cmd := child(root, "completion")
	cmd.Short = "Print a script that completes commands, scenarios, versions and settings in a shell"
	cmd.Long = cmd.Short + ".\n\n\"isrsim completion SHELL --help\" says how to load it in every session."
	cmd.Example = `  source <(isrsim completion bash)
  source <(isrsim completion zsh)
  isrsim completion fish | source`
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return fmt.Errorf("completion takes one of the shells %s", strings.Join(each(cmd.Commands(), (*cobra.Command).Name), ", "))
	}
}

// completeScenario offers the built-in scenarios. The shell offers files if none fits.
func completeScenario(_ *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	for _, entry := range scenarios.All() {
		names = append(names, cobra.CompletionWithDesc(entry.Name, entry.Summary))
	}
	return startingWith(typed, names), cobra.ShellCompDirectiveDefault
}

// completeVersion also completes after a comma, for the commands that take two versions.
func completeVersion(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return listOf(each(kafka.Releases(), kafka.Version.String)...)(cmd, args, typed)
}

func completeRule(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, rule := range switches.All() {
		names = append(names, cobra.CompletionWithDesc(rule.Name, rule.Summary))
	}
	return oneOf(names...)(cmd, args, typed)
}

// completeSetting offers what --set takes on the version that --kafka has named so far.
func completeSetting(cmd *cobra.Command, _ []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	version, _, _ := strings.Cut(cmd.Flag("kafka").Value.String(), ",")
	if profile, err := kafka.NewProfile(version, "", nil); err == nil {
		for _, setting := range profile.Settings() {
			// The cluster line takes the brokers' settings, and defaults for the topics'.
			for _, name := range append([]string{setting.Name}, setting.Synonyms...) {
				if warning, err := profile.CheckSetting(kafka.BrokerScope, name, setting.Default); err == nil && warning == "" {
					names = append(names, name+"=")
				}
			}
		}
	}
	for _, rule := range switches.All() {
		names = append(names, "rule."+rule.Name+"=")
	}
	slices.Sort(names)
	return startingWith(typed, slices.Compact(names)), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func oneOf[T ~string](words ...T) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return startingWith(typed, each(words, func(word T) string { return string(word) })), cobra.ShellCompDirectiveNoFileComp
	}
}

// listOf completes the last word of a list with commas.
func listOf[T ~string](words ...T) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		before := typed[:strings.LastIndex(typed, ",")+1]
		return oneOf(each(words, func(word T) string { return before + string(word) })...)(cmd, args, typed)
	}
}

func startingWith(typed string, names []cobra.Completion) []cobra.Completion {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) })
}
