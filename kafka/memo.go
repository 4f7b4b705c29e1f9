package kafka

import (
	"sync" //nolint:depguard // clusters on any goroutine share the memos, whose contents decide no outcome

	"github.com/isrsim/isrsim/internal/base/rule"
)

// A search starts a cluster for each run, and all of them ask the tables the same.
var (
	knownProfiles memo[profileKey, Profile]
	knownDefaults memo[Profile, configs]
)

// profileKey is all that decides a profile.
type profileKey struct {
	version      Version
	metadata     MetadataMode
	switched, on [rule.Count]bool
}

func keyOf(v Version, mode MetadataMode, switches map[Rule]ruleSwitch) profileKey {
	key := profileKey{version: v, metadata: mode}
	for r, s := range switches {
		key.switched[r], key.on[r] = true, s.on
	}
	return key
}

// memo keeps copies of a few results, and starts afresh when it is full.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]V
}

const memoSize = 64

// get returns a copy of a result, or nil.
func (m *memo[K, V]) get(key K) *V {
	m.mu.Lock()
	defer m.mu.Unlock()
	if result, ok := m.results[key]; ok {
		return new(result)
	}
	return nil
}

// keep returns the result that it is given.
func (m *memo[K, V]) keep(key K, result *V) *V {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.results)%memoSize == 0 {
		m.results = map[K]V{}
	}
	m.results[key] = *result
	return result
}
