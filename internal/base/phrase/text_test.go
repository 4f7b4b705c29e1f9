package phrase_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/internal/base/phrase"
)

func TestPlain(t *testing.T) {
	assert.Equal(t, "a b \"t-0\" 'é'\n", phrase.Plain("a\u00a0b\t“t–0”\u200b ‘é’\n"))
}

func TestPrintable(t *testing.T) {
	assert.Equal(t, "é\t\\x1b[2J\\u202e\\r\n", phrase.Printable("é\t\x1b[2J\u202e\r\n"))
}
