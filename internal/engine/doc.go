// Package engine is the only place that assembles a cluster. It starts the nodes of model on a
// driver of sim, feeds their events to observe, and carries out every call that changes them.
// Package isrsim is its public face: isrsim.Cluster is defined as [Cluster], so code in this
// module converts one to the other.
//
// Read cluster.go for the assembly, produce.go for one call from end to end, and journal.go for forks.
// A method that changes a cluster goes through act or ask, which keep it in the journal. One that only reads uses
// [Cluster.Look] or [Cluster.Inspect].
//
// It may import base, sim, model, observe and the public data structures.
package engine
