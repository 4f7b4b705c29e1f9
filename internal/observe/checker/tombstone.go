package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/outcome"
)

// tombstones follows who still believes in a key whose tombstone a cleaner has removed.
type tombstones struct {
	// believers has, by key, those who had one of its removed values and not the record that replaced it.
	believers map[string]*believers
	deletions []*deletion // the tombstones that have gone, and that a believer has yet to reach
}

type believers struct {
	groups   []string
	replicas []heldValue
}

type heldValue struct {
	mirror *mirror
	id     int64
}

// deletion is a tombstone that a cleaner has removed.
type deletion struct {
	believers
	key     string
	record  Range
	removal *event.Compacted // without its payload
}

func (l *ledger) tombstoneRemoved(key string, r Range, e *event.Compacted) *deletion {
	t := &l.cleaned.tombstones
	d := &deletion{key: key, record: r, removal: &event.Compacted{At: e.At, Replica: e.Replica}}
	if b := t.believers[key]; b != nil {
		d.believers = *b
		delete(t.believers, key)
		t.deletions = append(t.deletions, d)
	}
	return d
}

// valueRemoved notes who has a value that a later record has replaced, and has not come as far as that.
func (l *ledger) valueRemoved(key string, id int64, by *latest) {
	t := &l.cleaned.tombstones
	note := func() *believers {
		if d := by.gone; d != nil {
			if len(d.groups)+len(d.replicas) == 0 {
				t.deletions = append(t.deletions, d)
			}
			return &d.believers
		}
		if t.believers == nil {
			t.believers = map[string]*believers{}
		}
		if t.believers[key] == nil {
			t.believers[key] = &believers{}
		}
		return t.believers[key]
	}
	for _, c := range l.consumers {
		if c.read.overlaps(one(id)) && c.position <= by.offset {
			if b := note(); !slices.Contains(b.groups, c.counts.Group) {
				b.groups = append(b.groups, c.counts.Group)
			}
		}
	}
	for _, m := range l.mirrors {
		if m.end <= by.offset && m.held.overlaps(one(id)) {
			if b := note(); !slices.ContainsFunc(b.replicas, func(v heldValue) bool { return v.mirror == m }) {
				b.replicas = append(b.replicas, heldValue{m, id})
			}
		}
	}
}

// consumerPasses looks for the tombstones that a group reads past, at the offsets that it expected next.
func (l *ledger) consumerPasses(group string, now time.Duration, offsets span) {
	l.pass(now, offsets, "consumer "+group, "has read", func(d *deletion) bool {
		at := slices.Index(d.groups, group)
		if at >= 0 {
			d.groups = slices.Delete(d.groups, at, at+1)
		}
		return at >= 0
	})
}

// replicaPasses looks for the tombstones that a follower never copies.
func (l *ledger) replicaPasses(m *mirror, now time.Duration, offsets span) {
	l.pass(now, offsets, fmt.Sprintf("broker %v", m.broker), "holds", func(d *deletion) bool {
		at := slices.IndexFunc(d.replicas, func(v heldValue) bool { return v.mirror == m })
		if at < 0 {
			return false
		}
		id := d.replicas[at].id
		d.replicas = slices.Delete(d.replicas, at, at+1)
		return m.held.overlaps(one(id))
	})
}

// pass tells the story of the tombstones at some offsets that someone passes over. believed
// strikes it from a tombstone's believers, and reports whether it has a value of that key.
func (l *ledger) pass(now time.Duration, offsets span, who, has string, believed func(*deletion) bool) {
	t := &l.cleaned.tombstones
	var first *deletion
	var missed []Range
	t.deletions = slices.DeleteFunc(t.deletions, func(d *deletion) bool {
		if offsets.clip(d.record.offsets()).size() > 0 && believed(d) {
			if missed = append(missed, d.record); first == nil || d.record.Offset < first.record.Offset {
				first = d
			}
		}
		return len(d.groups)+len(d.replicas) == 0
	})
	if first == nil {
		return
	}
	noun, key := "tombstone", fmt.Sprintf("the key %.40q", first.key)
	if len(missed) > 1 {
		noun, key = "tombstones", key+" and "+phrase.Count(len(missed)-1, "other")
	}
	l.raise(now, outcome.TombstoneMissed, inOrder(missed), fmt.Sprintf("%s misses the %s at ", who, noun), fmt.Sprintf(
		" of %v, and so never learns of the deletion of %s, whose value it %s. It was still behind when delete.retention.ms ran out and broker %v's cleaner removed the tombstone, at %s",
		l.name, key, has, first.removal.Broker, phrase.Time(first.removal.Time)))
}
