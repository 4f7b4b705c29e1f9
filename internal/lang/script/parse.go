package script

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/lang/textfile"
)

// Parse reads a scenario, and calls it name in messages. If lines cannot be read, the
// error is an [Errors], and the scenario comes back too: it will not run, and its
// [Scenario.Check] reports those mistakes together with the others.
func Parse(name string, r io.Reader) (*Scenario, error) {
	text, err := textfile.Read(r, limit.FileBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if lines := strings.Count(text, "\n"); lines > limit.Lines {
		return nil, fmt.Errorf("%s: the file has %d lines, and the limit is %d", name, lines, limit.Lines)
	}
	s := &Scenario{Name: name}
	var mistakes Errors
	for i, text := range textfile.Lines(text) {
		line := parseLine(text)
		line.Number = i + 1
		s.Lines = append(s.Lines, line)
		for _, err := range line.mistakes {
			mistakes = append(mistakes, &Error{File: name, Line: line.Number, Err: err})
		}
		if len(mistakes) > maxMistakes {
			break
		}
	}
	return s, mistakes.orNil()
}

// ParseLine reads one line of a scenario.
func ParseLine(text string) (Line, error) {
	text = strings.TrimRight(text, "\r\n")
	if strings.ContainsAny(text, "\r\n") {
		return Line{}, errors.New("give one line at a time")
	}
	line := parseLine(text)
	return line, errors.Join(line.mistakes...)
}

// parseLine keeps as much of a faulty command as it could read, so that one
// mistake in a topic's line does not make every use of the topic another.
func parseLine(text string) (line Line) {
	if len(text) > limit.LineBytes {
		return Line{mistakes: []error{fmt.Errorf("the line is longer than the limit of %s", formatSize(limit.LineBytes))}}
	}
	guard, text, err := cutGuard(text)
	if line.Guard = guard; err != nil {
		line.mistakes = append(line.mistakes, err)
	}
	words, comment, err := splitWords(text)
	line.Comment = comment
	verb, rest := cutVerb(words)
	switch {
	case err != nil:
		line.mistakes = append(line.mistakes, err)
	case len(words) == 0 && guard != Guard{}:
		line.mistakes = append(line.mistakes, errors.New("a guard needs a command after it"))
	case len(words) == 0:
	case verb == nil:
		line.mistakes = append(line.mistakes, unknownVerb(words))
	default:
		line.Command = verb.blank()
		line.mistakes = append(line.mistakes, line.Command.form().read(rest)...)
	}
	return line
}

func unknownVerb(words []string) error {
	seconds := verbWords(words[0])
	switch {
	case strings.Contains(words[0], "\x1b["):
		return fmt.Errorf("%s has a terminal's colour codes: copy the scenario as plain text", shown(words[0]))
	case strings.HasPrefix(words[0], "```"):
		return errors.New("this is the fence of a Markdown block: remove the line")
	case len(seconds) == 0:
		return fmt.Errorf("unknown command %s: %s", shown(words[0]), hint(strings.ToLower(words[0]), verbWords("")))
	case len(words) == 1:
		return fmt.Errorf("%s needs one of %s", words[0], strings.Join(seconds, ", "))
	}
	return fmt.Errorf("unknown command %s: %s", shown(words[0]+" "+words[1]), hint(strings.ToLower(words[1]), seconds))
}
