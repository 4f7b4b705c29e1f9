package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/app/web"
	"github.com/isrsim/isrsim/internal/lang/script"
)

func (f *runFlags) page() outFile {
	return outFile{flag: "--html", path: f.html, force: f.force, ours: web.IsReplay}
}

// checkHTML refuses what --html cannot do, before anything runs.
func (f *runFlags) checkHTML(scenarioName string) error {
	switch {
	case f.html == "" && f.force:
		return errors.New("--force is for the file of --html, which is not given")
	case f.html == "":
		return nil
	case f.live:
		return errors.New("--html replays a simulated run, and a live one does not repeat: leave out --live")
	}
	target, err := os.Stat(f.html)
	source, _ := os.Stat(scenarioName) // a built-in scenario has no file
	if strings.EqualFold(filepath.Ext(f.html), ".isr") || err == nil && source != nil && os.SameFile(target, source) {
		return fmt.Errorf("--html would write over the scenario %s: name the page, as in isrsim run my.isr --html my.html", f.html)
	}
	return f.page().check()
}

// writeHTML records a run of its own, which repeats the one that was told exactly.
func (f *runFlags) writeHTML(cmd *cobra.Command, s *script.Scenario, options script.Options) error {
	options.Output = nil
	stop := screenOf(cmd).Progress(func() string { return "recording the run for the page" })
	replay := web.Replay
	if f.noReplay {
		replay = web.ReplayAlone
	}
	page, err := replay(cmd.Context(), s, options)
	stop()
	if err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	return f.page().write(page)
}
