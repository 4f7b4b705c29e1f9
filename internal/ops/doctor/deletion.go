package doctor

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func (e *exam) deleting(topic string) bool { return e.Topics[topic] != nil && e.Topics[topic].Deleting }

// checkDeletion is all that is said of a partition whose topic is marked for deletion. Its leader and ISR no longer matter.
func (e *exam) checkDeletion(p *snapshot.Partition) {
	f := Finding{Cause: DeletionWaits, Partition: p.ID, Brokers: those(e.Snapshot, p.Replicas, snapshot.No)}
	f.Evidence = fmt.Sprintf("Topic %s is marked for deletion", p.ID.Topic)
	switch m := e.moves[p]; {
	case m != nil:
		f.Evidence += fmt.Sprintf(", and that waits for its moves to end. %v, but the controller elects no leader for a topic that is to be deleted, so the move may never end.", m)
		f.Brokers = brokers.Sorted(f.Brokers, brokers.Without(m.Target, m.ISR...))
		f.fix = advise(e.dropMoves(m)...)
	case f.Brokers != nil && !e.Simulated: // a simulated topic is no longer shown once its deletion has begun
		f.Evidence += ", and that ends only when every broker has deleted its replicas, but " + e.whyDown(f.Brokers) + "."
		f.fix = advise(e.revive(f.Brokers, "It then deletes its replicas."))
	default:
		return
	}
	e.report(f)
}

// dropMoves returns the ways to end the moves of a topic that is to be deleted.
func (e *exam) dropMoves(m *snapshot.Move) (ways []remedy) {
	topic := m.ID.Topic
	if ways = e.undoomed[topic]; ways != nil {
		return ways
	}
	var cancels []action
	var kept []kafka.Move
	for _, p := range e.Partitions {
		if other := e.moves[p]; other != nil && p.ID.Topic == topic {
			cancels = append(cancels, cancel{p.ID, other.Target})
		} else if p.Planned != nil && p.ID.Topic != topic {
			kept = append(kept, kafka.Move{Partition: p.ID, Replicas: p.Planned})
		}
	}
	if e.Simulated {
		ways = append(ways, single("wait", "Wait for the move, and the deletion follows.", wait{}))
	}
	if e.byAPI {
		mark := e.znode(deletionsPath + "/" + topic)
		ways = append(ways, remedy{name: "cancel the move", steps: []step{
			do("The controller refuses to cancel a move of such a topic. So take the mark off, and elect a new controller:", mark, e.newController(), pause(30*time.Second)),
			do("Cancel the topic's moves:", cancels...),
			do("Mark it again:", markForDeletion(mark)),
		}})
	}
	if e.PlanZNode == snapshot.Yes || !e.byAPI {
		actions := []action{e.znode(planPath), e.znode(planPath, kept...), e.newController()}
		if kept == nil {
			actions = slices.Delete(actions, 1, 2)
		}
		ways = append(ways, single("drop the move from the plan", "Take the topic out of the plan, and elect a new controller, which then deletes it:", actions...))
	}
	e.undoomed[topic] = ways
	return ways
}
