// Package observe judges a run from its events alone: checker keeps the ledger of records and
// the invariants, metrics counts, and digest hashes. implicit says which topics the counts leave out.
// It shares no logic with what it checks.
//
// It may import base, kafka, ack, event and outcome, and never model or sim.
package observe
