// Package textfile reads text as people save it, so that no parser has to know
// about byte-order marks, UTF-16 or line endings.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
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
	var text string
	switch order := utf16Order(data); {
	case order != nil:
		if len(data)%2 != 0 {
			return "", errors.New("the file looks like UTF-16 and ends in half a character: save it as UTF-8")
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		text = string(utf16.Decode(units))
	case utf8.Valid(data):
		text = string(data)
	default:
		text = fromWindows1252(data)
	}
	if strings.ContainsRune(text, 0) {
		return "", errors.New("the file holds NUL bytes, so it is not text: save it as UTF-8")
	}
	// Files joined with cat have a byte-order mark in the middle, and DOS ends one with Ctrl-Z.
	return lineEndings.Replace(strings.TrimSuffix(text, "\x1a")), nil
}

var lineEndings = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "")

// utf16Order returns nil unless data begins with a UTF-16 byte-order mark, or with an ASCII character in UTF-16.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// windows1252 has the characters from 0x80 to 0x9f. All other bytes are their own code points.
var windows1252 = []rune("€\ufffd‚ƒ„…†‡ˆ‰Š‹Œ\ufffdŽ\ufffd\ufffd‘’“”•–—˜™š›œ\ufffdžŸ")

// fromWindows1252 keeps what is valid UTF-8, since a file may have been edited in both.
func fromWindows1252(data []byte) string {
	var text strings.Builder
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			if r = rune(data[0]); r < 0xa0 {
				r = windows1252[r-0x80]
			}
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

