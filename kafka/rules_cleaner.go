package kafka

import "github.com/isrsim/isrsim/internal/base/rule"

var cleanerRules = []RuleInfo{
	{
		Rule: rule.KeylessRefused, Name: "keyless-refused", Ref: "KAFKA-1755", Since: "0.9.0.0",
		Summary: "The leader of a compacted topic refuses a record that has no key.",
	},
	{
		Rule: rule.CompactAndDelete, Name: "compact-and-delete", Ref: "KIP-71", Since: "0.10.1.0",
		Summary: "cleanup.policy may be both compact and delete.",
	},
	{
		Rule: rule.DeleteRecords, Name: "delete-records", Since: "0.11.0.0", Needs: []Rule{rule.LogStartPropagation},
		Summary: "A client may ask a leader to delete the records before an offset.",
	},
	{
		Rule: rule.InvalidRecordError, Name: "invalid-record-error", Ref: "KIP-467", Since: "2.4.0",
		Summary: "A record that a topic does not accept is refused with INVALID_RECORD, and not with CORRUPT_MESSAGE, which producers retry.",
	},
	{
		Rule: rule.CleanerStopsAtHW, Name: "cleaner-stops-at-hw", Ref: "KAFKA-13194", Since: "3.1.0",
		Summary: "The cleaner leaves alone a segment that has records at or above the HW, so only a committed record replaces another.",
	},
	{
		Rule: rule.DeleteHorizon, Name: "delete-horizon", Ref: "KAFKA-8522", Since: "3.1.0", Needs: []Rule{rule.RecordBatches},
		Summary: "A tombstone's delete.retention.ms counts from its first cleaning, and not from its segment's last change, which each cleaning moves on.",
	},
	{
		Rule: rule.CleanerKeepsLastBatch, Name: "cleaner-keeps-last-batch", Ref: "KAFKA-17076", Since: "4.0.0", Needs: []Rule{rule.RecordBatches},
		Summary: "The cleaner keeps the last batch that it cleans even if that is empty, so that a reader gets past its offsets.",
	},
}
