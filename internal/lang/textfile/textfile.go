// Package textfile reads text as people save it, so that no parser has to know
// about byte-order marks, UTF-16 or line endings.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// Read decodes all of r, and refuses more than limit bytes.
func Read(r io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("the file is larger than the limit of %d MiB", limit>>20)
	}
	return Decode(data)
}

// Decode returns data as UTF-8 with "\n" ending its lines. It reads UTF-8,
// UTF-16 in either byte order, and Windows-1252, with or without a byte-order mark.
func Decode(data []byte) (string, error) {
	if order, ok := utf16Order(data); ok {
		if len(data)%2 != 0 {
			return "", errors.New("the file looks like UTF-16 and ends in half a character: save it as UTF-8")
		}
		data, _ = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(data) // it replaces what is invalid
	}
	text := orWindows1252(data)
	if strings.ContainsRune(text, 0) {
		return "", errors.New("the file holds NUL bytes, so it is not text: save it as UTF-8")
	}
	// Files joined with cat have a byte-order mark in the middle, and DOS ends one with Ctrl-Z.
	return lineEndings.Replace(strings.TrimSuffix(text, "\x1a")), nil
}

var lineEndings = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "")

// utf16Order reports whether data begins with a UTF-16 byte-order mark, or with an ASCII character in UTF-16.
func utf16Order(data []byte) (order unicode.Endianness, ok bool) {
	switch {
	case len(data) < 2:
		return order, false
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	}
	return unicode.BigEndian, bytes.HasPrefix(data, []byte{0xfe, 0xff}) || data[0] == 0 && data[1] != 0
}

// orWindows1252 reads as Windows-1252 only the bytes that are not UTF-8, since a file may have been edited in both.
func orWindows1252(data []byte) string {
	var text strings.Builder
	text.Grow(len(data))
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		text.WriteRune(r)
		data = data[size:]
	}
	return text.String()
}

// Lines splits decoded text. A last line without an ending counts, and an empty text has none.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
