package group

import (
	"maps"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

// The new coordinator loads its whole log and acts on all of it, but answers a read as of its HW. What it
// writes itself is hidden by [group.writing] and [shard.fading]. What it has loaded is hidden by a replay that stops short.

// view is a shard as a read sees it.
type view struct {
	live *shard
	// seen has the log below end. It is the live shard, once end has passed all that was loaded.
	seen *shard
	end  int64
}

// past is a shard that has replayed its log only as far as next.
type past struct {
	*shard
	next int64
}

// CommittedEnd says how far any leader has committed the log of a partition's present one, whose HW may trail that.
type CommittedEnd func(kafka.TopicPartition) int64

// view returns what a client is shown or, unless known is nil, what the user who looks in is.
func (s *shard) view(known CommittedEnd) view {
	end, p := s.log.HighWatermark(), &s.forClients
	if known != nil {
		if p = &s.forUser; end < s.loadedTo {
			end = max(end, known(s.log.Name))
		}
	}
	if end >= s.loadedTo || !s.has(rule.NewGroupCoordinator) {
		*p = past{}
		return view{s, s, s.loadedTo}
	}
	if p.shard == nil {
		p.shard = &shard{Coordinator: s.Coordinator, log: s.log}
	}
	p.next = s.log.Replay(p.shard, p.next, end)
	return view{s, p.shard, end}
}

// members returns nil if there is no such group to be seen.
func (v view) members(name string) membership {
	switch g, then := v.live.groups[name], v.seen.groups[name]; {
	case then == nil || then.tentative():
		return nil
	case g == nil || g.loadedAt >= v.end:
		return then.members
	default:
		return g.members
	}
}

// offsets returns those of a group. The map must not be changed.
func (v view) offsets(name string) (offsets map[kafka.TopicPartition]committed) {
	if g := v.seen.groups[name]; g != nil {
		offsets = g.offsets
	}
	if len(v.seen.fading) == 0 {
		return offsets
	}
	all := map[kafka.TopicPartition]committed{}
	for _, removed := range v.seen.fading {
		if removed.group == name {
			all[removed.partition] = removed.committed
		}
	}
	maps.Copy(all, offsets)
	return all
}
