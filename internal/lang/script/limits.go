package script

// The language's own limits, beside those of package limit. They refuse, before
// anything runs, what would never end or would exhaust memory.
const (
	maxWords        = 1000    // options and settings of one command
	maxLoadRequests = 2e9     // of all loads, over all waits
	maxValues       = 100_000 // that a check compares
	maxByteRate     = 1 << 40
	maxMistakes     = 50
)
