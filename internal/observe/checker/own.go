package checker

import (
	"time"

	"github.com/isrsim/isrsim/outcome"
)

// Raise records the breach of an invariant that someone else watches, and that is of no one partition.
func (c *Checker) Raise(now time.Duration, name outcome.Invariant, text string) {
	c.findings = append(c.findings, &finding{name: name, time: now, ledger: &ledger{partition: &partition{}}, before: text})
	c.violated = true
}
