package seeded

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// Failure runs a rapid check that is meant to fail, and returns what it printed, or nothing if it passed.
// It writes no fail file. The test must not be parallel.
//
// rapid limits shrinking by the wall clock. So that the output is the same on any machine, it shrinks to the end or not at all.
func Failure(t *testing.T, shrink bool, check func(testing.TB)) string {
	t.Helper()
	limit := "0s"
	if shrink {
		limit = "1h"
	}
	for name, value := range map[string]string{"rapid.nofailfile": "true", "rapid.shrinktime": limit} {
		f := flag.Lookup(name)
		before := f.Value.String()
		_ = f.Value.Set(value) // valid values cannot fail
		t.Cleanup(func() { _ = f.Value.Set(before) })
	}
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		check(r)
	}()
	<-done
	if !r.failed {
		return ""
	}
	return r.text.String()
}

// recorder stands in for a test, in the methods by which rapid.Check reports.
type recorder struct {
	testing.TB
	text   strings.Builder
	failed bool
}

func (r *recorder) Log(args ...any)                 { fmt.Fprintln(&r.text, args...) }
func (r *recorder) Logf(format string, args ...any) { r.Log(fmt.Sprintf(format, args...)) }
func (r *recorder) Failed() bool                    { return r.failed }
func (r *recorder) FailNow()                        { runtime.Goexit() }

func (r *recorder) Errorf(format string, args ...any) {
	r.failed = true
	r.Logf(format, args...)
}
