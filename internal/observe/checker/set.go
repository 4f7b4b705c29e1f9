package checker

import (
	"math"
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

// span is the record ids, or the offsets, from one up to but not including another.
type span struct{ from, to int64 }

var everything = span{math.MinInt64, math.MaxInt64}

func idsOf(first kafka.RecordID, count int) span {
	return span{int64(first), int64(first) + int64(count)}
}

func (a span) size() int64 { return a.to - a.from }

func (a span) clip(b span) span { return span{max(a.from, b.from), min(a.to, b.to)} }

// set is spans in order, none empty and no two touching. A producer's ids are
// consecutive however its batches mingle with others in a log, so a set of ids
// has about one span for each producer and each fault, whatever it holds.
//
// Only add, remove, addAll and removeAll change a set. The rest return new ones.
type set []span

// after returns the index of the first span that ends after x.
func (s set) after(x int64) int {
	lo, hi := 0, len(s)
	for lo < hi {
		if mid := int(uint(lo+hi) >> 1); s[mid].to > x {
			hi = mid
		} else {
			lo = mid + 1
		}
	}
	return lo
}

func (s set) contains(a span) bool {
	i := s.after(a.from)
	return i < len(s) && s[i].from <= a.from && a.to <= s[i].to
}

func (s set) overlaps(a span) bool {
	i := s.after(a.from)
	return i < len(s) && s[i].from < a.to
}

func (s set) size() (n int64) {
	for _, a := range s {
		n += a.size()
	}
	return n
}

func (s *set) add(a span) {
	if a.size() <= 0 {
		return
	}
	spans := *s
	i := spans.after(a.from - 1)
	j := i
	for ; j < len(spans) && spans[j].from <= a.to; j++ {
		a = span{min(a.from, spans[j].from), max(a.to, spans[j].to)}
	}
	switch {
	case j == i+1:
		spans[i] = a
	case i == len(spans):
		*s = append(spans, a)
	default:
		*s = slices.Replace(spans, i, j, a)
	}
}

func (s *set) addAll(other set) {
	for _, a := range other {
		s.add(a)
	}
}

// removeAll rebuilds the set if there is much to remove, as in a log full of holes.
func (s *set) removeAll(other set) {
	if len(other) > 16 {
		*s = s.minus(other)
		return
	}
	for _, a := range other {
		s.remove(a)
	}
}

func (s *set) remove(a span) {
	spans := *s
	i := spans.after(a.from)
	if a.from >= a.to || i == len(spans) || spans[i].from >= a.to {
		return
	}
	if spans[i].from < a.from {
		end := spans[i].to
		spans[i].to = a.from
		if i++; end > a.to {
			*s = slices.Insert(spans, i, span{a.to, end})
			return
		}
	}
	j := i
	for j < len(spans) && spans[j].to <= a.to {
		j++
	}
	if j < len(spans) {
		spans[j].from = max(spans[j].from, a.to)
	}
	if j > i {
		*s = append(spans[:i], spans[j:]...)
	}
}

// and costs by the spans of s and of the result, so call it on the smaller set. So does minus.
func (s set) and(other set) (both set) {
	for _, a := range s {
		for i := other.after(a.from); i < len(other) && other[i].from < a.to; i++ {
			both = append(both, a.clip(other[i]))
		}
	}
	return both
}

func (s set) minus(other set) (rest set) {
	for _, a := range s {
		for i := other.after(a.from); i < len(other) && other[i].from < a.to; i++ {
			if a.from < other[i].from {
				rest = append(rest, span{a.from, other[i].from})
			}
			a.from = other[i].to
		}
		if a.from < a.to {
			rest = append(rest, a)
		}
	}
	return rest
}

func (s set) or(other set) set {
	either := slices.Clone(s)
	either.addAll(other)
	return either
}
