package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Fixes returns the switches that turn some rules on, for [Search.FixedBy]. A rule goes by its name, KIP or ticket.
func (s *Space) Fixes(rules []string) (kafka.Settings, error) {
	switches := kafka.Settings{}
	for _, name := range rules {
		switches["rule."+strings.TrimPrefix(strings.ToLower(name), "rule.")] = "on"
	}
	fixed, err := kafka.NewProfile(s.cluster.Kafka, s.cluster.Metadata, merged(s.cluster.Settings, switches))
	if err != nil {
		return nil, err
	}
	if len(rules) > 0 && !slices.ContainsFunc(kafka.Rules(), func(row kafka.RuleInfo) bool { return fixed.Has(row.Rule) != s.Profile.Has(row.Rule) }) {
		return nil, fmt.Errorf("version %v has %s already: search a release before it", s.Profile.Version(), strings.Join(rules, " and "))
	}
	return switches, nil
}

// otherJitters is how many more seeds a finding is replayed with. A fix also shifts the timing, and a
// narrow race may vanish for that reason alone. So the damage must show again with one of them, and never with the fix.
const otherJitters = 3

// curedBy reports whether the finding is loss or divergence that vanishes with some switches.
func (f *Finding) curedBy(ctx context.Context, switches kafka.Settings) bool {
	damages := func(jitter uint64, switches kafka.Settings) bool {
		cluster := edited(f.setup[0].(*script.Cluster), func(c *script.Cluster) {
			if c.Settings = merged(c.Settings, switches); jitter > 0 {
				c.Seed = new(jitterSeeds + jitter)
			}
		})
		return f.space.damages(ctx, spliced(f.setup, 0, 1, cluster), f.faults)
	}
	recurs := false
	for jitter := range uint64(1 + otherJitters) {
		if !f.grave() || damages(jitter, switches) {
			return false
		}
		recurs = recurs || jitter > 0 && damages(jitter, nil)
	}
	return recurs
}

// damages reports whether some commands, or the recovery after them, lose a record or leave logs that diverge.
func (s *Space) damages(ctx context.Context, setup, faults []script.Command) bool {
	r := s.Start(ctx, setup)
	defer r.Close()
	r.until = (*Run).damaged
	for _, command := range faults {
		r.Do(command)
	}
	r.Recover(true)
	return r.ended()
}
