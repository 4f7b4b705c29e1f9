package suggest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/internal/base/suggest"
)

func TestNearest(t *testing.T) {
	valid := []string{"cut", "crash", "start", "stop", "produce", "hw", "min.insync.replicas", "Größe"}
	for word, want := range map[string]string{
		"produce":                "produce",
		"PRODUC":                 "produce",
		"carsh":                  "crash",
		"wh":                     "hw",
		"stat":                   "start",
		"stap":                   "stop",
		"min.isr.replicas":       "min.insync.replicas",
		"grösse":                 "Größe",
		"xy":                     "",
		"explode":                "",
		"":                       "",
		strings.Repeat("a", 1e6): "",
	} {
		assert.Equal(t, want, suggest.Nearest(word, valid), "%.20s", word)
	}
	assert.Equal(t, "cat", suggest.Nearest("cot", []string{"cat", "cut"}), "the first wins a tie")
	assert.Empty(t, suggest.Nearest("cut", nil))
}
