package narrate

import (
	"fmt"
	"slices"
	"strings"
)

// Quote writes what one of Kafka's tools printed, set off from the narration. It leaves out blank lines, and the middle of a long text.
func (n *Narrator) Quote(output string) {
	const head, tail = 12, 4
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
	if hidden := len(lines) - head - tail; hidden > 1 {
		lines = slices.Replace(lines, head, head+hidden, fmt.Sprintf("[%d more lines]", hidden))
	}
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "%13s  %s\n", "|", shorten(line, 400))
	}
	n.Print(text.String())
}
