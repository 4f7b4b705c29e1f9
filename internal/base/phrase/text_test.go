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

func TestSizes(t *testing.T) {
	assert.Equal(t, "999 B", phrase.Size(999))
	assert.Equal(t, "1 MB", phrase.Size(999_500))
	assert.Equal(t, "1000 bytes", phrase.ExactSize(1000))
	assert.Equal(t, "1025 KiB", phrase.ExactSize(1025<<10))
}

func TestWrapCountsTheIndentAndBreaksNoWord(t *testing.T) {
	assert.Equal(t, []string{"# a b", "# c", "# lengthy"}, phrase.Wrap("# ", "a b c lengthy", 5))
}
