package paste

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/kafka"
)

// The fields of a line of kafka-topics --describe.
const (
	topicField = iota
	partitionField
	leaderField
	replicasField
	isrField
	addingField
	removingField
	elrField
	lastKnownField
	offlineField // Confluent adds these two
	observersField
	topicIDField
	countField
	configsField
	deletingField
	otherField // such as ReplicationFactor, or one that a vendor adds
)

var fieldNames = [otherField]string{
	"Topic", "Partition", "Leader", "Replicas", "Isr", "Adding Replicas", "Removing Replicas", "Elr", "LastKnownElr",
	"Offline", "Observers", "TopicId", "PartitionCount", "Configs", "MarkedForDeletion",
}

const fromDescribe = "from kafka-topics --describe"

// record is the fields from one "Topic:" to the next.
type record struct {
	values [otherField + 1]string
	has    [otherField + 1]bool
	twice  bool
	// tight is set by "Topic:name", without a space.
	tight bool
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// nextField finds the first "Name:" in text, and returns where the name begins and where its value does.
func nextField(text string) (field, start, value int) {
	for from := 0; ; from = value {
		colon := strings.IndexByte(text[from:], ':')
		if colon < 0 {
			return -1, len(text), len(text)
		}
		value = from + colon + 1
		name := strings.TrimRight(text[from:value-1], " ")
		word := len(name)
		for word > 0 && isLetter(name[word-1]) {
			word--
		}
		if start = from + word; word == len(name) || start > 0 && !strings.ContainsRune(" >|`\"',;:", rune(text[start-1])) {
			continue
		}
		for field = otherField - 1; field >= 0; field-- { // so "Adding Replicas" is tried before "Replicas"
			if n := len(name) - len(fieldNames[field]); n >= 0 && n <= word && strings.EqualFold(name[n:], fieldNames[field]) {
				return field, from + n, value
			}
		}
		if name[word] <= 'Z' && start > 0 && text[start-1] == ' ' {
			return otherField, start, value
		}
	}
}

// readDescribe reports whether a line looks like one of kafka-topics --describe. A web page may have run several together.
func (r *reader) readDescribe(line string) (described bool, err error) {
	field, _, at := nextField(line)
	if field < 0 || listedMove(line) {
		return false, nil
	}
	var rec record
	flush := func() {
		known, mistake := r.readRecord(&rec)
		described, err, rec = described || known, cmp.Or(err, mistake), record{}
	}
	for line = line[at:]; field >= 0; {
		if field == topicField {
			flush()
			rec.tight = !strings.HasPrefix(line, " ")
		}
		next, end, at := nextField(line)
		rec.twice = rec.twice || rec.has[field] && field != otherField
		rec.has[field], rec.values[field] = true, strings.Trim(line[:end], decoration+"\"';")
		if field, line = next, line[at:]; field < 0 && rec.has[topicField] {
			field, line = r.continuation(&rec)
		}
	}
	flush()
	return described, err
}

// continuation takes the next line if a terminal or a mail program has wrapped this one before a field.
func (r *reader) continuation(rec *record) (field int, rest string) {
	line, _, _ := strings.Cut(r.rest, "\n")
	field, start, at := nextField(line)
	if field <= topicField || field == otherField || rec.has[field] || strings.Trim(line[:start], decoration) != "" {
		return -1, ""
	}
	return field, r.next()[at:]
}

func (r *reader) readRecord(rec *record) (known bool, err error) {
	fields := 0
	for _, has := range rec.has[:offlineField] {
		if has {
			fields++
		}
	}
	switch {
	case rec.has[topicField] && (rec.has[countField] || rec.has[configsField]):
		err = r.readHeader(rec)
	case fields >= 3, fields == 2 && (rec.has[partitionField] || rec.has[isrField] || rec.has[addingField] || rec.has[elrField]):
		if err = r.readPartition(rec); err != nil {
			err = fmt.Errorf("this looks like a partition, but %w", err)
		}
	default:
		return false, nil
	}
	if err == nil && rec.values[deletingField] == "true" {
		r.topic(strings.Clone(rec.values[topicField])).Deleting = true
	}
	return true, err
}

func (r *reader) readHeader(rec *record) error {
	name := rec.values[topicField]
	if err := kafka.CheckTopicName(name); err != nil {
		return err
	}
	t := r.topic(strings.Clone(name))
	if rec.has[countField] {
		n, err := strconv.ParseUint(rec.values[countField], 10, 31)
		if err != nil {
			return fmt.Errorf("PartitionCount is %.40q, and must be a whole number", rec.values[countField])
		}
		t.Partitions = int(n)
	}
	if rec.has[configsField] {
		t.Settings = splitSettings(rec.values[configsField])
	}
	if rec.has[topicIDField] {
		r.note(&topicIDs)
	} else if rec.tight {
		r.note(&tightHeader)
	}
	if err := checkSettings(t.Settings); err != nil {
		return err
	}
	r.took(1, "topic", fromDescribe)
	return nil
}

func (r *reader) readPartition(rec *record) error {
	for field := range addingField {
		if !rec.has[field] {
			return fmt.Errorf("it has no %q: is the line cut short?", fieldNames[field]+":")
		}
	}
	if rec.twice {
		return fmt.Errorf("it has a field twice: each partition must begin with %q", "Topic:")
	}
	id := kafka.TopicPartition{Topic: rec.values[topicField]}
	if err := kafka.CheckTopicName(id.Topic); err != nil {
		return fmt.Errorf("its topic is wrong: %w", err)
	}
	n, err := strconv.ParseUint(rec.values[partitionField], 10, 31)
	if err != nil {
		return fmt.Errorf("its Partition is %.40q, not a whole number", rec.values[partitionField])
	}
	id.Partition = int32(n)

	state := kafka.PartitionState{Leader: kafka.NoBroker}
	if leader := rec.values[leaderField]; leader != "-1" && leader != "" && !strings.EqualFold(leader, "none") {
		if state.Leader, err = parseID(leader); err != nil {
			return fmt.Errorf("its Leader is %.40q, not a broker's id, none or -1", leader)
		}
	}
	var offline, observers []kafka.BrokerID
	for i, ids := range []*[]kafka.BrokerID{&state.Replicas, &state.ISR, &state.Adding, &state.Removing, &state.ELR, &state.LastKnownELR, &offline, &observers} {
		if field := replicasField + i; field < elrField || !strings.EqualFold(rec.values[field], "N/A") {
			if *ids, err = ParseIDs(rec.values[field]); err != nil {
				return fmt.Errorf("its %s is wrong: %w", fieldNames[field], err)
			}
		}
	}
	if state.Replicas == nil {
		return fmt.Errorf("its %s is empty", fieldNames[replicasField])
	}
	p := r.partition(id)
	p.shownOffline, p.Observers = offline, observers
	r.describes(p, state)
	r.took(1, "partition", fromDescribe)
	r.noteFormat(rec, &state)
	return nil
}

// describes replaces a partition's state. A line that cannot show a move leaves one that was listed elsewhere and is not over.
func (r *reader) describes(p *partition, state kafka.PartitionState) {
	if apart := brokers.Without(p.Observers, state.ISR...); apart != nil && !brokers.Subset(state.Replicas, apart) {
		state.Replicas, state.Adding, state.Removing = brokers.Without(state.Replicas, apart...), brokers.Without(state.Adding, apart...), brokers.Without(state.Removing, apart...)
	}
	unfinished := slices.ContainsFunc(p.Replicas, func(id kafka.BrokerID) bool { return !slices.Contains(state.ISR, id) })
	if p.moveListed = p.moveListed && state.Adding == nil && state.Removing == nil && slices.Equal(p.Replicas, state.Replicas) && unfinished; p.moveListed {
		state.Adding, state.Removing = p.Adding, p.Removing
	}
	p.PartitionState, p.HasState, p.described = state, true, !r.viaZooKeeper
}

func (r *reader) noteFormat(rec *record, state *kafka.PartitionState) {
	switch {
	case !rec.has[elrField]:
		r.note(&noELRColumn)
	case state.ELR != nil || state.LastKnownELR != nil:
		r.note(&elrInUse)
	case rec.values[elrField] == "":
		r.note(&elrColumn)
	default:
		r.note(&elrUnavailable)
	}
	if rec.has[addingField] {
		r.note(&moveColumns)
	}
	if rec.values[leaderField] == "-1" {
		r.note(&zooKeeper)
	}
}

func parseID(word string) (kafka.BrokerID, error) {
	n, err := strconv.ParseUint(word, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a broker's id", word)
	}
	return kafka.BrokerID(n), nil
}

var errTooManyBrokers = fmt.Errorf("there are more than the limit of %d brokers", limit.Brokers)

// ParseIDs reads brokers' ids with commas between them. An empty text has none.
func ParseIDs(text string) (ids []kafka.BrokerID, err error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	for word := range strings.SplitSeq(text, ",") {
		id, err := parseID(strings.TrimSpace(word))
		switch {
		case len(ids) == limit.Brokers:
			return nil, errTooManyBrokers
		case err != nil:
			return nil, fmt.Errorf("%.40q is not a list of brokers' ids, such as 1,2,3", text)
		case slices.Contains(ids, id):
			return nil, fmt.Errorf("%.40q has broker %v twice", text, id)
		}
		ids = append(ids, id)
	}
	return ids, nil
}
