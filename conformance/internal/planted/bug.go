// Package planted has bugs that Kafka might have had, and builds isrsim with them, to measure what the explorer finds.
//
// The product knows nothing of them. Each is an edit of its source, made in an overlay of one build,
// and guarded by a switch that the environment sets. See docs/evidence/planted-bugs.md.
package planted

import "slices"

// Bug is one edit of the source.
type Bug struct {
	Name string
	// Text says what goes wrong, in a sentence.
	Text string
	// Search is the one that should find it.
	Search *Search
	// File is a path from the root of the repository.
	File string
	// At is text that the file has exactly once. In it, « and » enclose an expression or some statements.
	At string
	// Becomes takes their place. Both forms of an expression are evaluated, so neither may have an effect.
	Becomes string
}

// Area is the bugs of one part of Kafka.
type Area struct {
	Name string
	Bugs []Bug
}

// Areas has every bug.
var Areas = []Area{
	{"log", logBugs},
	{"isr", isrBugs},
	{"fetcher", fetcherBugs},
	{"kraft", kraftBugs},
	{"zookeeper", zooKeeperBugs},
	{"group", groupBugs},
	{"txn", txnBugs},
	{"held-out", heldOutBugs},
}

// All returns the bugs of every area.
func All() (all []Bug) {
	for _, area := range Areas {
		all = slices.Concat(all, area.Bugs)
	}
	return all
}
