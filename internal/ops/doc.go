// Package ops serves the operator of a real cluster. paste reads the output of Kafka's tools into
// a snapshot, doctor says what is wrong with it, and importer turns it into a scenario.
// check tries an action on that scenario, and verdict is the shape of its answer.
//
// It may import engine and all below it, and lang. Package isrsim imports doctor and snapshot, so those two cannot import lang/script.
package ops
