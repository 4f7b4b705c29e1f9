package main

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func inUTF16(order binary.AppendByteOrder, mark string) func(string) string {
	return func(text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(mark + strings.ReplaceAll(text, "\n", "\r\n"))) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
}

var quoted = regexp.MustCompile(`"([^"]*)"`)

// waysToSave are what editors, terminals, web pages and habits do to a file.
var waysToSave = map[string]func(string) string{
	"CRLF":                  replacing("\n", "\r\n"),
	"CR":                    replacing("\n", "\r"),
	"byte-order mark":       func(text string) string { return "\ufeff" + text },
	"UTF-16LE":              inUTF16(binary.LittleEndian, "\ufeff"),
	"UTF-16BE":              inUTF16(binary.BigEndian, "\ufeff"),
	"UTF-16 without a mark": inUTF16(binary.LittleEndian, ""),
	"Windows-1252":          replacing("é", "\xe9", " ", "\xa0"),
	"tabs":                  replacing(" ", "\t"),
	"no tabs":               replacing("\t", "    "),
	"non-breaking spaces":   replacing(" ", "\u00a0", "\t", "\u00a0"),
	"curly quotes":          func(text string) string { return quoted.ReplaceAllString(text, "“$1”") },
	"dashes":                replacing("-", "‑"),
	"a space after a comma": replacing(",", ", "),
	"indented":              func(text string) string { return "  " + strings.ReplaceAll(text, "\n", " \n  ") },
	"no last newline":       strings.TrimSpace,
}

// sameHoweverSaved writes text to a file in each way, and expects the command to do as it does with the original.
func sameHoweverSaved(t *testing.T, path, text, stdin string, args ...string) (stdout string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	status, stdout, stderr := invoke(t, stdin, args...)
	require.Empty(t, stderr)
	for way, save := range waysToSave {
		require.NoError(t, os.WriteFile(path, []byte(save(text)), 0o600))
		gotStatus, gotOut, gotErr := invoke(t, stdin, args...)
		assert.Equal(t, []any{status, ""}, []any{gotStatus, gotErr}, way)
		assert.Equal(t, stdout, gotOut, way)
	}
	return stdout
}

func TestAScenarioIsTheSameHoweverSaved(t *testing.T) {
	t.Chdir(t.TempDir())
	stdout := sameHoweverSaved(t, "s.isr", `# A comment, with "quotes".
cluster kafka=2.8 brokers=4 controller=3
topic orders replicas=1,2,3/2,3,1
produce orders-0 values="a#b",café
[>=2.1 <3.7] link 2 loss=12.5% delay=1.5s to=4,clients
zk create /admin/reassign_partitions {"version":1,"partitions":[{"topic":"orders","partition":1,"replicas":[2,3]}]}
wait until orders-1 replicas=2,3
expect orders-0 values="a#b","caf\u00e9"
`, "", "run", "s.isr", "--json")
	assert.Contains(t, stdout, `"acked": 2`)
}

const (
	savedPlan = `{"version": 1,
  "partitions": [
	{"topic": "my-orders", "partition": 0, "replicas": [2,3], "log_dirs": ["any","any"]}]}
`
	usesThePlan = "topic my-orders replicas=1,2\nreassign plan=p.json\nwait 1m\nshow describe"
)

func TestAPlanIsTheSameHoweverSaved(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.Contains(t, sameHoweverSaved(t, "p.json", savedPlan, usesThePlan, "run", "-", "-q"), "Replicas: 2,3")
}

func TestAPasteIsTheSameHoweverSaved(t *testing.T) {
	samples, err := filepath.Glob("../../internal/ops/paste/testdata/*.*")
	require.NoError(t, err)
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			text, err := os.ReadFile(sample)
			require.NoError(t, err)
			path := filepath.Join(t.TempDir(), "paste.txt")
			args := []string{"doctor", "--json", "../../internal/ops/paste/testdata/describe.txt", path}
			assert.Contains(t, sameHoweverSaved(t, path, string(text), "", args...), `"findings"`)
		})
	}
}

func TestAFileThatCannotBeReadGetsItsCause(t *testing.T) {
	t.Chdir(t.TempDir())
	const describe = "Topic: t Partition: 0 Leader: 1 Replicas: 1 Isr: 1\n"
	for _, c := range []struct{ args, text, cause string }{
		{"run p.json", "\x1b[32mheal\x1b[0m", "colour codes"},
		{"run p.json", "```isr\nheal\n```", "Markdown"},
		{"run p.json", "heal\x00", "NUL bytes"},
		{"run p.json", "\xff\xfeh\x00e", "half a character"},
		{"run -", "", "the file is empty"},
		{"run -", "```json\n" + savedPlan + "```", "Markdown"},
		{"run -", "// move it\n" + savedPlan, "no comments"},
		{"run -", strings.ReplaceAll(savedPlan, `"`, "'"), "double quotes"},
		{"run -", strings.Replace(savedPlan, "}]", "},\n]", 1), "line 4: invalid character ']' looking for beginning of value: remove the comma"},
		{"run -", strings.Replace(savedPlan, "0", `"0"`, 1), "without quotes"},
		{"doctor p.json", strings.Replace(savedPlan, "}]", "},]", 1), "remove the comma"},
		{"doctor p.json", describe + "\x00", "NUL bytes"},
	} {
		require.NoError(t, os.WriteFile("p.json", []byte(c.text), 0o600))
		status, _, stderr := invoke(t, usesThePlan, strings.Fields(c.args)...)
		assert.Equal(t, exitBadInput, status, c.cause)
		assert.Contains(t, stderr, c.cause)
	}
}
