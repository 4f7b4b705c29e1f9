package paste

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// logDirs is what kafka-log-dirs prints.
type logDirs struct {
	Brokers []struct {
		Broker  *uint32
		LogDirs []struct {
			LogDir     string
			Error      string // the name of an exception's class
			Partitions []struct {
				Partition string
				Size      *int64
				IsFuture  bool
			}
		}
	}
}

// disks is what the pastes say of log directories.
type disks struct {
	// served has the logs that each broker listed in its latest answer, and topics those of all answers.
	served map[kafka.BrokerID]map[kafka.TopicPartition]bool
	topics map[string]bool
	// someTopics is set if the tool was asked only for some.
	someTopics bool
	// full says of each mount point that df has shown whether it has no room.
	full map[string]bool
}

func newDisks() disks {
	return disks{served: map[kafka.BrokerID]map[kafka.TopicPartition]bool{}, topics: map[string]bool{}, full: map[string]bool{}}
}

// readLogDirs takes the sizes, and the directories that are offline. A second run shows which replicas grow.
func (r *reader) readLogDirs(dirs logDirs) error {
	for _, b := range dirs.Brokers {
		if b.Broker == nil || kafka.BrokerID(*b.Broker) < 0 {
			return fmt.Errorf("an entry of kafka-log-dirs has no %q with an id", "broker")
		}
		broker, served := kafka.BrokerID(*b.Broker), map[kafka.TopicPartition]bool{}
		r.answered[broker], r.disks.served[broker], r.broker(broker).Dirs = "answered kafka-log-dirs", served, nil
		r.took(1, "broker", "from kafka-log-dirs")
		for _, dir := range b.LogDirs {
			if dir.Error != "" && !strings.Contains(dir.Error, "KafkaStorageException") && dir.Error != kafka.ErrKafkaStorageError.Error() {
				return fmt.Errorf("broker %v could not describe %.200q, with %.100q: run kafka-log-dirs again", broker, dir.LogDir, dir.Error)
			}
			r.broker(broker).Dirs = append(r.broker(broker).Dirs, snapshot.Dir{Path: dir.LogDir, Offline: dir.Error != ""})
			for _, replica := range dir.Partitions {
				id, err := kafka.ParseTopicPartition(replica.Partition)
				if err != nil {
					return err
				}
				if replica.Size == nil || *replica.Size < 0 {
					return fmt.Errorf("%v on broker %v has no size", id, broker)
				}
				if !replica.IsFuture { // a copy between two directories of one broker
					r.partition(id).measure(broker, *replica.Size)
					in := &r.broker(broker).Dirs[len(r.broker(broker).Dirs)-1]
					in.Partitions = append(in.Partitions, id)
					served[id], r.disks.topics[id.Topic] = true, true
				}
			}
		}
	}
	return nil
}

func (p *partition) measure(broker kafka.BrokerID, bytes int64) {
	if p.Logs == nil {
		p.Logs = map[kafka.BrokerID]snapshot.Log{}
	}
	now := snapshot.Log{Bytes: bytes}
	if before, ok := p.Logs[broker]; ok {
		now.Fetching = snapshot.Known(bytes != before.Bytes)
	}
	p.Logs[broker] = now
}

// dfLine ends in a file system's size, used, available, percentage and mount point.
var dfLine = regexp.MustCompile(`(?:^|\s)[\d.,]+[A-Za-z]*\s+[\d.,]+[A-Za-z]*\s+-?[\d.,]+[A-Za-z]*\s+(\d{1,3})%\s+(/.*)$`)

// readDiskFree reads a line of df, which alone can tell a full directory from a failed one.
func (r *reader) readDiskFree(line string) (known bool, _ error) {
	if !mentions(line, "%") || len(line) > 4096 {
		return false, nil
	}
	m := dfLine.FindStringSubmatch(line)
	if m != nil {
		percent, _ := strconv.Atoi(m[1]) // it is three digits at most
		r.disks.full[m[2]] = percent >= 100
		r.took(1, "file system", "from df")
	}
	return m != nil, nil
}

// findOffline takes a replica to be in its broker's offline directory if it is out of service and the broker did not list it.
func (r *reader) findOffline() {
	s := r.snapshot
	degraded := map[kafka.BrokerID]bool{}
	onMount := map[string][]*snapshot.Dir{}
	for id, b := range s.Brokers {
		for i := range b.Dirs {
			if dir := &b.Dirs[i]; dir.Offline {
				mount := r.disks.mountOf(dir.Path)
				degraded[id], onMount[mount] = true, append(onMount[mount], dir)
			}
		}
	}
	for mount, dirs := range onMount {
		if mount != "" && len(dirs) == 1 { // df does not say which host it ran on
			dirs[0].Filled = snapshot.Known(r.disks.full[mount])
		}
	}
	for _, p := range s.Partitions {
		for _, id := range p.Replicas {
			inService := p.HasState && p.Leader != kafka.NoBroker && slices.Contains(p.ISR, id)
			if degraded[id] && r.disks.served[id] != nil && !slices.Contains(p.Offline, id) && !inService && !r.disks.served[id][p.ID] && (!r.disks.someTopics || r.disks.topics[p.ID.Topic]) {
				p.Offline = append(p.Offline, id)
			}
		}
	}
}

// mountOf returns the deepest mount point that df has shown above a path, or "".
func (d disks) mountOf(path string) (deepest string) {
	for mount := range d.full {
		if strings.HasPrefix(path+"/", strings.TrimSuffix(mount, "/")+"/") && len(mount) > len(deepest) {
			deepest = mount
		}
	}
	return deepest
}
