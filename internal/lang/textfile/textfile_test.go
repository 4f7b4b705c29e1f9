package textfile_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/textfile"
)

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestDecodeReadsEveryWayOfSaving(t *testing.T) {
	const clean = "a “é”\nb\n"
	for name, saved := range map[string]string{
		"clean":                  clean,
		"byte-order mark":        "\ufeff" + clean,
		"CRLF":                   "a “é”\r\nb\r\n",
		"CR":                     "a “é”\rb\r",
		"CRLF converted twice":   "a “é”\r\r\nb\r\r\n",
		"Ctrl-Z":                 clean + "\x1a",
		"Windows-1252":           "a \x93\xe9\x94\nb\n",
		"UTF-8 and Windows-1252": "a “\xe9\x94\nb\n",
		"UTF-16LE":               inUTF16(binary.LittleEndian, "\ufeff"+clean),
		"UTF-16BE":               inUTF16(binary.BigEndian, "\ufeff"+clean),
		"UTF-16LE, no mark":      inUTF16(binary.LittleEndian, clean),
		"UTF-16BE, no mark":      inUTF16(binary.BigEndian, clean),
	} {
		text, err := textfile.Decode([]byte(saved))
		require.NoError(t, err, name)
		assert.Equal(t, clean, text, name)
	}
}

func TestReadRefusesWhatIsNotText(t *testing.T) {
	for saved, cause := range map[string]string{
		"\x7fELF\x00\x00":            "not text",
		"\xff\xfea\x00b":             "half a character",
		strings.Repeat("a", 1<<20+1): "limit of 1 MiB",
	} {
		_, err := textfile.Read(strings.NewReader(saved), 1<<20)
		assert.ErrorContains(t, err, cause)
	}
}

func TestLines(t *testing.T) {
	assert.Empty(t, textfile.Lines(""))
	assert.Equal(t, []string{"a", "", "b"}, textfile.Lines("a\n\nb"))
	assert.Equal(t, []string{"a", ""}, textfile.Lines("a\n\n"))
}

func TestAFileOverTheLimitIsRefusedUnread(t *testing.T) {
	const limit = 1 << 20
	name := filepath.Join(t.TempDir(), "large")
	require.NoError(t, os.WriteFile(name, bytes.Repeat([]byte("a"), limit+1), 0o600))
	file, err := os.Open(name)
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	_, err = textfile.Read(file, limit)
	require.ErrorContains(t, err, "larger than the limit of 1 MiB")

	// Only what is left of it counts.
	at, err := file.Seek(1, io.SeekCurrent)
	require.NoError(t, err)
	require.EqualValues(t, 1, at)
	text, err := textfile.Read(file, limit)
	require.NoError(t, err)
	assert.Len(t, text, limit)
}

func TestAPipeIsReadWholeOrOnlyToItsLimit(t *testing.T) {
	const limit = 5000
	long := strings.Repeat("0123456789", limit)
	for _, size := range []int{0, 511, 512, 513, limit} {
		text, err := textfile.Read(iotest.HalfReader(strings.NewReader(long[:size])), limit)
		require.NoError(t, err)
		assert.Equal(t, long[:size], text)
	}
	pipe := strings.NewReader(long)
	_, err := textfile.Read(pipe, limit)
	require.ErrorContains(t, err, "larger than the limit")
	assert.Equal(t, len(long)-limit-1, pipe.Len())
	_, err = textfile.Read(iotest.ErrReader(io.ErrUnexpectedEOF), limit)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
