package main

import (
	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/app/report"
)

// reportFlags is for the page that doctor, check and plan can write.
type reportFlags struct {
	html  string
	force bool
}

func (f *reportFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.html, "html", "", "also write the answer, with a map of the cluster, as a page in this `FILE`")
	cmd.Flags().BoolVar(&f.force, "force", false, "replace a file that this command did not write")
}

func (f *reportFlags) page() outFile {
	return outFile{flag: "--html", path: f.html, force: f.force, ours: report.IsReport}
}

// writePage renders the page only if it is asked for.
func (f *reportFlags) writePage(render func() ([]byte, error)) error {
	if f.html == "" {
		return nil
	}
	page, err := render()
	if err != nil {
		return err
	}
	return f.page().write(page)
}
