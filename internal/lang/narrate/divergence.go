package narrate

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/outcome"
)

// Divergence is a partition whose in-sync replicas hold different records at offsets that they take to be committed.
type Divergence struct {
	partition kafka.TopicPartition
	leader    kafka.BrokerID
	count     int64
	offset    int64 // the first
	noticed   time.Duration
	rivals    []rival
}

// A rival is one of the records at an offset.
type rival struct {
	id      kafka.RecordID
	entry   log.Entry
	story   outcome.Story
	holders []kafka.BrokerID
}

// Divergences returns those of a cluster's report that have not since been mended.
func Divergences(c *isrsim.Cluster, report isrsim.Report) (found []Divergence) {
	for _, v := range report.Violations {
		if v.Name != outcome.LogsDiverge || slices.ContainsFunc(found, func(d Divergence) bool { return d.partition == v.Partition }) {
			continue
		}
		p := c.Partition(v.Partition)
		state, err := p.State()
		totals, _ := p.Totals()
		if err != nil || totals.Diverged == 0 {
			continue
		}
		for _, r := range v.Records {
			offset := max(r.Offset, state.LogStart)
			if rivals := rivalsAt(p, state.ISR, offset); len(rivals) > 1 {
				found = append(found, Divergence{v.Partition, state.Leader, totals.Diverged, offset, v.Time, rivals})
				break
			}
		}
	}
	return found
}

// rivalsAt returns the records that the brokers have at an offset, the oldest first.
func rivalsAt(p *isrsim.Partition, brokers []kafka.BrokerID, offset int64) (rivals []rival) {
	for _, broker := range slices.Sorted(slices.Values(brokers)) {
		replica, _ := p.Replica(broker)
		entry, ok := entryAt(replica.Segments, offset)
		if !ok {
			continue
		}
		id := entry.Batch.First() + kafka.RecordID(offset-entry.Offset)
		at := slices.IndexFunc(rivals, func(r rival) bool { return r.id == id })
		if at < 0 {
			story, _ := p.Story(id)
			at, rivals = len(rivals), append(rivals, rival{id: id, entry: entry, story: story})
		}
		rivals[at].holders = append(rivals[at].holders, broker)
	}
	slices.SortStableFunc(rivals, func(a, b rival) int { return int(a.entry.Epoch - b.entry.Epoch) })
	return rivals
}

func entryAt(segments []log.Segment, offset int64) (log.Entry, bool) {
	for _, s := range segments {
		at := sort.Search(len(s.Entries), func(i int) bool { return s.Entries[i].End() > offset })
		if at < len(s.Entries) {
			for first := range s.Entries[at].Runs(offset) {
				return s.Entries[at], first == offset
			}
			break
		}
	}
	return log.Entry{}, false
}

// String tells the story, a sentence to a line.
func (d Divergence) String() string {
	where := fmt.Sprintf("offset %d", d.offset)
	if d.count > 1 {
		where = fmt.Sprintf("%d offsets, such as %d", d.count, d.offset)
	}
	lines := []string{fmt.Sprintf("%v has diverged: members of its ISR hold different records at %s.", d.partition, where)}
	var strays []kafka.BrokerID
	for _, r := range d.rivals {
		lines = append(lines, r.sentence(d.leader))
		if !slices.Contains(r.holders, d.leader) {
			strays = append(strays, r.holders...)
		}
	}
	if d.leader != kafka.NoBroker {
		lines = append(lines, fmt.Sprintf("On %s that offset was not truncated to match the leader, and a follower fetches only what comes after its own log.", phrase.Brokers(strays)))
	}
	return strings.Join(append(lines,
		fmt.Sprintf("Since %s both records count as committed, so what a consumer reads there depends on who leads.", phrase.Time(d.noticed))), "\n  ")
}

func (r rival) sentence(leader kafka.BrokerID) string {
	who, what, fate := phrase.Brokers(r.holders), "a record", "never acknowledged"
	if slices.Contains(r.holders, leader) {
		who += fmt.Sprintf(" (%v leads)", leader)
	}
	if r.story.Value != nil {
		what = fmt.Sprintf("%q", shorten(string(r.story.Value), 24))
	}
	if r.story.Ack != nil {
		fate = fmt.Sprintf("acknowledged by broker %v", r.story.Ack.Broker)
	}
	return fmt.Sprintf("On %s it is %s, written at %s in leader epoch %d and %s.", who, what, phrase.Time(r.entry.Time), r.entry.Epoch, fate)
}
