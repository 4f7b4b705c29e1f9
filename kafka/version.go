package kafka

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// DefaultVersion is the Kafka that is simulated when none is named. It will not change.
const DefaultVersion = "4.4"

// Version is a release of Kafka, or a bound to compare releases with.
type Version struct{ parts [4]int }

// lastPatches names the last release of each line. Every lower patch number was released too.
var lastPatches = []string{
	"0.8.2.2", "0.9.0.1", "0.10.0.1", "0.10.1.1", "0.10.2.2", "0.11.0.3",
	"1.0.2", "1.1.1",
	"2.0.1", "2.1.1", "2.2.2", "2.3.1", "2.4.1", "2.5.1", "2.6.3", "2.7.2", "2.8.2",
	"3.0.2", "3.1.2", "3.2.3", "3.3.2", "3.4.1", "3.5.2", "3.6.2", "3.7.2", "3.8.1", "3.9.2",
	"4.0.2", "4.1.2", "4.2.2", "4.3.2", "4.4.0",
}

var releases = listReleases()

func listReleases() []Version {
	var all []Version
	for _, name := range lastPatches {
		last := bound(name)
		patch := last.length() - 1
		for n := range last.parts[patch] + 1 {
			v := last
			v.parts[patch] = n
			all = append(all, v)
		}
	}
	return all
}

// Releases returns every release that can be simulated, oldest first.
func Releases() []Version { return slices.Clone(releases) }

// ReferenceVersions returns the releases that stand for Kafka's eras, oldest first.
func ReferenceVersions() []Version {
	var versions []Version
	for _, name := range []string{"0.8.2", "0.10.2", "0.11", "2.0", "2.8", "3.9", DefaultVersion} {
		v, _ := ParseVersion(name)
		versions = append(versions, v)
	}
	return versions
}

// ParseVersion returns the release that s names. A short version means the last
// release of its line: "2.0" is 2.0.1, and "0.10" is 0.10.2.2.
func ParseVersion(s string) (Version, error) {
	prefix, n := splitVersion(s)
	if n == 0 {
		return Version{}, notAVersion(s)
	}
	before := -1
	for i, v := range slices.Backward(releases) {
		if slices.Equal(v.parts[:n], prefix.parts[:n]) {
			return v, nil
		}
		if before < 0 && v.Compare(prefix) < 0 {
			before = i
		}
	}
	last := len(releases) - 1
	if before < 0 || before == last {
		return Version{}, invalid("Kafka %s is not simulated: choose a version from %v to %v", s, releases[0], releases[last])
	}
	return Version{}, invalid("there is no Kafka %s: the nearest releases are %v and %v", s, releases[before], releases[before+1])
}

// ParseBound reads a version to compare releases with. It pads with zeros, so
// "2.0" is 2.0.0, and the version need not have been released.
func ParseBound(s string) (Version, error) {
	v, n := splitVersion(s)
	if n == 0 {
		return Version{}, notAVersion(s)
	}
	return v, nil
}

func notAVersion(s string) error {
	return invalid("%.40q is not a Kafka version: write numbers and dots, as in 2.8 or 0.10.2.1", s)
}

// splitVersion returns the numbers of s and how many there are, or 0 if s is malformed.
func splitVersion(s string) (v Version, n int) {
	for part := range strings.SplitSeq(s, ".") {
		number, err := strconv.ParseUint(part, 10, 16)
		if err != nil || n == len(v.parts) {
			return Version{}, 0
		}
		v.parts[n] = int(number)
		n++
	}
	return v, n
}

// bound reads a version from one of the tables, whose tests check its form.
func bound(s string) (v Version) {
	for i, n := 0, 0; i < len(s); i++ {
		if s[i] == '.' {
			n++
		} else {
			v.parts[n] = 10*v.parts[n] + int(s[i]-'0')
		}
	}
	return v
}

// within reports whether since <= v < until. An empty bound is no bound.
func (v Version) within(since, until string) bool {
	return (since == "" || v.Compare(bound(since)) >= 0) && (until == "" || v.Compare(bound(until)) < 0)
}

// Compare returns -1, 0 or 1 as v is older than, the same as or newer than other.
func (v Version) Compare(other Version) int { return slices.Compare(v.parts[:], other.parts[:]) }

// length is how many numbers the version is written with: Kafka dropped the fourth at 1.0.
func (v Version) length() int {
	if v.parts[0] == 0 || v.parts[3] != 0 {
		return 4
	}
	return 3
}

// String returns the version in full, such as "2.8.2" or "0.10.2.2".
func (v Version) String() string {
	s := fmt.Sprintf("%d.%d.%d", v.parts[0], v.parts[1], v.parts[2])
	if v.length() == 4 {
		s += "." + strconv.Itoa(v.parts[3])
	}
	return s
}
