package doctor

import (
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// checkGroups says what the findings about the offsets topic mean for consumers, whose own topics may be well.
func (e *exam) checkGroups() {
	e.groupsStopped(NoLeader, "no leader", "They have no coordinator, so they cannot commit, join or fetch their offsets.")
	e.groupsStopped(UnderMinISR, "fewer replicas in sync than min.insync.replicas",
		"A commit is a write with acks=all, so their commits and rebalances fail with COORDINATOR_NOT_AVAILABLE.")
	if used := e.UsedTransactionLogs; used != nil {
		e.Findings = slices.DeleteFunc(e.Findings, func(f Finding) bool {
			return f.Partition.Topic == kafka.TransactionsTopic && !used[f.Partition] && (f.Cause == NoLeader || f.Cause == UnderMinISR || f.Cause == UnderReplicated)
		})
	}
	if e.OffsetsTopicUnasked {
		e.Findings = slices.DeleteFunc(e.Findings, func(f Finding) bool {
			return f.Partition.Topic == kafka.OffsetsTopic && (f.Cause == NoLeader || f.Cause == UnderMinISR || f.Cause == UnderReplicated)
		})
	}
}

func (e *exam) groupsStopped(cause, trouble, effect string) {
	stopped := Finding{Cause: GroupsStopped}
	var partitions, groups []string
	var fix *advice
	for _, f := range e.Findings {
		if f.Cause != cause || f.Partition.Topic != kafka.OffsetsTopic || e.Groups != nil && len(e.Groups[f.Partition]) == 0 {
			continue
		}
		if partitions == nil {
			stopped.Partition, stopped.about, fix = f.Partition, f.Partition, f.fix
		}
		partitions, groups = append(partitions, f.Partition.String()), append(groups, e.Groups[f.Partition]...)
		stopped.Brokers = brokers.Sorted(stopped.Brokers, f.Brokers)
	}
	if partitions == nil {
		return
	}
	who := "every consumer group whose name hashes there"
	if topic := e.Topics[kafka.OffsetsTopic]; groups != nil {
		slices.Sort(groups)
		who = phrase.Pick(len(groups), "group ", "groups ") + Some(groups)
	} else if topic != nil && topic.Partitions > len(partitions) {
		who += fmt.Sprintf(", which is about %d in %d", len(partitions), topic.Partitions)
	}
	ways := slices.Clone(fix.ways)
	if len(partitions) > 1 {
		stopped.Partition = kafka.TopicPartition{}
		ways[0].steps = slices.Concat([]step{look("This is for " + partitions[0] + ". The others may need other brokers.")}, ways[0].steps)
	}
	stopped.fix = advise(ways...)
	stopped.Evidence = fmt.Sprintf("%s %s %s. That stops %s, even if the topics that they read are well. %s",
		Some(partitions), phrase.Pick(len(partitions), "has", "have"), trouble, who, effect)
	e.report(stopped)
}
