package film

import (
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// maxCommented is how many lines that follow a comment get a frame, however full the recording is.
const maxCommented = 100

// commented returns the numbers of the lines at which a comment begins or ends to apply, so that its caption has a moment.
func commented(s *script.Scenario) map[int]bool {
	lines, pending := map[int]bool{}, false
	for _, line := range s.Lines {
		if line.Command == nil {
			pending = true
		} else if pending && len(lines) < maxCommented {
			lines[line.Number], pending = true, line.Guard != script.Guard{}
		}
	}
	return lines
}

// check notes what came of an expect. A lenient session passes over them, so it is made here.
func (r *recorder) check(line script.Line, err error) {
	expect, ok := line.Command.(*script.Expect)
	if !ok {
		return
	}
	if r.options.Scenario.Lenient {
		err = expect.Check.Compare(func(key string) (script.Value, error) { return r.session.Actual(expect.Check.Subject, key) })
	}
	if put(&r.Checks, line.Number, ""); err != nil {
		r.Checks[line.Number] = clip(err.Error(), maxNote)
	}
}

// Reaches reports whether the run came as far as a line.
func (r *Recording) Reaches(line int) bool { return r.Stopped == 0 || line <= r.Stopped }

// Has reports whether the run's version passes a line's guard.
func (r *Recording) Has(line script.Line) bool {
	version, _ := kafka.ParseVersion(r.Kafka) // it has run
	return line.Guard.Allows(version)
}
