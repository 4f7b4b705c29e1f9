package compare

import (
	"context"
	"fmt"

	"github.com/isrsim/isrsim/internal/lang/script"
)

// Scenarios returns what each side runs. A setting that is compared holds throughout, even over a topic's own.
func (o Options) Scenarios(s *script.Scenario) (pair [2]*script.Scenario, err error) {
	if o.Setting == "" {
		return [2]*script.Scenario{s, s}, nil
	}
	if o.Values[0] == "" || o.Values[1] == "" || o.Values[0] == o.Values[1] {
		return pair, fmt.Errorf("give two different values of %s", o.Setting)
	}
	for i, value := range o.Values {
		words := script.SettingWords(map[string]string{o.Setting: value})
		if o.Kafka[i] != "" { // first, since the version decides who takes the setting
			words = append([]string{"kafka=" + o.Kafka[i]}, words...)
		}
		if pair[i], err = s.Vary(words); err != nil {
			return pair, err
		}
	}
	return pair, nil
}

// name is what sets a side apart.
func (s Side) name() string {
	if s.Setting != "" {
		return s.Setting
	}
	return s.Kafka
}

// repeats counts the other seeds that were tried, and those on which the sides differ as they do on this one.
// Any setting shifts the timing, so one seed does not show that it is the cause.
func (s *search) repeats(ctx context.Context) (seeds, held int) {
	for n := uint64(1); n <= otherSeeds; n++ {
		pair, seed := s.pair, s.runs[0].seed+n
		s.progress(fmt.Sprintf("trying seed %d", seed))
		pair[0].cluster.Seed, pair[1].cluster.Seed = &seed, &seed
		if runs := [2]*run{s.replay(ctx, pair[0]), s.replay(ctx, pair[1])}; runs[0] != nil && runs[1] != nil {
			if seeds++; differ(runs).covers(differ(s.runs)) {
				held++
			}
		}
	}
	return seeds, held
}
