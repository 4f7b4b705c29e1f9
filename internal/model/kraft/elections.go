package kraft

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/base/partmap"
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/kafka"
)

// maxElections is how many leaders one run of a task moves, so that heartbeats never wait long.
const maxElections = 1000

// electLeader is an operator's election. An unclean one needs no setting to allow it.
func (c *controller) electLeader(tp kafka.TopicPartition, allowUnclean bool) error {
	state, err := control.FindPartition(c.log.image.Publish(), tp)
	if err != nil {
		return err
	}
	if allowUnclean {
		if state.Leader != kafka.NoBroker {
			return fmt.Errorf("%w: %v has a leader, broker %v", kafka.ErrElectionNotNeeded, tp, state.Leader)
		}
		if !c.elect(tp, unclean, "an operator asks for an unclean election") {
			return fmt.Errorf("%w: no replica of %v is on an active broker", kafka.ErrEligibleLeadersNotAvailable, tp)
		}
		return nil
	}
	first := state.Replicas[0]
	if state.Leader == first {
		return fmt.Errorf("%w: %v is led by its preferred replica, broker %v", kafka.ErrElectionNotNeeded, tp, first)
	}
	if !c.elect(tp, preferred, "an operator asks for a preferred election") {
		return fmt.Errorf("%w: broker %v must be active and in the ISR of %v", kafka.ErrPreferredLeaderNotAvailable, first, tp)
	}
	return nil
}

func (c *controller) electAllPreferred() error {
	var failed []kafka.TopicPartition
	for _, tp := range c.index.imbalanced.Sorted() {
		if !c.elect(tp, preferred, "an operator asks for a preferred election") {
			failed = append(failed, tp)
		}
	}
	return control.PreferredUnavailable(failed)
}

// rebalanceLeaders gives partitions back to their first replicas. Unlike under
// ZooKeeper, no imbalance is too small and no reassignment holds it up.
func (c *controller) rebalanceLeaders() (more bool) {
	return c.electEach(c.index.imbalanced, func(tp kafka.TopicPartition) bool {
		return c.elect(tp, preferred, "the controller rebalances leaders (auto.leader.rebalance.enable)")
	})
}

// electUncleanLeaders is how turning unclean.leader.election.enable on takes effect: nothing happens at once.
func (c *controller) electUncleanLeaders() (more bool) {
	return c.electEach(c.index.leaderless, func(tp kafka.TopicPartition) bool {
		return c.topicConfigs[tp.Topic].unclean &&
			c.elect(tp, unclean, "the controller's periodic check finds unclean.leader.election.enable on")
	})
}

func (c *controller) electEach(partitions partmap.Set, elect func(kafka.TopicPartition) bool) (more bool) {
	elected := 0
	for _, tp := range partitions.Sorted() {
		if elect(tp) {
			if elected++; elected == maxElections {
				return true
			}
		}
	}
	return false
}

func (c *controller) elect(tp kafka.TopicPartition, s strategy, reason string) bool {
	ch := c.newChange(tp)
	ch.strategy = s
	return c.apply(tp, ch, reason)
}
