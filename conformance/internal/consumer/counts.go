package consumer

import (
	"regexp"
	"strconv"

	"github.com/isrsim/isrsim/kafka"
)

// Counts is what the consumers of one group did.
type Counts struct {
	Read, Processed, Repeated int64
	// Resets counts the uses of auto.offset.reset, but for the one that gives the group its first position in a partition.
	Resets int64
}

// Journal is what some runs have logged.
type Journal struct {
	Counts
	// Seen has each record that was read, and whether it was processed.
	Seen map[kafka.TopicPartition]map[Sighting]bool
	// First is the offset of the first record read, and Next the one after the last.
	First, Next map[kafka.TopicPartition]int64
	// Sources has the broker that served the last records.
	Sources map[kafka.TopicPartition]kafka.BrokerID
}

// Sighting is a record as the application logs it. The hash tells apart two records that have had the same offset.
type Sighting struct {
	Offset int64
	hash   int32
}

// Sight hashes a value as Java's Arrays.hashCode does.
func Sight(offset int64, value []byte) Sighting {
	s := Sighting{Offset: offset}
	if value != nil {
		s.hash = 1
	}
	for _, b := range value {
		s.hash = 31*s.hash + int32(int8(b))
	}
	return s
}

var (
	// A source's line has a broker where a record's has an offset, and no hash.
	recordLine = regexp.MustCompile(`(?m)^application: (read|processed|source) (\S+) (\d+) ?(\S*)\n`)
	// The client logs where it begins, and each reset.
	positionLine = regexp.MustCompile(`(Resetting|Setting) offset for partition (\S+) to (?:position|the committed offset)`)
)

// Read reads the logs of a group's runs, in the order in which they began.
func Read(runs []string) Journal {
	j := Journal{
		Seen: map[kafka.TopicPartition]map[Sighting]bool{}, Sources: map[kafka.TopicPartition]kafka.BrokerID{},
		First: map[kafka.TopicPartition]int64{}, Next: map[kafka.TopicPartition]int64{},
	}
	positioned := map[string]bool{}
	for _, run := range runs {
		for _, line := range recordLine.FindAllStringSubmatch(run, -1) {
			tp, _ := kafka.ParseTopicPartition(line[2]) // the application wrote all three
			number, _ := strconv.ParseInt(line[3], 10, 64)
			hash, _ := strconv.ParseInt(line[4], 10, 32)
			if line[1] == "source" {
				j.Sources[tp] = kafka.BrokerID(number)
			} else {
				j.note(tp, Sighting{number, int32(hash)}, line[1] == "processed")
			}
		}
		for _, line := range positionLine.FindAllStringSubmatch(run, -1) {
			if line[1] == "Resetting" && positioned[line[2]] {
				j.Resets++
			}
			positioned[line[2]] = true
		}
	}
	return j
}

func (j *Journal) note(tp kafka.TopicPartition, s Sighting, processed bool) {
	if j.Seen[tp] == nil {
		j.Seen[tp], j.First[tp] = map[Sighting]bool{}, s.Offset
	}
	before := j.Seen[tp][s]
	if j.Seen[tp][s] = before || processed; !processed {
		j.Read, j.Next[tp] = j.Read+1, s.Offset+1
	} else if j.Processed++; before {
		j.Repeated++
	}
}
