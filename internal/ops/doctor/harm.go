package doctor

import (
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/model/zk"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// standing is how well off one partition is.
type standing struct {
	state         *kafka.PartitionState
	led, writable bool
	// inSync counts the members of its ISR that are at work.
	inSync int
	lost   int64
	// lags has the replicas that are out of the ISR.
	lags map[kafka.BrokerID]int64
}

type standings map[kafka.TopicPartition]standing

// standingsOf may be called only inside [engine.Cluster.Inspect].
func standingsOf(c *engine.Cluster) standings {
	v, all := viewOf(c), standings{}
	for tp, state := range v.image.Partitions() {
		s := standing{state: state, led: v.led(tp), writable: v.writable(tp), lost: c.Checker().PartitionTotals(tp).Lost}
		s.inSync = len(brokers.Keep(state.ISR, v.serves))
		for _, id := range brokers.Without(state.Replicas, state.ISR...) {
			if s.lags == nil {
				s.lags = map[kafka.BrokerID]int64{}
			}
			s.lags[id] = v.lag(tp, id)
		}
		all[tp] = s
	}
	return all
}

// electable reports whether the controller would give the partition a leader, were all its brokers back.
func (s standing) electable() bool {
	return brokers.Within(s.state.Replicas, slices.Concat(s.state.ISR, s.state.ELR, s.state.LastKnownELR)) != nil
}

// harm is the worst that has happened to one partition.
type harm struct {
	partition kafka.TopicPartition
	kind      harmKind
	lost      int64
}

// harmKind has the worst first.
type harmKind int

const (
	losesRecords harmKind = iota
	emptiesSegment
	strands
	takesOffline
	stopsWrites
	shrinksISR
)

// compare returns, in order, the partitions that are worse off. One that has been deleted is not.
func compare(before, after standings, doubtful, emptied map[kafka.TopicPartition]bool) (harms []harm) {
	for tp, now := range after {
		h := harm{partition: tp}
		switch was, known := before[tp]; {
		case !known:
			continue
		case now.lost > was.lost || doubtful[tp]:
			h.kind, h.lost = losesRecords, max(now.lost-was.lost, 0)
		case emptied[tp]:
			h.kind = emptiesSegment
		case was.electable() && !now.electable():
			h.kind = strands
		case was.led && !now.led:
			h.kind = takesOffline
		case was.writable && !now.writable:
			h.kind = stopsWrites
		case now.inSync < min(was.inSync, len(now.state.Replicas)-len(now.state.Adding)):
			h.kind = shrinksISR
		default:
			continue
		}
		harms = append(harms, h)
	}
	slices.SortFunc(harms, func(a, b harm) int { return a.partition.Compare(b.partition) })
	return harms
}

// unlike returns the partitions whose state in a copy is not the snapshot's. It may be called only inside [engine.Cluster.Inspect].
func unlike(s *snapshot.Snapshot, c *engine.Cluster) map[kafka.TopicPartition]bool {
	differing := map[kafka.TopicPartition]bool{}
	if s.Simulated {
		return differing
	}
	v := viewOf(c)
	for _, p := range s.Partitions {
		state := v.image.Partition(p.ID)
		if state == nil || p.Planned != nil && !v.planned[p.ID] && len(state.Adding)+len(state.Removing) == 0 ||
			p.HasState && !sameState(s, p, state) || s.Topics[p.ID.Topic] != nil && s.Topics[p.ID.Topic].Deleting && !isDeleting(c, p.ID.Topic) {
			differing[p.ID] = true
		}
	}
	return differing
}

func sameState(s *snapshot.Snapshot, p *snapshot.Partition, state *kafka.PartitionState) bool {
	// Some tools leave the dead out of an ISR, and older ones do not show the ELR or what is moving.
	up, _ := s.Up(p.Leader)
	offline := state.Leader == kafka.NoBroker && (p.Leader == kafka.NoBroker && len(p.ISR) == 0 || p.Leader != kafka.NoBroker && up == snapshot.No)
	shown := func(pasted, copied []kafka.BrokerID) bool { return len(pasted) == 0 || brokers.Same(pasted, copied) }
	return (offline || p.Leader == state.Leader && brokers.Same(p.ISR, state.ISR)) && shown(p.Replicas, state.Replicas) &&
		shown(p.Adding, state.Adding) && shown(p.Removing, state.Removing) &&
		(p.Leader != kafka.NoBroker || len(p.ELR)+len(p.LastKnownELR) == 0 || brokers.Same(p.ELR, state.ELR))
}

func isDeleting(c *engine.Cluster, topic string) bool {
	store, ok := c.Store().(*zk.Store)
	return ok && slices.Contains(store.List(deletionsPath), topic)
}
