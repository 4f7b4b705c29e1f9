// Package dev holds what tests the project as a whole: the manual, the listings of released names,
// the seed of property tests, a machine with little memory, and the recordings of real Kafka.
//
// It may import anything. Only tests, generators and conformance may import it.
package dev
