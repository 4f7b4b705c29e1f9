package narrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

func isMoving(p *kafka.PartitionState) bool { return len(p.Adding)+len(p.Removing) > 0 }

func sameAssignment(a, b *kafka.PartitionState) bool {
	return slices.Equal(a.Replicas, b.Replicas) && slices.Equal(a.Adding, b.Adding) && slices.Equal(a.Removing, b.Removing)
}

// moveStep tells of a change to a partition's assignment.
func moveStep(e *event.PartitionChanged) string {
	now, list := e.New, kafka.FormatBrokers
	switch {
	case isMoving(now):
		return fmt.Sprintf("%v is moving, with replicas %s for now (adding %s, removing %s)", e.Partition, list(now.Replicas), list(now.Adding), list(now.Removing))
	case isMoving(e.Old):
		return fmt.Sprintf("%v ends its move, with replicas %s", e.Partition, list(now.Replicas))
	}
	return fmt.Sprintf("%v now has replicas %s", e.Partition, list(now.Replicas))
}

// Moves is a table of the replicas that running moves are to end with, and then the throttles in force.
func Moves(c *isrsim.Cluster) string {
	// Before the store kept adding and removing replicas, only the plan's znode told of a move.
	planned := map[kafka.TopicPartition][]kafka.BrokerID{}
	plan, _ := c.ZooKeeper().Plan()
	for _, move := range plan {
		planned[move.Partition] = move.Replicas
	}
	var moves, throttles table
	for _, topic := range c.Topics() {
		for _, p := range topic.Partitions {
			target := planned[p.Partition]
			if isMoving(&p.PartitionState) {
				target = slices.DeleteFunc(slices.Clone(p.Replicas), func(id kafka.BrokerID) bool { return slices.Contains(p.Removing, id) })
			}
			progress(c, p, target, &moves)
		}
		throttleRows("topic "+topic.Name, topic.Settings, &throttles)
	}
	for _, b := range c.Brokers() {
		throttleRows("broker "+b.ID.String(), b.Settings, &throttles)
	}
	return orElse(moves.String(), "nothing is moving") + orElse(throttles.String(), "no throttle is set")
}

func progress(c *isrsim.Cluster, p isrsim.PartitionState, target []kafka.BrokerID, t *table) {
	for _, id := range target {
		if t.cells.Len() == 0 {
			t.row("TARGET", "ROLE", "BROKER", "LEO", "RECORDS BEHIND")
		}
		var leo, behind any = "-", "-"
		if r, err := c.Partition(p.Partition).Replica(id); err == nil {
			if leo = r.LEO; p.LEO >= 0 {
				behind = max(0, p.LEO-max(r.LEO, p.LogStart))
			}
		}
		part, status := role(p, id), isrsim.Status("unknown")
		if !slices.Contains(p.Replicas, id) {
			part = "only in the plan"
		}
		if broker, err := c.Broker(id); err == nil {
			status = broker.Status
		}
		t.row(fmt.Sprintf("%v@%v", p.Partition, id), part, status, leo, behind)
	}
}

func throttleRows(owner string, settings kafka.Settings, t *table) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if strings.Contains(name, ".replication.throttled.") {
			t.row(owner, name+"="+shorten(settings[name], 200))
		}
	}
}

func orElse(rows, none string) string {
	if rows == "" {
		return "  " + none + "\n"
	}
	return rows
}
