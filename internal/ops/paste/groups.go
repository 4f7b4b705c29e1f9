package paste

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const fromGroups = "from kafka-consumer-groups"

// group is a consumer group, with its latest position in each partition.
type group struct {
	state     string
	positions map[kafka.TopicPartition]snapshot.Position
}

func (r *reader) consumerGroup(name string) *group {
	if name = cmp.Or(name, "(not named)"); r.groups[name] == nil {
		r.groups[name] = &group{positions: map[kafka.TopicPartition]snapshot.Position{}}
	}
	return r.groups[name]
}

var (
	groupNews  = regexp.MustCompile("Consumer group ['`](.*)['`] (has no active members|is rebalancing|does not exist)")
	groupState = regexp.MustCompile(`^(.*?) *\S+:\d+ +\(\d+\) +(?:\S+ +)?(Stable|Empty|Dead|PreparingRebalance|CompletingRebalance|Assigning|Reconciling)( +[\d-]+)+$`)
	// oldColumns turns the table of Kafka 0.9, which has commas, into that of later releases.
	oldColumns = strings.NewReplacer(", ", " ", "CURRENT OFFSET", "CURRENT-OFFSET", "LOG END OFFSET", "LOG-END-OFFSET")
)

// readGroups reads kafka-consumer-groups --describe. Its columns differ between releases, so the table's heading says which they are.
func (r *reader) readGroups(line string) (known bool, err error) {
	if m := groupNews.FindStringSubmatch(line); m != nil {
		if r.group, r.recognised = m[1], true; m[2] == "does not exist" {
			r.warn("kafka-consumer-groups does not know a group %.80q.", m[1])
		} else {
			r.consumerGroup(m[1]).state = map[bool]string{true: "PreparingRebalance", false: "Empty"}[m[2] == "is rebalancing"]
			r.took(1, "group state", fromGroups)
		}
		return true, nil
	}
	if strings.Contains(line, "COORDINATOR (ID)") {
		r.columns = nil
		return true, nil
	}
	if m := groupState.FindStringSubmatch(line); m != nil {
		r.consumerGroup(cmp.Or(m[1], r.group)).state = m[2]
		r.took(1, "group state", fromGroups)
		return true, nil
	}
	if r.columns == nil && !strings.Contains(line, "PARTITION") {
		return false, nil
	}
	words := strings.Fields(oldColumns.Replace(line))
	if at := slices.Index(words, "TOPIC"); at >= 0 && at <= 1 && slices.Contains(words, "CURRENT-OFFSET") && slices.Contains(words, "LOG-END-OFFSET") {
		r.columns, r.namesGroup = words[at:], at == 1
		return true, nil
	}
	if r.columns == nil {
		return false, nil
	}
	// A group's name may hold spaces, so the row begins where a topic and its numbers do.
	for at := range words {
		if (at > 0) != r.namesGroup {
			continue
		}
		if position, ok := r.parsePosition(words[at:]); ok {
			return true, r.takePosition(cmp.Or(strings.Join(words[:at], " "), r.group), position)
		}
	}
	return false, nil
}

func (r *reader) parsePosition(words []string) (p snapshot.Position, ok bool) {
	cell := func(column string) string {
		if at := slices.Index(r.columns, column); at >= 0 && at < len(words) {
			return words[at]
		}
		return ""
	}
	number := func(column string, bits int) int64 {
		n, err := strconv.ParseInt(cell(column), 10, bits)
		if err != nil {
			ok = ok && (cell(column) == "-" || cell(column) == "unknown")
			return -1
		}
		return n
	}
	ok = true
	p.Partition = kafka.TopicPartition{Topic: words[0], Partition: int32(number("PARTITION", 32))}
	p.Committed, p.End = number("CURRENT-OFFSET", 64), number("LOG-END-OFFSET", 64)
	number("LAG", 64)
	if member := cmp.Or(cell("CONSUMER-ID"), cell("OWNER")); member != "-" && member != "none" {
		p.Member = member
	}
	return p, ok
}

// takePosition compares a position with that of an earlier run, which shows whether the group gets on.
func (r *reader) takePosition(name string, now snapshot.Position) error {
	g := r.consumerGroup(name)
	if now.Partition.Partition < 0 {
		r.took(1, "idle member", fromGroups)
		return nil
	}
	if err := kafka.CheckTopicName(now.Partition.Topic); err != nil {
		return fmt.Errorf("this looks like a row of kafka-consumer-groups, but its topic is wrong: %w", err)
	}
	before, seen := g.positions[now.Partition]
	now.Stuck = seen && now.Committed >= 0 && now.Committed == before.Committed && before.End > before.Committed && now.End > before.End
	g.positions[now.Partition] = now
	r.took(1, "offset", fromGroups)
	return nil
}

func (r *reader) finishGroups() (groups []snapshot.Group) {
	for _, name := range slices.Sorted(maps.Keys(r.groups)) {
		positions := slices.SortedFunc(maps.Values(r.groups[name].positions), func(a, b snapshot.Position) int { return a.Partition.Compare(b.Partition) })
		groups = append(groups, snapshot.Group{Name: name, State: r.groups[name].state, Positions: positions})
	}
	return groups
}
