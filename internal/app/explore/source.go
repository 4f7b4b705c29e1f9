package explore

import "math/rand/v2"

// Source makes all of a generator's choices.
type Source interface {
	// Choose returns a number from 0 to n-1, each as likely as another. The
	// generator puts the simplest choice at 0, for a source that can shrink.
	Choose(n int) int
}

// NewSource returns the source of one run of a search.
func NewSource(seed uint64, run int) Source {
	// PCG's first outputs are alike for seeds that are alike, so these are mixed first.
	mixer := rand.NewPCG(seed, uint64(run)*0x9e3779b97f4a7c15)
	return randomSource{rand.NewPCG(mixer.Uint64(), mixer.Uint64())}
}

type randomSource struct{ pcg *rand.PCG }

func (s randomSource) Choose(n int) int { return int(s.pcg.Uint64() >> 32 * uint64(n) >> 32) }

func pick[T any](s Source, choices ...T) T { return choices[s.Choose(len(choices))] }

// chance is true so many times in a hundred, and false at its simplest.
func chance(s Source, percent int) bool { return s.Choose(100) >= 100-percent }

// weighted returns an index in proportion to its weight, or -1 if all are zero.
func weighted(s Source, weights []int) int {
	total := 0
	for _, weight := range weights {
		total += weight
	}
	if total == 0 {
		return -1
	}
	i, n := 0, s.Choose(total)
	for ; n >= weights[i]; i++ {
		n -= weights[i]
	}
	return i
}
