// Package lang is the scenario language. script parses, checks and runs it, narrate tells a run in
// sentences and tables, and textfile decodes the files that people bring.
//
// It may import isrsim and all below it, golang.org/x/text, and ops/doctor, whose findings a scenario can check.
package lang
