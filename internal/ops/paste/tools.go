package paste

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/kafka"
)

// heading is what kafka-reassign-partitions calls the plan that it prints next.
type heading uint8

const (
	current heading = iota + 1
	proposed
)

var (
	moveLine   = regexp.MustCompile(`^(\S+): replicas: ([\d, ]+)\.(?: adding: ([\d, ]+)\.)?(?: removing: ([\d, ]+)\.)?$`)
	brokerLine = regexp.MustCompile(`:\d+ \(id: (\d+) rack: (\S+)(?: isFenced: (\w+))?\) ->`)
)

const markedForDeletion = " - marked for deletion"

// listedMove reports whether a line looks like one of --list.
func listedMove(line string) bool { return strings.Contains(line, ": replicas: ") }

// readTool reads the lines of kafka-reassign-partitions and kafka-broker-api-versions.
func (r *reader) readTool(line string) (known bool, err error) {
	says := func(text string) bool { return strings.Contains(line, text) }
	switch {
	case says("Current partition replica assignment"):
		r.heading = current
	case says("Proposed partition reassignment configuration"):
		r.heading = proposed
	case says("Current partition reassignments:"), says("No partition reassignments found"):
		r.note(&moveColumns)
		r.snapshot.AllMovesListed, r.snapshot.Busy = true, false
		for _, p := range r.partitions {
			p.Adding, p.Removing = nil, nil
		}
		if says("No partition") {
			r.forgetUnfinished()
		}
		r.took(1, "full list", "of the moves that are running")
	case says("There is an existing assignment running"), says("Partition reassignment currently in progress for"):
		r.note(&olderTool)
		fallthrough
	case says("there is an existing partition assignment"):
		r.snapshot.Busy = true
		r.took(1, "refusal", "of a plan while another runs")
	case strings.HasSuffix(line, markedForDeletion) && kafka.CheckTopicName(strings.TrimSuffix(line, markedForDeletion)) == nil:
		r.topic(strings.TrimSuffix(line, markedForDeletion)).Deleting = true
		r.took(1, "topic", "marked for deletion")
	case listedMove(line):
		return true, r.readListedMove(line)
	case brokerLine.MatchString(line):
		return true, r.readLiveBroker(brokerLine.FindStringSubmatch(line))
	default:
		return false, nil
	}
	return true, nil
}

func (r *reader) readListedMove(line string) error {
	m := moveLine.FindStringSubmatch(line)
	if m == nil {
		return fmt.Errorf("this looks like a line of --list, but is not like %q", "t-0: replicas: 1,0. adding: 1. removing: 0.")
	}
	id, err := kafka.ParseTopicPartition(m[1])
	replicas, err2 := ParseIDs(m[2])
	adding, err3 := ParseIDs(m[3])
	removing, err4 := ParseIDs(m[4])
	if err = cmp.Or(err, err2, err3, err4); err == nil {
		p := r.partition(id)
		p.Replicas, p.Adding, p.Removing, p.moveListed = replicas, adding, removing, true
		r.took(1, "move", "from kafka-reassign-partitions --list")
	}
	return err
}

func (r *reader) readLiveBroker(m []string) error {
	id, err := parseID(m[1])
	if err != nil {
		return err
	}
	if !r.listing {
		r.listing, r.live, r.absent = true, nil, "is not among those that kafka-broker-api-versions lists"
	}
	if len(r.live) > limit.Brokers {
		return errTooManyBrokers
	}
	if m[3] != "true" && !slices.Contains(r.live, id) {
		r.live = append(r.live, id)
	}
	r.took(1, "broker", "from kafka-broker-api-versions")
	if m[2] != "null" {
		r.broker(id).Rack = m[2]
	}
	return nil
}
