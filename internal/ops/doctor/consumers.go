package doctor

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// checkConsumers looks at the groups' offsets. Lag alone is no finding, since a group that nobody runs any more has it for good.
func (e *exam) checkConsumers() {
	readers, coordinated := map[kafka.TopicPartition][]string{}, map[kafka.TopicPartition][]string{}
	for _, g := range e.ConsumerGroups {
		if t := e.Topics[kafka.OffsetsTopic]; e.Groups == nil && t != nil && t.Partitions > 0 {
			home := kafka.OffsetsPartition(g.Name, t.Partitions)
			coordinated[home] = append(coordinated[home], g.Name)
		}
		members := e.command("kafka-consumer-groups", e.bootstrap(), "--describe --group", Quote(g.Name))
		for _, at := range g.Positions {
			readers[at.Partition] = append(readers[at.Partition], g.Name)
			f := Finding{Partition: at.Partition}
			switch {
			case at.End >= 0 && at.Committed > at.End:
				f.Cause = OffsetPastEnd
				f.Evidence = fmt.Sprintf("Group %s has committed offset %d of %v, whose log ends at %d. Either %s that it read %s lost, as in an unclean election, "+
					"or the topic was made anew. Its consumers will reset by auto.offset.reset or, once the log has grown, skip new records.",
					g.Name, at.Committed, at.Partition, at.End, phrase.Count(at.Committed-at.End, "record"), phrase.Pick(at.Committed-at.End, "was", "were"))
				f.Fix = script("Just after an election the end may be low for a moment, so look again:", members) + "\n" +
					script("If it stays so, the brokers' logs say where the log was cut. Stop the group, and reset its offset to there:",
						"grep -iE 'unclean|Truncating' logs/server.log logs/controller.log | tail")
			case at.Stuck:
				f.Cause = GroupStuck
				f.Evidence = fmt.Sprintf("Between two runs of kafka-consumer-groups %v grew, but group %s stayed at offset %d, which is now %s behind.",
					at.Partition, g.Name, at.Committed, phrase.Count(at.End-at.Committed, "record"))
				if at.Member == "" {
					f.Evidence += " No member has the partition."
				}
				f.Fix = script("Consumers commit every 5 seconds unless told otherwise, so look again. If it stays so and no other finding names "+
					"this partition or the offsets topic, the fault is the consumer's: see its log.", members)
			default:
				continue
			}
			e.report(f)
		}
	}
	for i := range e.Findings {
		f := &e.Findings[i]
		if names := readers[f.Partition]; names != nil && f.Cause == NoLeader {
			f.Evidence += fmt.Sprintf(" It is read by %s%s.", phrase.Pick(len(names), "group ", "groups "), Some(names))
		}
		if names := coordinated[f.Partition]; names != nil && (f.Cause == NoLeader || f.Cause == UnderMinISR) {
			f.Evidence += fmt.Sprintf(" It holds the offsets of %s%s.", phrase.Pick(len(names), "group ", "groups "), Some(names))
		}
	}
}
