// Package model is Kafka itself: brokers, clients, the two control planes and the operator's
// tools. Each is a state machine behind node.Env, with no clock, lock, goroutine or random
// source of its own. protocol, metadata and control are what they say to each other.
//
// It may import base, sim/node and the public data structures: kafka, ack, log, isr, replica and event.
package model
