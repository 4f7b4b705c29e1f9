// Package paste reads what operators copy out of a terminal: the output of Kafka's
// tools and of the ZooKeeper shell, in any order, among prompts and log lines.
package paste

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// File is one paste, already decoded.
type File struct{ Name, Text string }

const maxMistakes = 20

// reader gathers the facts of all files. Where two disagree, the later stands.
type reader struct {
	snapshot   *snapshot.Snapshot
	partitions map[kafka.TopicPartition]*partition
	clues      []*clue
	mistakes   []error

	// live is the last full list of live brokers, and absent what it says of the others.
	live   []kafka.BrokerID
	absent string
	// answered has the brokers that answered a tool themselves.
	answered map[kafka.BrokerID]string
	disks    disks
	planned  []kafka.Move
	lines    *atomic.Int64
	groups   map[string]*group
	logged   []loggedISR
	// kcatKnows has the brokers that kcat gives as replicas. namedController is its controller, which under KRaft is any broker.
	kcatKnows       map[kafka.BrokerID]bool
	namedController *kafka.BrokerID

	*place
}

// place is where the reader is in one file.
type place struct {
	name string
	rest string // the text after this line
	line int
	// recognised is set once the file has told something.
	recognised bool
	// taken and passed make the file's account.
	taken, passed tallies

	// afterPartition is set if the line above was one of kafka-topics --describe.
	afterPartition bool
	// viaZooKeeper is set if the last command had --zookeeper, whose --describe never shows a move.
	viaZooKeeper bool
	// heading is what the next plan is, and section takes the settings on the next lines.
	heading heading
	section kafka.Settings
	// asked has the ZooKeeper commands that await their answers.
	asked []znode
	// connectedAt is the chroot to which the ZooKeeper shell is connected.
	connectedAt string
	// listing is set within one run of kafka-broker-api-versions.
	listing bool
	// unclosed is set once a brace has been seen that nothing closes.
	unclosed bool
	kcat     kcatRun
	// group is the one that kafka-consumer-groups was asked for. columns are those of its table from TOPIC on, and namesGroup is set if GROUP is before.
	group      string
	columns    []string
	namesGroup bool
	// quorumClock is the time of the leader's row of kafka-metadata-quorum.
	quorumClock   *int64
	inQuorumTable bool
}

// partition is a partition, with where its facts came from.
type partition struct {
	snapshot.Partition
	// moveListed is set if Adding and Removing came from a znode or --list, and described if a describe line might have shown them.
	moveListed, described bool
	// shownOffline is Confluent's column, which does not say whether the broker or only its directory is gone.
	shownOffline []kafka.BrokerID
}

// Read returns what some pastes say of one cluster. Its error has a line for each mistake.
func Read(files []File, options Options) (*snapshot.Snapshot, error) {
	r := &reader{
		snapshot:   &snapshot.Snapshot{Brokers: map[kafka.BrokerID]*snapshot.Broker{}, Topics: map[string]*snapshot.Topic{}},
		partitions: map[kafka.TopicPartition]*partition{}, answered: map[kafka.BrokerID]string{},
		disks: newDisks(), lines: cmp.Or(options.Lines, new(atomic.Int64)),
		groups: map[string]*group{}, kcatKnows: map[kafka.BrokerID]bool{}, place: &place{name: "the cluster"},
	}
	if options.Base != nil {
		r.beginWith(options.Base)
	}
	reached := r.snapshot.Address
	for _, file := range files {
		r.read(file)
	}
	if r.mistakes != nil {
		return nil, errors.Join(r.mistakes...)
	}
	if options.Base != nil {
		r.snapshot.Address.Bootstrap, r.snapshot.Address.CommandConfig = reached.Bootstrap, reached.CommandConfig
	}
	s := r.finish(options)
	if len(s.Brokers) > limit.Brokers {
		return nil, fmt.Errorf("%s: %w", r.name, errTooManyBrokers)
	}
	return s, nil
}

func (r *reader) beginWith(base *snapshot.Snapshot) {
	r.snapshot, r.absent = base, "is not among the brokers that the cluster lists"
	for id, b := range base.Brokers {
		if b.Up == snapshot.Yes {
			r.live = append(r.live, id)
		}
	}
	for _, p := range base.Partitions {
		r.partitions[p.ID] = &partition{Partition: *p, moveListed: p.MoveShown}
	}
	for _, g := range base.ConsumerGroups {
		r.consumerGroup(g.Name).state = g.State
		for _, position := range g.Positions {
			r.groups[g.Name].positions[position.Partition] = position
		}
	}
}

// colours matches a terminal's escape sequences, which grep and script leave behind.
var colours = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")

