package snapshot

import (
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
)

// Input says what became of one file, or of one live cluster.
type Input struct {
	Name string `json:"name"`
	// Read and PassedOver hold phrases, such as "3 partitions from kcat -L".
	Read       []string `json:"read"`
	PassedOver []string `json:"passed_over"`
}

// Account returns the lines with which every answer ends: what each input gave, what was passed over, and the warnings.
func (s *Snapshot) Account() string {
	const width = 100
	var lines []string
	for _, in := range s.Inputs {
		read := "nothing"
		if len(in.Read) > 0 {
			read = strings.Join(in.Read, "; ")
		}
		text := "From " + in.Name + ": read " + read + "."
		if len(in.PassedOver) == 0 {
			text += " Nothing was passed over."
		}
		lines = append(lines, phrase.Wrap("", text, width)...)
		for _, passed := range in.PassedOver {
			lines = append(lines, phrase.Wrap("  ", "Passed over "+passed+".", width)...)
		}
	}
	for _, warning := range s.Warnings {
		lines = append(lines, phrase.Wrap("", "Warning: "+warning, width)...)
	}
	if lines == nil {
		return ""
	}
	return phrase.Printable(strings.Join(lines, "\n") + "\n")
}
