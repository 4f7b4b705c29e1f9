package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// SubjectKind is what a check is about.
type SubjectKind string

// The kinds of subject.
const (
	OfRun       SubjectKind = ""          // expect lost=0
	OfPartition SubjectKind = "partition" // expect orders-0 leader=2
	OfReplica   SubjectKind = "replica"   // expect orders-0@2 leo=5
	OfBroker    SubjectKind = "broker"    // expect broker 2 state=down
	OfConsumer  SubjectKind = "consumer"  // expect consumer billing skipped=0
	OfTxn       SubjectKind = "txn"       // expect txn pay state=Ongoing
)

// Subject is what a check is about. Its kind says which of the other fields count. The zero Subject is the whole run.
type Subject struct {
	Kind      SubjectKind
	Partition kafka.TopicPartition
	Broker    kafka.BrokerID
	Group     string
	Txn       string
}

// A subjectRow is one kind of subject, with its keys.
type subjectRow struct {
	kind  SubjectKind
	noun  string
	named bool                  // it is written as its kind, and then arg if it has one
	arg   func(*Subject) part   // may be nil
	check func(*scope, Subject) // may be nil
	keys  []key
}

type key struct {
	name string
	kind *valueKind
	// get may be called between any two steps of a wait, so it never blocks. If it is costly, [flowOf] says what it reads.
	get func(*Session, Subject) (Value, error)
}

// subjects is filled by init functions, so that a file can add its own.
var subjects []subjectRow

func findSubject(kind SubjectKind) *subjectRow {
	for i := range subjects {
		if subjects[i].kind == kind {
			return &subjects[i]
		}
	}
	return nil
}

func findKey(of SubjectKind, name string) *key {
	if row := findSubject(of); row != nil {
		for i := range row.keys {
			if row.keys[i].name == name {
				return &row.keys[i]
			}
		}
	}
	return nil
}

func keyNames(of SubjectKind) (names []string) {
	if row := findSubject(of); row != nil {
		for _, k := range row.keys {
			names = append(names, k.name)
		}
	}
	return names
}

func subjectWords() (words []string) {
	for _, row := range subjects {
		if row.named {
			words = append(words, string(row.kind))
		}
	}
	return words
}

func (k *key) print(c Condition) string { return c.Key + cmp.Or(c.Op, "=") + k.kind.format(c.Want) }

func (k *key) checkOp(c Condition) error {
	switch {
	case c.Op == "" || c.Op == "=" || c.Op == "!=":
		return nil
	case !k.kind.ordered || c.Want.None:
		return fmt.Errorf("%s cannot be compared so: use = or !=", k.print(c))
	case !slices.Contains([]string{">=", "<=", ">", "<"}, c.Op):
		return fmt.Errorf("%s is no comparison: use =, !=, >=, <=, > or <", shown(c.Op))
	}
	return nil
}

// String returns the subject as a check spells it, which is nothing for the whole run.
func (s Subject) String() string {
	switch row := findSubject(s.Kind); {
	case s.Kind == OfPartition:
		return s.Partition.String()
	case s.Kind == OfReplica:
		return s.Partition.String() + "@" + s.Broker.String()
	case row != nil && row.arg != nil:
		return string(s.Kind) + " " + row.arg(&s).print()
	}
	return string(s.Kind)
}

// cutSubject takes the subject off the front of a check.
func cutSubject(words []string) (s Subject, rest []string, err error) {
	if len(words) == 0 || hasOperator(words[0]) {
		return s, words, nil
	}
	first := strings.ToLower(words[0])
	if row := findSubject(SubjectKind(first)); row != nil && row.named {
		if s.Kind = row.kind; row.arg == nil {
			return s, words[1:], nil
		}
		arg := row.arg(&s)
		if len(words) < 2 || hasOperator(words[1]) {
			return s, nil, fmt.Errorf("%s needs %s before its keys", first, arg.name)
		}
		err = arg.read(words[1])
		return s, words[2:], err
	}
	if findKey(OfRun, first) != nil {
		return s, words, nil
	}
	if s, err = readPlace(words[0]); err != nil && !strings.ContainsAny(first, "-@") {
		err = fmt.Errorf("%s is not a subject: write a partition such as orders-0, a replica such as orders-0@2, or %s",
			shown(words[0]), strings.Join(subjectWords(), " or "))
	}
	return s, words[1:], err
}

// readPlace reads a partition, orders-0, or a replica, orders-0@2.
func readPlace(word string) (s Subject, err error) {
	name, id, replica := strings.Cut(unquote(word), "@")
	s.Kind = OfPartition
	if s.Partition, err = kafka.ParseTopicPartition(name); err == nil && replica {
		s.Kind = OfReplica
		s.Broker, err = brokerID.parse(id)
	}
	return s, err
}

// Actual returns what a key of a subject has now.
func (s *Session) Actual(subject Subject, key string) (Value, error) {
	k := findKey(subject.Kind, key)
	switch {
	case k == nil:
		return Value{}, unknownKey(subject.Kind, key)
	case s.cluster == nil:
		return Value{}, errors.New("the cluster has not started")
	}
	return k.get(s, subject)
}

func (s *Session) source(subject Subject) Source {
	return func(key string) (Value, error) { return s.Actual(subject, key) }
}
