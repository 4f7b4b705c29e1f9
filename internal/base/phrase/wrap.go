package phrase

import "strings"

// Wrap breaks text into lines that begin with an indent and are at most a width long, but for a word that is longer.
func Wrap(indent, text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, indent+word)
		}
	}
	return lines
}
