package runner

import (
	"slices"
	"strings"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// impossible has what no real cluster can be made to do here: a verb, or a verb and the beginning of one of its words.
// A test requires a recorded scenario for every other verb and option of the language.
var impossible = map[string]release.Skip{
	"cluster rule.":      "real Kafka has no switch for a rule",
	"cluster writeback=": "only the host's kernel can say what it has written back, and the runner cannot cut its power",
	"cluster recovery=":  "a real broker recovers its logs as fast as it can",
	"disk rate=":         noSlowDisk,
	"disk ok":            noSlowDisk,
	"link loss=":         "a proxy carries TCP, and cannot lose packets",
	"inject":             "an injected answer is the simulator's, and no real broker gives it",
	"stall":              noStall,
	"fill held=":         noStall,
	"show metrics":       "the runner opens no JMX port",
	"show report":        "the report is the simulator's",
	"show doctor":        "the doctor reads a real cluster by itself, with --bootstrap-server",
}

const (
	noSlowDisk = "the runner cannot slow a disk down: use link with a rate"
	noStall    = "Kafka has no way to keep a follower from fetching one partition"
)

// refusal returns why a command is impossible, or nil.
func refusal(command script.Command) error {
	words := strings.Fields(script.Line{Command: command}.String())
	for what, why := range impossible {
		verb, part, _ := strings.Cut(what, " ")
		if verb == words[0] && slices.ContainsFunc(words[1:], func(word string) bool { return strings.HasPrefix(word, part) }) {
			return why
		}
	}
	return nil
}
