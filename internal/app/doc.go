// Package app holds the front ends of the command: the explorer, the comparison of two runs, the
// prompt and its console, the table of rules, the teaching page with its films and challenges,
// the reader of a live cluster, and the operator's report.
//
// It may import every layer but dev.
package app
