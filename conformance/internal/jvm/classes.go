package jvm

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
)

// Classes is a classpath with an archive of its parsed classes, which halves the work of starting a JVM.
type Classes struct {
	// Java is the program, and Major the number of its version.
	Java  string
	Major int
	Path  string
	// Archive is a file. A JVM does without it if it is missing or stale.
	Archive string
}

// Launcher returns a command line up to the classpath.
func (c Classes) Launcher() []string {
	launcher := slices.Concat([]string{c.Java}, Small, []string{"-Xshare:auto", "-XX:SharedArchiveFile=" + c.Archive})
	if c.Major == 8 {
		return append(launcher, "-Xbootclasspath/a:"+c.Path) // Java 8 archives no other classes
	}
	return append(launcher, "-Xlog:disable")
}

// Listing returns a command line whose JVM also writes the names of the classes that it loads to a file.
func Listing(command []string, file string) []string {
	command = slices.DeleteFunc(slices.Clone(command), sharing.MatchString)
	return slices.Insert(command, 1, "-XX:DumpLoadedClassList="+file)
}

var (
	sharing = regexp.MustCompile(`^-XX:SharedArchiveFile=`)
	// classID is what a later Java adds to each name, and must be unique in a list.
	classID = regexp.MustCompile(`(?m) id: \d+$|^.* source: .*\n`)
)

// Dump writes the archive, from the files of [Listing].
func (c Classes) Dump(ctx context.Context, lists ...string) error {
	var names []byte
	for _, list := range lists {
		text, err := os.ReadFile(list)
		if err != nil {
			return err
		}
		names = append(names, classID.ReplaceAll(text, nil)...)
	}
	all, archive := lists[0]+".all", c.Archive
	if err := os.WriteFile(all, names, 0o644); err != nil {
		return err
	}
	c.Archive += "." + strconv.Itoa(os.Getpid()) // another run may be reading or writing the archive
	command := append(c.Launcher(), "-Xshare:dump", "-XX:SharedClassListFile="+all, "-cp", c.Path)
	if c.Major == 8 {
		command = append(command, "-XX:SharedReadOnlySize=60m", "-XX:SharedReadWriteSize=80m", "-XX:SharedMiscDataSize=20m", "-XX:SharedMiscCodeSize=1m")
	}
	if _, err := Output(ctx, command...); err != nil {
		return err
	}
	return os.Rename(c.Archive, archive)
}
