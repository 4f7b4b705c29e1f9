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
	toolName   = regexp.MustCompile(`\b(kafka-(?:topics|configs|log-dirs|reassign-partitions|broker-api-versions)|zookeeper-shell)(\.sh|\.bat)? `)
	toolOption = regexp.MustCompile(`(--bootstrap-server|--zookeeper|--command-config|zookeeper-shell(?:\.sh|\.bat)?|\[zk:|^Connecting to)[ =]+["']?([^ "'(]+)`)
	hosts      = regexp.MustCompile(`^[\w.,:\[\]-]+$`)
)

// readCommand takes from a command line how the tools reach the cluster, so that the commands printed can be run as they are.
func (r *reader) readCommand(line string) {
	if !mentions(line, " ", "=") || !mentions(line, "kafka-", "--", "zookeeper-shell", "[zk:", "Connecting to") {
		return // neither toolName nor toolOption could match
	}
	address := &r.snapshot.Address
	if m := toolName.FindStringSubmatch(line); m != nil {
		address.BareNames, r.viaZooKeeper, r.section, r.listing = m[2] == "", false, nil, false
		r.disks.someTopics = r.disks.someTopics || m[1] == "kafka-log-dirs" && strings.Contains(line, "--topic-list")
	}
	for _, m := range toolOption.FindAllStringSubmatch(line, -1) {
		host, chroot, _ := strings.Cut(m[2], "/")
		switch {
		case m[1] == "--command-config":
			if !strings.ContainsAny(m[2], "$~") {
				address.CommandConfig = m[2]
			}
		case m[1] == "--bootstrap-server":
			if hosts.MatchString(m[2]) {
				address.Bootstrap = m[2]
			}
		case m[1] == "Connecting to" && !strings.Contains(host, ":"):
		default:
			r.note(&zooKeeper)
			r.viaZooKeeper = r.viaZooKeeper || m[1] == "--zookeeper"
			if hosts.MatchString(host) {
				address.ZooKeeper = host
			}
			if r.connectedAt = strings.TrimSuffix("/"+chroot, "/"); chroot != "" {
				address.Chroot = r.connectedAt
			}
		}
	}
}

var (
	moveLine   = regexp.MustCompile(`^(\S+): replicas: ([\d, ]+)\.(?: adding: ([\d, ]+)\.)?(?: removing: ([\d, ]+)\.)?$`)
	brokerLine = regexp.MustCompile(`:\d+ \(id: (\d+) rack: (\S+)(?: isFenced: (\w+))?\) ->`)
)

// listedMove reports whether a line looks like one of --list.
func listedMove(line string) bool { return strings.Contains(line, ": replicas: ") }

// readTool reads the lines of kafka-reassign-partitions and kafka-broker-api-versions.
func (r *reader) readTool(line string) (known bool, err error) {
	says := func(text string) bool { return strings.Contains(line, text) }
	switch {
	case says("Current partition replica assignment"):
		r.heading = current
		return false, nil
	case says("Proposed partition reassignment configuration"):
		r.heading = proposed
		return false, nil
	case says("Current partition reassignments:"), says("No partition reassignments found"):
		r.note(&moveColumns)
		r.snapshot.AllMovesListed, r.snapshot.Busy = true, false
		for _, p := range r.partitions {
			p.Adding, p.Removing = nil, nil
		}
	case says("There is an existing assignment running"), says("Partition reassignment currently in progress for"):
		r.note(&olderTool)
		r.snapshot.Busy = true
	case says("there is an existing partition assignment"), says("Reassignment of partition") && says("is still in progress"):
		r.snapshot.Busy = true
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
	if m[2] != "null" {
		r.broker(id).Rack = m[2]
	}
	return nil
}
