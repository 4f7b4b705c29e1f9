package scenario

import (
	"errors"

	language "github.com/isrsim/isrsim/internal/lang/script"
)

// ErrFailed is wrapped by the error of an expect that does not hold, and of a wait until that never does.
var ErrFailed = language.ErrFailed

// Error is a mistake or a failed check, with its place in a scenario.
type Error struct {
	// File is the name that [Parse] was given.
	File string
	// Line counts from 1, and is 0 if the error is about no one line.
	Line int
	// Err is the cause.
	Err error
}

// Error returns "file:line: cause", safe to print on a terminal.
func (e *Error) Error() string { return (*language.Error)(e).Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Errors is all that went wrong in a scenario, in the order of its lines.
type Errors []*Error

// Error returns a line for each.
func (es Errors) Error() string {
	inside := make(language.Errors, len(es))
	for i, e := range es {
		inside[i] = (*language.Error)(e)
	}
	return inside.Error()
}

// Unwrap lets [errors.Is] and [errors.As] see each.
func (es Errors) Unwrap() []error {
	errs := make([]error, len(es))
	for i, e := range es {
		errs[i] = e
	}
	return errs
}

// exported gives an error the types that users can name.
func exported(err error) error {
	inside, ok := errors.AsType[language.Errors](err)
	if !ok {
		return err
	}
	es := make(Errors, len(inside))
	for i, e := range inside {
		es[i] = (*Error)(e)
	}
	return es
}
