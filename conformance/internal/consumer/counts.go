package consumer

import (
	"regexp"
)

// Counts is what the consumers of one group did.
type Counts struct {
	Read, Processed, Repeated int64
	// Resets counts the uses of auto.offset.reset, but for the one that gives the group its first position in a partition.
	Resets int64
}

var (
	recordLine = regexp.MustCompile(`(?m)^application: (read|processed) (.*)\n`)
	// The client logs where it begins, and each reset.
	positionLine = regexp.MustCompile(`(Resetting|Setting) offset for partition (\S+) to (?:position|the committed offset)`)
)

// Count reads the logs of a group's runs, in the order in which they began.
func Count(runs []string) (c Counts) {
	processed, positioned := map[string]bool{}, map[string]bool{}
	for _, run := range runs {
		for _, line := range recordLine.FindAllStringSubmatch(run, -1) {
			if line[1] == "read" {
				c.Read++
				continue
			}
			if c.Processed++; processed[line[2]] {
				c.Repeated++
			}
			processed[line[2]] = true
		}
		for _, line := range positionLine.FindAllStringSubmatch(run, -1) {
			if line[1] == "Resetting" && positioned[line[2]] {
				c.Resets++
			}
			positioned[line[2]] = true
		}
	}
	return c
}
