// Package outcome is what became of a cluster's records: the parts of an isrsim.Report.
//
// [Totals] counts them. A [Loss] tells how acknowledged records were lost, a [Violation]
// which promise of replication was broken, and a [Story] all that is known of one record.
// Each is worked out from the events alone, by a ledger that shares no logic with the brokers.
package outcome
