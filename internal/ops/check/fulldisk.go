package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/ops/verdict"
	"github.com/isrsim/isrsim/kafka"
)

// fullStart has the metadata log on another disk, since the input does not show where it is.
var fullStart = drill{cause: "emptied-segment", least: 1, brokerSettings: kafka.Settings{"metadata.log.dir": "/metadata"}, steps: `
	produce {P}
	disk {A} size=1
	wait 1m
	start {A}
	expect acked=1 lost=1`}

// checkStarts is for an answer that has the operator start some brokers. It adds a row of that
// level for those whose disk is full, which it returns, and a warning for those whose disk may be.
func (c *cluster) checkStarts(ctx context.Context, v *verdict.Verdict, started brokerList, level verdict.Level) (full brokerList, err error) {
	filled := func(answer snapshot.Answer) brokerList {
		return brokers.Where(started, func(id kafka.BrokerID) bool {
			return slices.ContainsFunc(c.known.OfflineDirs(id), func(dir snapshot.Dir) bool { return dir.Filled == answer && !dir.HasRoom })
		})
	}
	full = filled(snapshot.Yes)
	// A full disk is one of the things that halt a broker, and one that is down cannot tell.
	doubtful := brokers.Without(slices.Compact(brokers.Sorted(filled(snapshot.Unknown), brokers.Within(started, c.down))), full...)
	if len(full)+len(doubtful) == 0 || !c.profile.Has(rule.FailedRecoveryEmptiesSegment) {
		return nil, nil
	}
	alone := layout{topic: &topic{name: "t"}, replicas: slices.Concat(full, doubtful)[:1]}
	if harms, err := (drilled{}).harms(ctx, &fullStart, c.profile, alone); !harms {
		return nil, err
	}
	harm := fmt.Sprintf("On Kafka %v, a broker that starts on a full disk can delete the newest segment of its logs.", c.profile.Version())
	scenario, err := fullStart.scenario(c.profile, alone, harm)
	add := func(ids brokerList, level verdict.Level, text, fix string) {
		if len(ids) > 0 {
			v.Rows = append(v.Rows, verdict.Row{Level: level, Cause: fullStart.cause, Text: fmt.Sprintf(text, phrase.Brokers(ids)) + harm, Fix: fix, Scenario: scenario})
		}
	}
	add(full, level, "A log directory of %s is full. ", "Give it room before the broker starts.")
	add(doubtful, verdict.Warning, "Nothing shows that the disks of %s have room. ", "Run df -h there, and give a full disk room before the broker starts.")
	return full, err
}
