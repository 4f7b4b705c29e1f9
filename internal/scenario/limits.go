package scenario

import "time"

// The limits lie well above real use. They refuse, before anything runs, what
// would never end or would exhaust memory.
const (
	maxFileBytes    = 64 << 20
	maxLineBytes    = 16 << 20 // a topic of 200,000 partitions is one line
	maxWords        = 1000     // options and settings of one command
	maxBrokers      = 1000
	maxPartitions   = 1_000_000
	maxRecords      = 2_000_000_000 // of one produce
	maxRequests     = 10_000_000    // of one produce
	maxLoadRequests = 2e9           // of all loads, over all waits
	maxValues       = 100_000       // that a check compares
	maxBatch        = 1_000_000
	maxRecordSize   = 1 << 30
	maxRate         = 10_000_000 // records a second
	maxByteRate     = 1 << 40
	maxDuration     = 366 * 24 * time.Hour // of one value, and of all waits together
	maxMistakes     = 50
)
