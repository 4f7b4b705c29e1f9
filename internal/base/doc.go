// Package base holds small tools that know nothing of clusters: the names of rules, the limits, the
// machine's memory, queues and maps, sets of brokers, and the phrases that all messages share.
//
// It may import the standard library and kafka.
package base
