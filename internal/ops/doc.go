// Package ops serves the operator of a real cluster. paste reads the output of Kafka's tools into
// a snapshot, doctor says what is wrong with it, and importer turns it into a scenario.
// check tries an action on that scenario, verdict is the shape of its answer, and forecast times a move.
//
// It may import engine and all below it, and lang. Package isrsim imports doctor, forecast and snapshot, so those cannot import lang/script.
package ops
