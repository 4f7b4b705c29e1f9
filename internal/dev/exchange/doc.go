// Package exchange holds package wire to the answers of a real broker.
//
// A [Recording] is the requests that one real cluster got, in order, each with its answer. A [Player] sends such
// requests to any cluster, real or simulated, and spells its answers in the same way. The tests play each recording
// to wire, and allow only the differences that are listed. docs/evidence/wire.md has the method and the format.
package exchange

import _ "embed" // for Results

//go:generate go test -run TestWireAnswersAsKafkaDid -update

// Results is this comparison's section of the page of results. The tests keep it current.
//
//go:embed testdata/results.txt
var Results string
