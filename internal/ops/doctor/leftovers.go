package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// checkLeftovers looks for a throttle that no move needs.
func (e *exam) checkLeftovers() {
	if len(e.moves) > 0 || e.PlanZNode == snapshot.Yes || e.Busy {
		return
	}
	var f Finding
	var holders []string
	var removals []action
	remove := func(of configure, settings kafka.Settings, keys ...string) bool {
		// Kafka refuses to delete a setting that is not there.
		set := filter(keys, func(key string) bool { return settings[key] != "" && settings[key] != fmt.Sprint(kafka.Unlimited) })
		if set != nil {
			of.changes = kafka.Settings{}
			for _, key := range set {
				of.changes[key] = ""
			}
			removals = append(removals, of)
		}
		return set != nil
	}
	f.Brokers = filter(slices.Sorted(maps.Keys(e.Brokers)), func(id kafka.BrokerID) bool {
		return remove(configure{broker: id}, e.Brokers[id].Settings, snapshot.LeaderRate, snapshot.FollowerRate)
	})
	if f.Brokers != nil {
		holders = append(holders, phrase.Brokers(f.Brokers))
	}
	if remove(configure{broker: kafka.AllBrokers}, e.BrokerDefaults, snapshot.LeaderRate, snapshot.FollowerRate) {
		holders = append(holders, "the brokers' default")
	}
	topics := filter(slices.Sorted(maps.Keys(e.Topics)), func(name string) bool {
		return remove(configure{topic: name}, e.Topics[name].Settings, snapshot.LeaderReplicas, snapshot.FollowerReplicas)
	})
	if topics != nil {
		holders = append(holders, map[bool]string{true: "topic ", false: "topics "}[len(topics) == 1]+Some(topics))
	}
	if holders == nil {
		return
	}

	f.Evidence = "A throttle is set on " + strings.Join(holders, " and on ")
	f.fix = advise(single("remove the throttle", "Run kafka-reassign-partitions --verify with the plan that set it, or remove it by hand:", removals...))
	confirm := script("Whether anything is moving:", e.listMoves())
	switch {
	case e.AllMovesListed || e.PlanZNode == snapshot.No:
		f.Evidence += ", and nothing is moving."
	case len(e.Partitions) > 0 && !slices.ContainsFunc(e.Partitions, mayBeMoving):
		f.Evidence += ", and none of the partitions shown is moving."
		f.Confirm = confirm
	default:
		f.Evidence += ". Nothing here shows whether a move still needs it."
		f.Candidates, f.fix = []string{LeftoverThrottle}, nil
		f.lastResort = advise(single("remove the throttle", "Only if nothing is moving, remove it:", removals...))
		e.undecided(f, confirm)
		return
	}
	f.Cause = LeftoverThrottle
	f.Evidence += " Kafka never removes one by itself, and it slows any listed replica that has to catch up."
	e.report(f)
}

func mayBeMoving(p *snapshot.Partition) bool {
	return !p.MoveShown && (!p.HasState || len(p.ISR) < len(p.Replicas))
}
