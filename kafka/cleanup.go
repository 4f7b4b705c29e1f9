package kafka

import "strings"

// CleanupPolicy is a topic's cleanup.policy: what becomes of its old records. The zero CleanupPolicy is delete.
type CleanupPolicy struct{ compacts, keeps bool }

// Compacts reports whether the cleaner removes the records that a later one of the same key has replaced.
func (c CleanupPolicy) Compacts() bool { return c.compacts }

// Deletes reports whether retention by time and size applies.
func (c CleanupPolicy) Deletes() bool { return !c.keeps }

func parseCleanupPolicy(text string, several bool) (policy CleanupPolicy, ok bool) {
	policy.keeps = true
	if text == "," { // the empty list, since an empty value is no value
		return policy, several
	}
	for word := range strings.SplitSeq(strings.ToLower(text), ",") {
		switch strings.TrimSpace(word) {
		case "compact":
			policy.compacts = true
		case "delete":
			policy.keeps = false
		default:
			return CleanupPolicy{}, false
		}
	}
	return policy, several || !strings.Contains(text, ",")
}

// The values of message.timestamp.type.
const (
	CreateTime    = "CreateTime"    // a record keeps the timestamp that its producer gave it
	LogAppendTime = "LogAppendTime" // the leader replaces it with its own time
)
