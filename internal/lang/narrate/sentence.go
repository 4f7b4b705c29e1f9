package narrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
)

// Sentence returns the line for an event, or nothing for one that only repeats another.
func Sentence(e event.Event) string {
	if text, ok := groupSentence(e); ok {
		return text
	}
	if text, ok := txnSentence(e); ok {
		return text
	}
	switch e := e.(type) {
	case *event.Sent, *event.Flushed, *event.FetcherChanged, *event.ISRConfirmed:
		return ""
	case *event.RoleChanged:
		if e.Epoch == 0 && e.LEO == 0 {
			return "" // the partition's creation has said who leads
		}
	case *event.HighWatermarkMoved:
		return fmt.Sprintf("the HW of %v on broker %v falls back from %d to %d", e.Partition, e.Broker, e.From, e.To)
	case *event.PartitionChanged:
		return strings.TrimSuffix(change(e)+": "+e.Reason, ": ") + eligibility(e)
	case *event.MembershipChanged:
		if e.Membership == event.Fenced {
			return strings.TrimSuffix(fmt.Sprintf("broker %v is fenced, so it may not lead or join an ISR: %s", e.Broker, e.Reason), ": ")
		}
	case *event.ISRProposed:
		return proposal(e)
	case *event.ISRRejected:
		if e.Err == kafka.ErrNewLeaderElected {
			return fmt.Sprintf("broker %v learns that its change to the ISR of %v has ended the move, and that another broker now leads", e.Broker, e.Partition)
		}
		return e.String() + gloss(e.Err)
	case *event.FetchFailed:
		return e.String() + gloss(e.Err)
	}
	return e.String()
}

// proposal does not repeat the reason for which several followers are dropped.
func proposal(e *event.ISRProposed) string {
	text := e.String()
	for i := 1; i < len(e.Evictions); i++ {
		twin := e.Evictions[i-1]
		if twin.Follower = e.Evictions[i].Follower; twin.String() == e.Evictions[i].String() {
			text = strings.Replace(text, twin.String(), "so is broker "+twin.Follower.String(), 1)
		}
	}
	return text
}

func eligibility(e *event.PartitionChanged) string {
	switch {
	case e.Old == nil || slices.Equal(e.New.ELR, e.Old.ELR):
		return ""
	case len(e.New.ELR) == 0:
		return "; no replica outside the ISR is now eligible to lead"
	}
	return "; outside the ISR but eligible to lead (ELR): " + kafka.FormatBrokers(e.New.ELR)
}

// turningPoint reports whether the traffic before an event and after it should be told apart.
func turningPoint(e event.Event) bool {
	switch e.(type) {
	case *event.PartitionChanged, *event.Truncated, *event.LogDiscarded, *event.ConsumerPositioned, *event.OffsetsRemoved:
		return true
	}
	return false
}

// change leads with what is new in a partition's state.
func change(e *event.PartitionChanged) string {
	old, now, list := e.Old, e.New, kafka.FormatBrokers
	var text string
	switch {
	case old == nil:
		return fmt.Sprintf("%v has replicas %s and leader %v", e.Partition, list(now.Replicas), now.Leader)
	case now.Leader == old.Leader && (isMoving(old) || isMoving(now)) && !sameAssignment(old, now):
		text = moveStep(e)
	case now.Leader == kafka.NoBroker && old.Leader != kafka.NoBroker:
		text = fmt.Sprintf("%v goes offline, with no leader and ISR %s", e.Partition, list(now.ISR))
	case now.Leader != old.Leader:
		text = fmt.Sprintf("%v elects broker %v%s, in epoch %d with ISR %s", e.Partition, now.Leader, elections[e.Election], now.LeaderEpoch, list(now.ISR))
	case !slices.Equal(now.Replicas, old.Replicas):
		text = fmt.Sprintf("the replicas of %v change from %s to %s, with ISR %s", e.Partition, list(old.Replicas), list(now.Replicas), list(now.ISR))
	case len(now.ISR) < len(old.ISR):
		text = fmt.Sprintf("the ISR of %v shrinks from %s to %s", e.Partition, list(old.ISR), list(now.ISR))
	case len(now.ISR) > len(old.ISR):
		text = fmt.Sprintf("the ISR of %v grows from %s to %s", e.Partition, list(old.ISR), list(now.ISR))
	case now.Leader == kafka.NoBroker:
		text = fmt.Sprintf("%v stays offline, with ISR %s", e.Partition, list(now.ISR))
	default:
		text = fmt.Sprintf("%v keeps leader %v, in epoch %d with ISR %s", e.Partition, now.Leader, now.LeaderEpoch, list(now.ISR))
	}
	if now.Leader != old.Leader && !sameAssignment(old, now) {
		text = moveStep(e) + ", and " + strings.TrimPrefix(text, e.Partition.String()+" ")
	}
	return text
}

var elections = map[event.Election]string{
	event.CleanElection:     " from the ISR",
	event.PreferredElection: " as its preferred leader",
	event.ELRElection:       " from the eligible leader replicas",
	event.RecoveryElection:  ", for having the longest log",
	event.LastKnownElection: " UNCLEANLY, as its last known leader",
	event.UncleanElection:   " UNCLEANLY, from outside the ISR",
}

// Progress says how far a cluster, which may be nil, has got.
func Progress(c *isrsim.Cluster) string {
	if c == nil {
		return "starting the cluster"
	}
	return fmt.Sprintf("%s simulated, %s acknowledged", phrase.Time(c.Now()), phrase.Count(c.Totals().Acked, "record"))
}

// Introduce says in a line what cluster has started.
func Introduce(c *isrsim.Cluster) string {
	store := "KRaft"
	if c.Profile().Metadata() == kafka.ZooKeeper {
		id, _ := c.Controller()
		store = fmt.Sprintf("ZooKeeper, with broker %v as the controller", id)
	}
	return fmt.Sprintf("Kafka %v runs %s on %s (seed %d)", c.Profile().Version(), phrase.Count(len(c.Brokers()), "broker"), store, c.Seed())
}
