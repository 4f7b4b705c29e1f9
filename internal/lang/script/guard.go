package script

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Guard limits a line to some versions, as in [>=2.1 <3.7]. Its bounds are padded
// with zeros, and an empty one is no bound. The zero Guard allows every version.
type Guard struct {
	From   string // the first version on which the line runs
	Before string // the first on which it no longer does
}

// Allows reports whether a line with this guard runs on version v.
func (g Guard) Allows(v kafka.Version) bool {
	return (g.From == "" || v.Compare(bound(g.From)) >= 0) &&
		(g.Before == "" || v.Compare(bound(g.Before)) < 0)
}

// String returns the guard in its brackets, or nothing for the zero Guard.
func (g Guard) String() string {
	var bounds []string
	if g.From != "" {
		bounds = append(bounds, ">="+g.From)
	}
	if g.Before != "" {
		bounds = append(bounds, "<"+g.Before)
	}
	if bounds == nil {
		return ""
	}
	return "[" + strings.Join(bounds, " ") + "]"
}

// bound is for a guard that has been checked.
func bound(text string) kafka.Version {
	v, _ := kafka.ParseBound(text)
	return v
}

func (g Guard) check() error {
	for _, text := range []string{g.From, g.Before} {
		if _, err := kafka.ParseBound(cmp.Or(text, "0")); err != nil {
			return err
		}
	}
	if g.From != "" && g.Before != "" && bound(g.From).Compare(bound(g.Before)) >= 0 {
		return fmt.Errorf("no version passes the guard %v", g)
	}
	return nil
}

var guardSyntax = regexp.MustCompile(strings.ReplaceAll(`^(?:>=V)?,?(?:<V)?$|^<V,?>=V$`, "V", `([\d.]+)`))

// cutGuard takes a guard off the front of a line.
func cutGuard(line string) (Guard, string, error) {
	if !strings.HasPrefix(strings.TrimSpace(phrase.Plain(line)), "[") {
		return Guard{}, line, nil
	}
	inside, rest, closed := strings.Cut(line[strings.IndexByte(line, '[')+1:], "]")
	if !closed {
		return Guard{}, "", errors.New("the guard has no closing ]")
	}
	m := guardSyntax.FindStringSubmatch(strings.ReplaceAll(phrase.Plain(inside), " ", ""))
	if m == nil || m[0] == "" || m[0] == "," {
		return Guard{}, rest, fmt.Errorf("%s is not a guard: write [<0.11], [>=2.1] or [>=2.1 <3.7]", shown("["+inside+"]"))
	}
	g := Guard{From: cmp.Or(m[1], m[4]), Before: cmp.Or(m[2], m[3])}
	return g, rest, g.check()
}
