// Package textfile reads text as people save it, so that no parser has to know
// about byte-order marks, UTF-16 or line endings.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/isrsim/isrsim/internal/base/memory"
)

// Read decodes all of r, and refuses more than limit bytes.
func Read(r io.Reader, limit int) (string, error) {
	data, err := ReadBytes(r, limit)
	if err != nil {
		return "", err
	}
	return Decode(data)
}

// ReadBytes returns all of r. It refuses a file of more than limit bytes unread, and a pipe as soon as it has given more.
func ReadBytes(r io.Reader, limit int) ([]byte, error) {
	tooLarge := fmt.Errorf("the file is larger than the limit of %d MiB", limit>>20)
	size := sizeOf(r)
	if size > int64(limit) {
		return nil, tooLarge
	}
	// In pieces, since to grow one buffer would take twice the limit before a pipe could be refused.
	var pieces [][]byte
	for total, next := 0, int(size)+bytes.MinRead; ; next = min(total, 8<<20) {
		piece := make([]byte, min(next, limit+1-total))
		n, err := fill(piece, r)
		pieces, total = append(pieces, piece[:n]), total+n
		switch {
		case total > limit:
			return nil, tooLarge
		case err == nil:
		case !errors.Is(err, io.EOF):
			return nil, err
		case len(pieces) == 1:
			return pieces[0], memory.Before(int64(total)) // for the decoded text
		default:
			return bytes.Join(pieces, nil), memory.Before(int64(total))
		}
	}
}

// fill is [io.ReadFull], but leaves the end of r apart from a reader's own [io.ErrUnexpectedEOF].
func fill(piece []byte, r io.Reader) (filled int, err error) {
	for n := 0; filled < len(piece) && err == nil; filled += n {
		n, err = r.Read(piece[filled:])
	}
	return filled, err
}

// sizeOf returns the bytes that are left in a regular file, and 0 for any other reader.
func sizeOf(r io.Reader) int64 {
	file, ok := r.(fs.File)
	if !ok {
		return 0
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	var read int64
	if seeker, ok := r.(io.Seeker); ok {
		read, _ = seeker.Seek(0, io.SeekCurrent) // it is 0 if that fails
	}
	return max(info.Size()-read, 0)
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
	if text = strings.TrimSuffix(text, "\x1a"); strings.Contains(text, "\r") || strings.Contains(text, "\ufeff") {
		text = lineEndings.Replace(text)
	}
	return text, nil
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
	if utf8.Valid(data) {
		return string(data)
	}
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
