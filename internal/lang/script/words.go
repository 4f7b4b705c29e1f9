package script

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/isrsim/isrsim/internal/base/phrase"
)

// splitWords cuts a line at its spaces and returns its comment apart. Quoted
// parts keep their quotes, made straight, so that a comma in one separates nothing.
func splitWords(line string) (words []string, comment string, err error) {
	var word strings.Builder
	endWord := func() {
		if word.Len() > 0 {
			words = append(words, word.String())
			word.Reset()
		}
	}
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		switch plain := phrase.PlainRune(r); plain {
		case '#':
			endWord()
			return rejoin(words), strings.TrimRightFunc(line, unicode.IsSpace), nil
		case ' ':
			endWord()
		case '"':
			end, closer := closingQuote(line[size:], r != '"')
			if end < 0 {
				return words, "", errors.New("a double quote is not closed")
			}
			word.WriteString(`"` + line[size:size+end] + `"`)
			size += end + closer
		case -1:
		default:
			word.WriteRune(plain)
		}
		line = line[size:]
	}
	endWord()
	return rejoin(words), "", nil
}

// closingQuote returns the place and size of the quote that ends text, or -1.
// A curly quote ends only what a curly quote began.
func closingQuote(text string, curly bool) (at, size int) {
	escaped := false
	for i, r := range text {
		if !escaped && (r == '"' || curly && phrase.PlainRune(r) == '"') {
			return i, utf8.RuneLen(r)
		}
		escaped = !escaped && r == '\\'
	}
	return -1, 0
}

// rejoin joins what only a habit of typing parted: "1, 2" and "count = 5". The first two words stay apart.
func rejoin(words []string) (joined []string) {
	start := 0
	for end := 1; end <= len(words); end++ {
		if end == len(words) || end < 2 || !continues(words[end-1], words[end]) {
			joined = append(joined, strings.Join(words[start:end], ""))
			start = end
		}
	}
	return joined
}

func continues(last, word string) bool {
	const joiners = ",=<>"
	open := strings.ContainsAny(last[len(last)-1:], joiners)
	return open && !hasOperator(word) || strings.ContainsAny(word[:1], joiners) || strings.HasPrefix(word, "!=")
}

// cutOperator parts "key>=value". Without an operator before the first quote, it is all key.
func cutOperator(word string) (key, op, value string) {
	at := strings.IndexAny(word, `=<>!"`)
	if at < 0 || word[at] == '"' {
		return word, "", ""
	}
	end := at + 1
	if strings.HasPrefix(word[end:], "=") {
		end++
	}
	return word[:at], word[at:end], word[end:]
}

// splitList cuts a word at the commas outside its quotes. "none" is the empty list.
func splitList(word string) ([]string, error) {
	if strings.EqualFold(word, "none") {
		return nil, nil
	}
	var items []string
	start := 0
	for i := 0; i <= len(word); i++ {
		switch {
		case i == start && (i == len(word) || word[i] == ','):
			return nil, errors.New("the list has an empty item: remove the comma, or write none for an empty list")
		case i == len(word) || word[i] == ',':
			items = append(items, unquote(word[start:i]))
			start = i + 1
		case word[i] == '"':
			end, _ := closingQuote(word[i+1:], false)
			i += end + 1
		}
	}
	return items, nil
}

// unquote removes a word's quotes, and reads Go's escapes between them.
func unquote(word string) string {
	if !strings.Contains(word, `"`) {
		return word
	}
	var text strings.Builder
	for quoted := false; word != ""; {
		if quoted && word[0] == '\\' {
			if r, multibyte, rest, err := strconv.UnquoteChar(word, '"'); err == nil {
				if word = rest; multibyte {
					text.WriteRune(r)
				} else {
					text.WriteByte(byte(r))
				}
				continue
			}
		}
		if word[0] == '"' {
			quoted = !quoted
		} else {
			text.WriteByte(word[0])
		}
		word = word[1:]
	}
	return text.String()
}

// quote returns a word that reads back as text, and is safe to print.
func quote(text string) string {
	special := func(r rune) bool {
		return strings.ContainsRune(` "#,=<>!`, r) || r == utf8.RuneError || !unicode.IsPrint(r) || phrase.PlainRune(r) != r
	}
	if text == "" || strings.EqualFold(text, "none") || strings.ContainsFunc(text, special) {
		return strconv.Quote(text)
	}
	return text
}

// joinList is the reverse of splitList.
func joinList(items []string) string {
	if len(items) == 0 {
		return "none"
	}
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = quote(item)
	}
	return strings.Join(words, ",")
}
