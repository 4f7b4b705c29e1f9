package check

import (
	"context"

	"github.com/isrsim/isrsim/internal/lang/script"
)

// solo tries outages on one partition at a time, and runs each kind once.
type solo map[string]soloResult

type soloResult struct {
	fate
	// of is the partition that was run, in scenario.
	of       *partition
	scenario *script.Scenario
}

func (s solo) try(ctx context.Context, c *cluster, p *partition, o outage) (soloResult, error) {
	key := c.kind(p, o.role)
	result, ok := s[key]
	if ok {
		return result, nil
	}
	fates, scenario, err := c.try(ctx, sampleOf([]*partition{p}, nil), c.around(p), o)
	if err == nil {
		result = soloResult{fates[0], p, scenario}
		s[key] = result
	}
	return result, err
}

// passing returns what an outage does to a partition only because it is not as it was designed. If nothing, the injury has no partition.
func (s solo) passing(ctx context.Context, c *cluster, p *partition, o outage) (in injury, err error) {
	now, err := s.try(ctx, c, p, o)
	if err != nil || now.worst() == unharmed {
		return injury{}, err
	}
	whole, healed := c.recovered([]*partition{p})
	inSync, err := s.try(ctx, whole, healed[0], o)
	if now.worst() > inSync.worst() {
		in = injury{p, now.worst(), inSync.worst(), o.struck()}
	}
	return in, err
}
