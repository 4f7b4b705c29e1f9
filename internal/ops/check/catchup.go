package check

import (
	"context"
	"time"

	"github.com/isrsim/isrsim/internal/ops/verdict"
)

func (c *cluster) tellCatchUp(_ context.Context, v *verdict.Verdict, harmed []injury) error {
	for _, in := range harmed {
		if in.now > in.inSync {
			v.Notes = append(v.Notes, `"isrsim doctor" says why the replicas are behind, and how long they will take.`)
			break
		}
	}
	return nil
}

func (r *roll) timeToCatchUp(_ context.Context, v *verdict.Verdict) ([]time.Duration, error) {
	v.Assumed = append(v.Assumed, "The times count from a broker's start, with nothing written while it was down.")
	return r.rejoin, nil
}
