// Package seeded makes the project's property tests repeat.
package seeded

import "flag"

// Rapid gives rapid a fixed seed, unless RAPID_SEED has chosen one. Call it from a
// test file's init: -rapid.seed is parsed later and still wins, and 0 means a random one.
func Rapid() {
	if f := flag.Lookup("rapid.seed"); f != nil && f.Value.String() == "0" {
		_ = f.Value.Set("1") // a valid number cannot fail
	}
}
