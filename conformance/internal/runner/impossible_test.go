package runner

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

// scenarioText has every line that has run on real Kafka: other tests require a recording of each file, with nothing skipped.
func scenarioText(t *testing.T) string {
	var all []byte
	require.NoError(t, filepath.WalkDir("../../scenarios", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".isr") {
			var text []byte
			text, err = os.ReadFile(path)
			all = append(all, text...)
		}
		return err
	}))
	return regexp.MustCompile(`(?m)^\[.*?\] `).ReplaceAllString(string(all), "")
}

var (
	// optionWords finds name= and [flag] in a verb's usage.
	optionWords = regexp.MustCompile(`[\[| ]([a-z][a-z.-]*=)|\[([a-z-]+)\]`)
	// roles name the nodes of any fault, and one function finds them for all.
	roles = []string{"rack=", "leader=", "coordinator="}
)

func TestEveryCommandHasRunOnKafkaOrIsImpossible(t *testing.T) {
	text := scenarioText(t)
	has := func(pattern string) bool { return regexp.MustCompile(`(?m)^` + pattern).MatchString(text) }
	for _, verb := range script.Verbs() {
		if impossible[verb.Name] != "" {
			continue
		}
		assert.True(t, has(verb.Name+`( |$)`), "no scenario has %s", verb.Name)
		family, _, _ := strings.Cut(verb.Name, " ")
		for _, found := range optionWords.FindAllStringSubmatch(verb.Usage, -1) {
			option, user := found[1]+found[2], family
			if slices.Contains(roles, option) {
				user = `\w+`
			}
			assert.True(t, impossible[family+" "+option] != "" || has(user+`( .*)? `+regexp.QuoteMeta(option)), "no scenario has %s %s", verb.Name, option)
		}
	}
}

func TestOnlyTheImpossibleIsRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		"link 1 loss=10%": true, "link 1 delay=1s": false, "disk 1 ok": true, "disk 1 fail": false,
		"stall 1 ok": true, "cluster rule.elr=off": true, "show report": true, "show groups": false,
	} {
		line, err := script.ParseLine(text)
		require.NoError(t, err)
		assert.Equal(t, refused, refusal(line.Command) != nil, text)
	}
}
