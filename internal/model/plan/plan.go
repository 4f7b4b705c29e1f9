// Package plan reads and writes the two JSON files of kafka-reassign-partitions:
// the plan, and the topics to move. Where the tool has a message for a mistake,
// an error begins with it.
package plan

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

const (
	planShape = `{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[1,2]}]}`
	anyLogDir = "any"
	// LogDir is the directory that the simulated tool prints: Kafka's default.
	LogDir = "/tmp/kafka-logs"
)

// Plan is the content of a plan's file.
type Plan struct {
	Moves []kafka.Move
	// LogDirs has the real paths that the file names, sorted.
	LogDirs []string
}

// Warnings says what of the plan will have no effect.
func (p Plan) Warnings() []string {
	if len(p.LogDirs) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("log_dirs names %.200q, but a plan's directories are not modelled: each broker chooses its own, and the plan runs as if it said %q",
		strings.Join(p.LogDirs, ","), anyLogDir)}
}

// Parse reads a plan. It accepts all that --verify does; --execute also needs [Check].
func Parse(text string) (Plan, error) {
	var p Plan
	err := eachEntry(text, "partitions", planShape, func(e entry) error {
		var move kafka.Move
		var dirs []string
		var err error
		if move.Partition.Topic, err = e.topic(); err != nil {
			return err
		}
		if move.Partition.Partition, err = e.partition(); err != nil {
			return err
		}
		if move.Replicas, err = e.replicas(); err != nil {
			return err
		}
		if dirs, err = e.logDirs(); err != nil {
			return err
		}
		if dirs != nil && len(dirs) != len(move.Replicas) {
			return fmt.Errorf("Size of replicas list %.200s is different from size of log dirs list %.200q for partition %v", //nolint:staticcheck // Kafka's words
				fmt.Sprint(move.Replicas), dirs, move.Partition)
		}
		p.Moves = append(p.Moves, move)
		p.LogDirs = append(p.LogDirs, slices.DeleteFunc(dirs, func(dir string) bool { return dir == anyLogDir || dir == LogDir })...)
		return nil
	})
	if err != nil {
		return Plan{}, err
	}
	slices.Sort(p.LogDirs)
	p.LogDirs = slices.Compact(p.LogDirs)
	return p, nil
}

// ErrEmpty is the error of [Check] for a plan without partitions. Older tools word it differently.
var ErrEmpty = errors.New("Partition reassignment list cannot be empty") //nolint:staticcheck // Kafka's words

// Check makes the checks of --execute that need no cluster, in the tool's order.
func Check(moves []kafka.Move) error { return CheckNaming(moves, kafka.TopicPartition.String) }

// CheckNaming is [Check] for a tool that prints partitions in its own way.
//
//nolint:staticcheck // the messages are Kafka's words
func CheckNaming(moves []kafka.Move, name func(kafka.TopicPartition) string) error {
	if len(moves) == 0 {
		return ErrEmpty
	}
	var partitions, repeats []string
	for _, move := range moves {
		if len(move.Replicas) == 0 {
			return errors.New("Partition replica list cannot be empty")
		}
		partitions = append(partitions, name(move.Partition))
		if ids := Duplicates(move.Replicas); ids != nil {
			repeats = append(repeats, fmt.Sprintf("%s contains multiple entries for %s", name(move.Partition), Join(ids, ",")))
		}
	}
	if twice := Duplicates(partitions); twice != nil {
		return fmt.Errorf("Partition reassignment contains duplicate topic partitions: %s", Join(twice, ","))
	}
	if repeats != nil {
		return fmt.Errorf("Partition replica lists may not contain duplicate entries: %s", strings.Join(repeats, ". "))
	}
	return nil
}

// Duplicates returns once each item that comes more than once.
func Duplicates[T comparable](items []T) (repeated []T) {
	seen := make(map[T]int, len(items))
	for _, item := range items {
		if seen[item]++; seen[item] == 2 {
			repeated = append(repeated, item)
		}
	}
	return repeated
}

// Join prints items with a separator. No items make an empty text.
func Join[T any](items []T, separator string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = fmt.Sprint(item)
	}
	return strings.Join(words, separator)
}

// Format writes a plan on one line, as the tool does. With logDirs, each replica's directory is "any".
func Format(moves []kafka.Move, logDirs bool) string {
	return format(moves, logDirs, func(kafka.BrokerID) bool { return false })
}

// FormatFound is [Format] with the real directory for the replicas of brokers that are up.
func FormatFound(moves []kafka.Move, up func(kafka.BrokerID) bool) string {
	return format(moves, true, up)
}

func format(moves []kafka.Move, logDirs bool, found func(kafka.BrokerID) bool) string {
	entries := make([]string, len(moves))
	for i, move := range moves {
		ids, paths := make([]string, len(move.Replicas)), make([]string, len(move.Replicas))
		for j, id := range move.Replicas {
			if ids[j], paths[j] = strconv.Itoa(int(id)), quote(anyLogDir); found(id) {
				paths[j] = quote(LogDir)
			}
		}
		dirs := ""
		if logDirs {
			dirs = `,"log_dirs":[` + strings.Join(paths, ",") + "]"
		}
		entries[i] = fmt.Sprintf(`{"topic":%s,"partition":%d,"replicas":[%s]%s}`,
			quote(move.Partition.Topic), move.Partition.Partition, strings.Join(ids, ","), dirs)
	}
	return `{"version":1,"partitions":[` + strings.Join(entries, ",") + "]}"
}

// ParseTopics reads the file of --topics-to-move-json-file.
func ParseTopics(text string) (topics []string, err error) {
	err = eachEntry(text, "topics", FormatTopics([]string{"t"}), func(e entry) error {
		topic, err := e.topic()
		topics = append(topics, topic)
		return err
	})
	if err != nil {
		return nil, err
	}
	return topics, nil
}

// FormatTopics writes the file that [ParseTopics] reads.
func FormatTopics(topics []string) string {
	entries := make([]string, len(topics))
	for i, topic := range topics {
		entries[i] = `{"topic":` + quote(topic) + "}"
	}
	return `{"version":1,"topics":[` + strings.Join(entries, ",") + "]}"
}
