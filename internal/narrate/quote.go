package narrate

import (
	"fmt"
	"strings"
)

// Quote writes what one of Kafka's tools printed, set off from the narration and without its blank lines.
func (n *Narrator) Quote(output string) {
	var text strings.Builder
	for line := range strings.SplitSeq(output, "\n") {
		if line != "" {
			fmt.Fprintf(&text, "%13s  %s\n", "|", shorten(line, 400))
		}
	}
	n.Print(text.String())
}
