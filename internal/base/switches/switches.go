// Package switches lists what a setting "rule.NAME" can switch.
package switches

import "github.com/isrsim/isrsim/kafka"

// All returns the rules, and then the cures.
func All() []kafka.RuleInfo { return append(kafka.Rules(), kafka.Cures()...) }
