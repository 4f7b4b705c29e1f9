package script

import (
	"regexp"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// Rewrite returns the lines of text that a scenario was read from, with the changes that it has had since. Only
// the words that differ are touched, so comments and layout stay. A line with no number is new.
func (s *Scenario) Rewrite(text []string) []string {
	lines := make([]string, len(s.Lines))
	for i, line := range s.Lines {
		if line.Number == 0 {
			lines[i] = line.String()
		} else {
			lines[i] = line.Rewrite(text[line.Number-1])
		}
	}
	return lines
}

// Rewrite is [Scenario.Rewrite] for one line.
func (l Line) Rewrite(text string) string {
	old := parseLine(text)
	if len(old.mistakes) > 0 || old.Command == nil || old.String() == l.String() {
		return text
	}
	code := text
	if old.Comment != "" {
		code = text[:strings.LastIndex(text, old.Comment)]
	}
	code = strings.TrimRight(code, " \t")
	rest := text[len(code):]
	was, _, _ := splitWords(old.Command.form().String()) // what is printed can be read
	now, _, _ := splitWords(l.Command.form().String())
	for _, word := range now {
		if slices.Contains(was, word) {
			continue
		}
		if at := findKeyed(code, word); at != nil {
			code = code[:at[2]] + word + code[at[1]:]
		} else {
			code += " " + word
		}
	}
	for _, word := range was {
		key, _, _ := cutOperator(word)
		stays := slices.ContainsFunc(now, func(other string) bool { return strings.HasPrefix(other, key+"=") })
		if at := findKeyed(code, word); at != nil && !stays {
			code = code[:at[0]] + code[at[1]:]
		}
	}
	// The parser has the last word: a spelling that the search missed gives way to the usual one.
	if patched := parseLine(code + rest); len(patched.mistakes) == 0 && patched.String() == l.String() {
		return code + rest
	}
	return text[:len(text)-len(strings.TrimLeft(text, " \t"))] + Line{Guard: l.Guard, Command: l.Command}.String() + rest
}

// findKeyed finds in code the key=value that has word's key: with the spaces before it, and then without.
func findKeyed(code, word string) []int {
	key, op, _ := cutOperator(word)
	if op != "=" {
		return nil
	}
	return regexp.MustCompile(`(?i)\s+(` + regexp.QuoteMeta(key) + `\s*=\s*(?:"(?:[^"\\]|\\.)*"|,\s*|\S)+)`).FindStringSubmatchIndex(code)
}

// SettingWords returns settings as a line spells them, in order.
func SettingWords(settings kafka.Settings) []string { return settingWords(settings) }

// Words cuts a part of a line into words, as the parser does.
func Words(text string) ([]string, error) {
	words, _, err := splitWords("verb " + text) // a line's first word is never joined to the next
	if err != nil {
		return nil, err
	}
	return words[1:], nil
}
