package phrase

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// PlainRune returns what a keyboard would have typed for r: a space for a tab or
// a non-breaking space, a straight quote for a curly one, a hyphen for a dash.
// It returns -1 for a character of no width.
func PlainRune(r rune) rune {
	switch r {
	case '“', '”', '„', '‟':
		return '"'
	case '‘', '’':
		return '\''
	case '‐', '‑', '–', '—', '−':
		return '-'
	case '\u200b', '\u200e', '\u200f', '\u2060', '\u00ad', '\ufeff':
		return -1
	}
	if r != '\n' && unicode.IsSpace(r) {
		return ' '
	}
	return r
}

// Plain applies [PlainRune] to all of text.
func Plain(text string) string { return strings.Map(PlainRune, text) }

// Printable returns text with every character that could move a cursor or hide
// itself written as an escape, such as \x1b. Tabs and newlines stay.
func Printable(text string) string {
	hidden := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }
	if !strings.ContainsFunc(text, hidden) && utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if hidden(r) {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
