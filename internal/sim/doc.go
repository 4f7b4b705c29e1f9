// Package sim moves messages and time, and holds no Kafka rule. Start at node, which is all that
// a state machine sees of the world. timeline is the event queue, network is TCP with its
// faults, and driver runs the nodes on a manual, a paced or a live clock.
//
// It may import base, kafka, event and golang.org/x/sync.
package sim