func (r *reader) read(file File) {
	text, before := phrase.Plain(file.Text), len(r.mistakes)
	if strings.Contains(text, "\x1b") {
		text = colours.ReplaceAllString(text, "")
	}
	r.place = &place{name: file.Name, rest: text}
	for r.rest != "" && len(r.mistakes) < maxMistakes {
		from, number := r.rest, r.line+1
		err := r.readLine(r.next(), from)
		if len(r.partitions) > limit.Partitions || len(r.snapshot.Topics) > limit.Partitions {
			err, r.rest = fmt.Errorf("there are more than the limit of %d partitions", limit.Partitions), ""
		}
		if err != nil {
			r.mistakes = append(r.mistakes, fmt.Errorf("%s:%d: %w", r.name, number, err))
		}
	}
	r.snapshot.Inputs = append(r.snapshot.Inputs, snapshot.Input{Name: r.name, Read: r.taken.phrases(), PassedOver: r.passed.phrases()})
	switch {
	case r.recognised, len(r.mistakes) > before, before >= maxMistakes:
	case strings.TrimSpace(text) == "":
		r.mistakes = append(r.mistakes, fmt.Errorf("%s: the file is empty", r.name))
	default:
		r.mistakes = append(r.mistakes, fmt.Errorf("%s: nothing in it is output of kafka-topics --describe, kafka-configs --describe, kafka-log-dirs, "+
			"kafka-reassign-partitions, kafka-broker-api-versions, kafka-consumer-groups, kafka-metadata-quorum, kcat -L or the ZooKeeper shell, "+
			"a plan in JSON, or a broker's log of ISR changes", r.name))
	}
}

func (r *reader) next() (line string) {
	line, r.rest, _ = strings.Cut(r.rest, "\n")
	r.line++
	r.lines.Add(1)
	return line
}

// mentions is a quick test to make before a regular expression, which takes a second for 10 MB. One line of JSON can be longer.
func mentions(line string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) })
}

var wrappedIDs = regexp.MustCompile(`^[> ]*[\d,]+( +(Isr|Adding|Removing|Elr|LastKnownElr|Offline|Observers)\b.*| *)$`)

// readLine reads a line and any that continue it. from is the text from its start on.
func (r *reader) readLine(line, from string) error {
	if known, err := r.readISRLog(line); known {
		return err
	}
	described, err := r.readDescribe(line)
	follows := r.afterPartition
	if r.afterPartition = described; follows && !described && wrappedIDs.MatchString(line) {
		return errors.New("this looks like the end of a wrapped line: join it to the one above")
	}
	if described && err == nil {
		return nil
	}
	bare := strings.Trim(line, decoration)
	if known, err := r.readVerify(bare); known {
		return err
	}
	if isLogLine(line) {
		if mentions(line, "ERROR", "FATAL") {
			r.pass("log line", "with an error")
		} else {
			r.pass("log line", "with no change of an ISR")
		}
		return nil
	}
	if described {
		return err
	}
	if known, err := r.readQuorum(bare); known {
		return err
	}
	for joined := 0; strings.HasSuffix(bare, ` \`) && mentions(bare, "kafka", "--") && !strings.Contains(line, "{") && joined < 20 && r.rest != ""; joined++ {
		if next, _, _ := strings.Cut(r.rest, "\n"); strings.ContainsAny(next, "{:") && !strings.Contains(next, "--") {
			break // it is output
		}
		bare = strings.TrimSuffix(bare, `\`) + strings.Trim(r.next(), decoration)
	}
	command := r.readCommand(bare)
	if r.readWrite(bare) {
		return nil
	}
	if at := jsonStart(line, from); at >= 0 && !r.inSection(line) {
		return r.readJSON(from[at:], len(line)-at)
	}
	for _, read := range []func(string) (bool, error){r.readConfigs, r.readDiskFree, r.readShell, r.readTool, r.readKcat, r.readGroups} {
		if known, err := read(bare); known {
			return err
		}
	}
	if !command {
		r.passOver(line)
	}
	return nil
}

// decoration is what mail, chat and Markdown put around a line.
const decoration = " >`|"

func (r *reader) partition(id kafka.TopicPartition) *partition {
	p := r.partitions[id]
	if p == nil {
		p = &partition{Partition: snapshot.Partition{ID: id}}
		p.Leader = kafka.NoBroker
		r.partitions[id] = p
	}
	return p
}

func (r *reader) topic(name string) *snapshot.Topic {
	if r.snapshot.Topics[name] == nil {
		r.snapshot.Topics[name] = &snapshot.Topic{}
	}
	return r.snapshot.Topics[name]
}

func (r *reader) broker(id kafka.BrokerID) *snapshot.Broker {
	if r.snapshot.Brokers[id] == nil {
		r.snapshot.Brokers[id] = &snapshot.Broker{}
	}
	return r.snapshot.Brokers[id]
}
