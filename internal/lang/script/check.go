package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Check is a subject and the conditions that must all hold of it.
type Check struct {
	Subject    Subject
	Conditions []Condition
}

// Condition compares what a key has with what is wanted, as in lost>=1.
type Condition struct {
	Key string
	// Op is "=" or "!=" or, for a number, ">=", "<=", ">" or "<". Empty is "=".
	Op   string
	Want Value
}

// Value is what a key has. The key says which part is used.
type Value struct {
	// Number is a count, an offset, an epoch, or the leader's id.
	Number int64
	// None stands in place of a number that does not exist, such as the leader of an offline partition.
	None bool
	// Brokers is a list or a set of brokers.
	Brokers []kafka.BrokerID
	// Texts is record values, epochs as "2:5", the names of violations, or the one word of state or error.
	Texts []string
	// Counted has the partitions that Number counts, if it does. It is read-only.
	Counted []kafka.TopicPartition
}

func (v Value) examples() string {
	if len(v.Counted) == 0 {
		return ""
	}
	return " (" + phrase.Few(v.Counted) + ")"
}

// Source gives the actual value of each key of one subject. An error means that there is none, and says why.
type Source func(key string) (Value, error)

// Holds reports whether every condition holds.
func (c Check) Holds(actual Source) bool {
	for _, condition := range c.Conditions {
		k := findKey(c.Subject.Kind, condition.Key)
		if got, err := actual(condition.Key); k == nil || err != nil || !k.kind.holds(condition, got) {
			return false
		}
	}
	return true
}

// Compare returns nil if every condition holds. Otherwise its error wraps
// [ErrFailed], and shows what was expected beside what is so.
func (c Check) Compare(actual Source) error {
	var wanted, found []string
	for _, condition := range c.Conditions {
		k := findKey(c.Subject.Kind, condition.Key)
		if k == nil {
			return unknownKey(c.Subject.Kind, condition.Key)
		}
		got, err := actual(condition.Key)
		switch {
		case err != nil:
			found = append(found, fmt.Sprintf("%s unknown (%v)", condition.Key, plainError{err}))
		case !k.kind.holds(condition, got):
			found = append(found, fmt.Sprintf("%s=%.400s%s", condition.Key, k.kind.format(got), got.examples()))
		default:
			continue
		}
		wanted = append(wanted, fmt.Sprintf("%.400s", k.print(condition)))
	}
	if wanted == nil {
		return nil
	}
	return failure(fmt.Sprintf("expected %s, actual %s", strings.TrimSpace(c.Subject.String()+" "+strings.Join(wanted, " ")), strings.Join(found, " ")))
}

type failure string

func (f failure) Error() string { return string(f) }
func (failure) Unwrap() error   { return ErrFailed }

// String returns the check as it is written after expect.
func (c Check) String() string {
	words := []string{c.Subject.String()}
	for _, condition := range c.Conditions {
		if k := findKey(c.Subject.Kind, condition.Key); k != nil {
			words = append(words, k.print(condition))
		} else {
			words = append(words, condition.Key+"=?")
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

func (c *Check) read(words []string) (mistakes []error) {
	subject, words, err := cutSubject(words)
	switch c.Subject = subject; {
	case err != nil:
		return []error{err}
	case len(words) == 0:
		return []error{noCondition(subject.Kind)}
	case len(words) > maxWords:
		return []error{fmt.Errorf("a check has more than the limit of %d conditions", maxWords)}
	}
	for _, word := range words {
		if condition, err := readCondition(subject.Kind, word); err != nil {
			mistakes = append(mistakes, err)
		} else {
			c.Conditions = append(c.Conditions, condition)
		}
	}
	return mistakes
}

func readCondition(of SubjectKind, word string) (Condition, error) {
	name, op, text := cutOperator(word)
	if op == "==" {
		op = "="
	}
	condition := Condition{Key: strings.ToLower(name), Op: op}
	k := findKey(of, condition.Key)
	switch {
	case k == nil:
		return condition, unknownKey(of, condition.Key)
	case op == "" || text == "":
		return condition, fmt.Errorf("%s needs a value, as in %s=VALUE, and an empty list is none", k.name, k.name)
	}
	var err error
	if condition.Want, err = k.kind.parse(text); err != nil {
		return condition, fmt.Errorf("%s: %w", k.name, err)
	}
	return condition, k.checkOp(condition)
}

func (c *Check) check(sc *scope) {
	row := findSubject(c.Subject.Kind)
	if row == nil {
		sc.failf("unknown subject %s", shown(string(c.Subject.Kind)))
		return
	}
	if row.check != nil {
		row.check(sc, c.Subject)
	}
	if len(c.Conditions) == 0 {
		sc.fail(noCondition(row.kind))
	}
	for _, condition := range c.Conditions {
		k := findKey(row.kind, condition.Key)
		if k == nil {
			sc.fail(unknownKey(row.kind, condition.Key))
			continue
		}
		sc.ok(k.checkOp(condition))
		ids := condition.Want.Brokers
		if k.kind == oneBroker && !condition.Want.None {
			ids = []kafka.BrokerID{kafka.BrokerID(condition.Want.Number)}
		}
		sc.needBrokers(sc.withoutAssigned(c.Subject, condition.Key, ids)...)
	}
}

// withoutAssigned drops the ids that a partition's metadata may name although there is no such broker.
func (sc *scope) withoutAssigned(s Subject, key string, ids []kafka.BrokerID) []kafka.BrokerID {
	if s.Kind != OfPartition && s.Kind != OfReplica {
		return ids
	}
	if sc.edited || sc.planned && slices.Contains([]string{"replicas", "adding", "removing"}, key) {
		return nil
	}
	if stored := sc.stored.Partition(s.Partition); stored != nil {
		return brokers.Without(ids, slices.Concat(stored.Replicas, stored.ISR, []kafka.BrokerID{stored.Leader})...)
	}
	return ids
}

func noCondition(of SubjectKind) error {
	return fmt.Errorf("a check needs a key=value: use one of %s", strings.Join(keyNames(of), ", "))
}

func unknownKey(of SubjectKind, name string) error {
	names := keyNames(of)
	for _, row := range subjects {
		if slices.Contains(keyNames(row.kind), name) {
			return fmt.Errorf("%s is a key of %s: here, use one of %s", name, row.noun, strings.Join(names, ", "))
		}
	}
	return fmt.Errorf("unknown key %s: %s", shown(name), hint(name, names))
}
