package compare

import (
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

// Outcome is where a run ends.
type Outcome struct {
	Acked      int64 `json:"acked"`
	Failed     int64 `json:"failed"`
	Lost       int64 `json:"lost"`
	Duplicated int64 `json:"duplicated"`
	Reordered  int64 `json:"reordered"`
	Diverged   int64 `json:"diverged"`
	// Skipped and Repeated are of all consumers together.
	Skipped  int64 `json:"skipped"`
	Repeated int64 `json:"repeated"`
	// Violations names each broken invariant once, without warnings.
	Violations []string    `json:"violations"`
	Partitions []Partition `json:"partitions"`
}

// Partition is one partition at the end of a run.
type Partition struct {
	Name   string           `json:"name"`
	Leader kafka.BrokerID   `json:"leader"`
	ISR    []kafka.BrokerID `json:"isr"`
}

func outcomeOf(r isrsim.Report, topics []isrsim.TopicState) Outcome {
	o := Outcome{
		Acked: r.Acked, Failed: r.Failed, Lost: r.Lost, Duplicated: r.Duplicated, Reordered: r.Reordered, Diverged: r.Diverged,
		Violations: []string{}, Partitions: []Partition{},
	}
	for _, c := range r.Consumers {
		o.Skipped, o.Repeated = o.Skipped+c.Skipped, o.Repeated+c.Repeated
	}
	for _, v := range r.Violations {
		if !v.Warning && !slices.Contains(o.Violations, string(v.Name)) {
			o.Violations = append(o.Violations, string(v.Name))
		}
	}
	slices.Sort(o.Violations)
	for _, topic := range topics {
		for _, p := range topic.Partitions {
			isr := append([]kafka.BrokerID{}, p.ISR...)
			slices.Sort(isr)
			o.Partitions = append(o.Partitions, Partition{p.Partition.String(), p.Leader, isr})
		}
	}
	return o
}

type count struct {
	name   string
	n      int64
	always bool // it is shown even if it is 0
}

func (o Outcome) counts() []count {
	return []count{
		{"acknowledged", o.Acked, true}, {"failed", o.Failed, true}, {"lost", o.Lost, true},
		{"duplicated", o.Duplicated, false}, {"reordered", o.Reordered, false}, {"diverged", o.Diverged, false},
		{"skipped by consumers", o.Skipped, false}, {"repeated by consumers", o.Repeated, false},
	}
}

// sameOutcome compares what became of the records. Under a load the counts
// depend on timing, and it matters only whether each kind of damage happens.
func sameOutcome(a, b *run) bool {
	return slices.Equal(a.outcome.Violations, b.outcome.Violations) &&
		slices.EqualFunc(a.outcome.counts(), b.outcome.counts(), func(x, y count) bool {
			return x.n == y.n || (!a.steady || !b.steady) && x.n > 0 && y.n > 0
		})
}

// A row is one line of the table of outcomes.
type row struct {
	name  string
	cells [2]string
}

func (r row) differs() bool { return r.cells[0] != r.cells[1] }

func outcomeRows(a, b Outcome) (rows []row) {
	const mostPartitions = 8
	others := b.counts()
	for i, c := range a.counts() {
		if c.always || c.n+others[i].n > 0 {
			rows = append(rows, row{c.name, [2]string{strconv.FormatInt(c.n, 10), strconv.FormatInt(others[i].n, 10)}})
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Violations, b.Violations)))) {
		rows = append(rows, row{name, [2]string{found(a.Violations, name), found(b.Violations, name)}})
	}
	partitions := partitionRows(a, b)
	if len(partitions) > mostPartitions {
		partitions = slices.DeleteFunc(partitions, func(r row) bool { return !r.differs() })
	}
	if more := len(partitions) - mostPartitions; more > 0 {
		partitions = append(partitions[:mostPartitions], row{name: strconv.Itoa(more) + " more partitions differ"})
	}
	return append(rows, partitions...)
}

func found(violations []string, name string) string {
	if slices.Contains(violations, name) {
		return "yes"
	}
	return "no"
}

func partitionRows(outcomes ...Outcome) (rows []row) {
	index := map[string]int{}
	for side, o := range outcomes {
		for _, p := range o.Partitions {
			if _, known := index[p.Name]; !known {
				index[p.Name], rows = len(rows), append(rows, row{p.Name, [2]string{"absent", "absent"}})
			}
			state := strings.Join([]string{"leader " + p.Leader.String(), "ISR " + kafka.FormatBrokers(p.ISR)}, ", ")
			if p.Leader == kafka.NoBroker {
				state = "offline"
			}
			rows[index[p.Name]].cells[side] = state
		}
	}
	return rows
}
