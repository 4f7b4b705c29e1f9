package checker

import "time"

// Raise records the breach of an invariant that someone else watches, and that is of no one partition.
func (c *Checker) Raise(now time.Duration, name Invariant, text string) {
	c.findings = append(c.findings, &finding{name: name, time: now, ledger: &ledger{partition: &partition{}}, before: text})
	c.violated = true
}
