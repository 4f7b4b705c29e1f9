package seeded

import "context"

// T is a *testing.T or a *rapid.T. A helper that a property uses takes one, and is
// given rapid's: a failure reported to the outer test ends it before rapid can shrink.
type T interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	FailNow()
}
