package group

import (
	"fmt"
	"hash/fnv"
	"maps"
	"regexp"
	"slices"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

// progress is where a member stands on the way to its target. The numbers are those in the log.
type progress int8

const (
	arrived    progress = iota
	unrevoked           // it has yet to give up partitions, and keeps its old epoch until it has
	unreleased          // it waits for others to give up theirs
)

// reconcile takes a member one step towards its target. No partition ever has two owners: a member
// first gives up what is no longer its own, and is given a partition only once nobody holds it.
// owned is what the member says that it reads, or nil if that has not changed.
func (c *consumers) reconcile(m *consumer, owned []kafka.TopicPartition, resubscribed bool) {
	stillReads := func(partitions map[kafka.TopicPartition]int32) bool {
		return len(partitions) > 0 && (owned == nil || slices.ContainsFunc(owned, func(tp kafka.TopicPartition) bool { _, ok := partitions[tp]; return ok }))
	}
	if c.reconciled(m) && !resubscribed || stillReads(m.revoking) {
		return
	}
	before := *m
	c.release(m, m.revoking)
	m.revoking = maps.Clone(m.assigned)
	for _, tp := range m.wanted() {
		delete(m.revoking, tp)
	}
	for tp := range m.revoking {
		delete(m.assigned, tp)
		m.news = true
	}
	if stillReads(m.revoking) {
		m.progress, m.previousEpoch = unrevoked, m.epoch
		m.revocation.set(m.rebalanceTimeout, m.client.Real)
	} else {
		c.advance(m)
	}
	if m.news || m.epoch != before.epoch || m.progress != before.progress {
		c.writeAssignment(m)
		c.noteIfSettled()
	}
}

// advance moves a member that has nothing to give up to the target's epoch, with all of its target that is free.
func (c *consumers) advance(m *consumer) {
	c.release(m, m.revoking)
	m.revocation.stop()
	if m.revoking, m.progress = nil, arrived; m.epoch != c.targetEpoch {
		m.epoch, m.previousEpoch = c.targetEpoch, m.epoch
	}
	for _, tp := range m.wanted() {
		switch c.owners[tp] {
		case m:
		case nil:
			c.owners[tp], m.assigned[tp], m.news = m, m.epoch, true
		default:
			m.progress = unreleased
		}
	}
}

// wanted is the target without the topics that the member has dropped since it was worked out.
func (m *consumer) wanted() []kafka.TopicPartition {
	return slices.DeleteFunc(slices.Clone(m.target), func(tp kafka.TopicPartition) bool {
		_, reads := slices.BinarySearch(m.reads, tp.Topic)
		return !reads
	})
}

func (c *consumers) reconciled(m *consumer) bool {
	return m.progress == arrived && m.epoch == c.targetEpoch
}

func (c *consumers) hold(m *consumer, partitions map[kafka.TopicPartition]int32) {
	for tp := range partitions {
		c.owners[tp] = m
	}
}

func (c *consumers) release(m *consumer, partitions map[kafka.TopicPartition]int32) {
	for tp := range partitions {
		if c.owners[tp] == m {
			delete(c.owners, tp)
		}
	}
}

func (c *consumers) state() kafka.GroupState {
	switch {
	case len(c.byID) == 0:
		return kafka.GroupEmpty
	case c.targetEpoch < c.epoch:
		return kafka.GroupAssigning
	}
	for _, m := range c.byID {
		if !c.reconciled(m) {
			return kafka.GroupReconciling
		}
	}
	return kafka.GroupStable
}

func (c *consumers) noteIfSettled() {
	if state := c.state(); c.rebalancing && (state == kafka.GroupStable || state == kafka.GroupEmpty) {
		c.rebalancing = false
		c.emitEnded()
	}
}

// retarget divides the partitions for the group's epoch.
func (c *consumers) retarget() {
	members := c.sorted()
	for i, target := range assignors[c.assignor()](members, c.topics) {
		if slices.SortFunc(target, kafka.TopicPartition.Compare); members[i].target == nil || !slices.Equal(target, members[i].target) {
			members[i].target = append([]kafka.TopicPartition{}, target...)
			c.writeTarget(members[i])
		}
	}
	c.targetEpoch, c.targetedAt = c.epoch, c.host.Now()
	c.writeTargetEpoch()
}

// assignor returns the one that most members ask for.
func (c *consumers) assignor() string {
	lead := 0
	for _, m := range c.byID {
		switch m.assignor {
		case rangeAssignor:
			lead++
		case uniformAssignor:
			lead--
		}
	}
	if lead > 0 {
		return rangeAssignor
	}
	return uniformAssignor
}

// resolveTopics looks up what the members subscribe to, and reports whether those topics have changed.
func (c *consumers) resolveTopics() (changed bool) {
	old, matches := c.topics, map[string][]string{"": nil}
	c.image, c.topics = c.host.Image(), map[string]*metadata.Topic{}
	for _, m := range c.byID {
		if _, ok := matches[m.regex]; !ok {
			matches[m.regex] = matching(c.image, m.regex)
		}
		m.reads = m.reads[:0]
		for _, name := range slices.Concat(m.names, matches[m.regex]) {
			if topic := c.image.Topic(name); topic != nil {
				m.reads, c.topics[name] = append(m.reads, name), topic
			}
		}
		slices.Sort(m.reads)
		m.reads = slices.Compact(m.reads)
	}
	for name, was := range old {
		if now := c.image.Topic(name); now == nil || now.ID != was.ID {
			c.forgetTopic(name)
		}
	}
	sum := fnv.New64a()
	for _, name := range slices.Sorted(maps.Keys(c.topics)) {
		_, _ = fmt.Fprintln(sum, name, c.topics[name].ID, c.topics[name].Partitions) // a hash takes all
	}
	changed, c.hash = c.hash != int64(sum.Sum64()), int64(sum.Sum64())
	return changed
}

// matching returns the topics whose whole name matches.
func matching(image *metadata.Image, regex string) (names []string) {
	pattern, err := regexp.Compile(regex)
	if err != nil {
		return nil // it was checked when it came, so this is not a coordinator's record
	}
	pattern.Longest()
	for _, topic := range image.Topics() {
		if pattern.FindString(topic.Name) == topic.Name {
			names = append(names, topic.Name)
		}
	}
	return names
}

// forgetTopic takes a deleted topic from its members. Kafka goes by topic ids, so a later topic of that name is new to them.
func (c *consumers) forgetTopic(name string) {
	gone := func(tp kafka.TopicPartition, _ int32) bool { return tp.Topic == name }
	maps.DeleteFunc(c.owners, func(tp kafka.TopicPartition, _ *consumer) bool { return tp.Topic == name })
	for _, m := range c.byID {
		had := len(m.assigned)
		maps.DeleteFunc(m.assigned, gone)
		maps.DeleteFunc(m.revoking, gone)
		m.target = slices.DeleteFunc(slices.Clone(m.target), func(tp kafka.TopicPartition) bool { return tp.Topic == name })
		m.news = m.news || len(m.assigned) < had
	}
}
