package manual

import (
	"regexp"
	"strings"
)

// Shows reports whether a page's text is a true picture of some output: the
// same but for "…", and for white space at the ends of lines and of the whole.
func Shows(shown, output string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(tidy(shown)) {
		if strings.TrimSpace(line) == "…" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(tidy(output))
}

// tidy ends each line with a newline alone.
func tidy(text string) string {
	var tidied strings.Builder
	for line := range strings.Lines(strings.TrimLeft(strings.TrimRight(text, " \t\r\n"), "\r\n")) {
		tidied.WriteString(strings.TrimRight(line, " \t\r\n") + "\n")
	}
	return tidied.String()
}
