package paste

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

const fromVerify = "from kafka-reassign-partitions --verify"

var (
	verdictLine = regexp.MustCompile(`Reassignment of partition +(\[\S+, *\d+\]|\S+) +(is still in progress|completed successfully|is completed?|failed)(\.?)`)
	// The two ways to say that a partition is not moving, and is not where the plan puts it.
	astrayLine    = regexp.MustCompile(`There is no active reassignment of partition (\S+), but replica set is ([\d, ]+?) rather than ([\d, ]+?)\.`)
	oldAstrayLine = regexp.MustCompile(`Assigned replicas \(([\d, ]+?)\) don't match the list of replicas for reassignment \(([\d, ]+?)\) for partition (\[\S+, *\d+\]|\S+)`)
)

// readVerify reads the lines of kafka-reassign-partitions --verify, whose wording dates the tool.
func (r *reader) readVerify(line string) (known bool, err error) {
	if !strings.Contains(line, "eassignment") {
		return false, nil
	}
	if m := astrayLine.FindStringSubmatch(line); m != nil {
		r.note(&moveColumns)
		r.took(1, "partition", fromVerify)
		return true, r.astray(m[1], m[2], m[3])
	}
	if m := oldAstrayLine.FindStringSubmatch(line); m != nil {
		return true, r.astray(m[3], m[1], m[2])
	}
	m := verdictLine.FindStringSubmatch(line)
	if m == nil {
		return false, nil
	}
	p, err := r.verified(m[1])
	if err != nil {
		return true, err
	}
	r.took(1, "partition", fromVerify)
	switch {
	case m[2] == "is completed":
		r.note(&saysCompleted)
	case m[2] == "is complete":
		r.note(&saysComplete)
	case m[2] != "is still in progress":
		r.note(&olderTool)
	case m[3] != "":
		r.note(&moveColumns)
	}
	if p.Unfinished = m[2] == "is still in progress"; !p.Unfinished {
		p.Adding, p.Removing = nil, nil
	}
	if m[2] == "failed" {
		r.warn("--verify says that the move of %v failed, which means only that it is not running and that the replicas are not the plan's.", p.ID)
	}
	return true, nil
}

// verified returns the partition that the tool calls t-0 or, before Kafka 1.0, [t,0].
func (r *reader) verified(name string) (*partition, error) {
	if inner, ok := strings.CutPrefix(name, "["); ok {
		r.note(&bracketedNames)
		topic, number, _ := strings.Cut(strings.TrimSuffix(inner, "]"), ",")
		return r.numbered(topic, strings.TrimSpace(number))
	}
	id, err := kafka.ParseTopicPartition(name)
	if err != nil {
		return nil, err
	}
	r.note(&dashedNames)
	return r.partition(id), nil
}

func (r *reader) astray(name, has, wanted string) error {
	p, err := r.verified(name)
	replicas, err2 := ParseIDs(has)
	target, err3 := ParseIDs(wanted)
	if err = cmp.Or(err, err2, err3); err == nil {
		p.Replicas, p.Wanted, p.Proposed = replicas, target, false
		p.Adding, p.Removing, p.Unfinished, p.moveListed = nil, nil, false, true
	}
	return err
}

// forgetUnfinished is for when a later output shows that no plan is running.
func (r *reader) forgetUnfinished() {
	for _, p := range r.partitions {
		p.Unfinished = false
	}
}
