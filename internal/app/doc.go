// Package app holds the front ends of the command: the explorer, the comparison of two runs, the
// prompt and its console, the table of rules, and the teaching page with its films and challenges.
//
// It may import every layer but dev.
package app
