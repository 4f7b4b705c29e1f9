package protocol

import (
	"strconv"

	"github.com/isrsim/isrsim/kafka"
)

// DescribeLogDirs asks a broker for its log directories, and the size of each log.
type DescribeLogDirs struct {
	// The answer, in order.
	Dirs []LogDir
}

// LogDir is one directory of a [DescribeLogDirs]. One that is offline has only its Path and Err.
type LogDir struct {
	Path string
	Err  kafka.Error
	// Total and Usable are bytes, or -1 for a directory that has been given no size.
	Total, Usable int64
	Logs          []LogSize // by partition
}

// LogSize is one log of a [LogDir].
type LogSize struct {
	Partition kafka.TopicPartition
	Bytes     int64
}

// LogDirPath returns the path of one of so many directories.
func LogDirPath(number, of int) string {
	if of == 1 {
		return "/var/lib/kafka/data"
	}
	return "/var/lib/kafka/data" + strconv.Itoa(number)
}
