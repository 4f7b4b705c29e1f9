// Package app holds the front ends of the command: the explorer, the comparison of two runs, the
// prompt and its console, the table of rules, and the teaching page with the films that it plays.
//
// It may import every layer but dev.
package app
