package tools

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// generate has the tool propose a plan, which is the last line that it prints.
func (t *Tools) generate(ctx context.Context, c *script.ReassignGenerate) (answer release.Answer, err error) {
	text := []byte(t.Site.Files[c.File])
	if c.File == "" {
		var topics []map[string]string
		for _, name := range c.Topics {
			topics = append(topics, map[string]string{"topic": name})
		}
		text, _ = json.Marshal(map[string]any{"version": 1, "topics": topics}) // it is all text and numbers
	}
	file := filepath.Join(t.Site.Dir, "topics.json")
	if err := os.WriteFile(file, text, 0o644); err != nil {
		return answer, err
	}
	args := []string{"--generate", "--topics-to-move-json-file", file, "--broker-list", kafka.FormatBrokers(c.Brokers)}
	if c.IgnoreRacks {
		args = append(args, "--disable-rack-aware")
	}
	answer, err = t.reassign(ctx, "", args...)
	printed := strings.TrimSpace(answer.Output)
	t.proposal = printed[strings.LastIndex(printed, "\n")+1:]
	return answer, err
}
