package challenge

import (
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// told makes one paragraph of a story.
func told(story string) string { return strings.Join(strings.Fields(story), " ") }

func losesAcksAll(t *trial) {
	switch end := t.play(false, t.setup, t.moves); {
	case end == nil:
	case end.acksAllLoss() != nil:
		t.pass("%s", told(end.acksAllLoss().String()))
	case end.Lost > 0:
		t.fail("What is lost was not acknowledged with acks=all.")
	default:
		t.fail("Nothing is lost: %s acknowledged, and %d failed. A write that fails is not lost, since its producer knows.", phrase.Count(end.Acked, "record"), end.Failed)
	}
}

func keepsAcksAll(t *trial) {
	given := slices.Clone(t.given)
	seeded := *given[0].(*script.Cluster)
	seeded.Seed, given[0] = t.setup[0].(*script.Cluster).Seed, &seeded
	if before := t.play(false, given, t.moves); before == nil {
		return
	} else if before.acksAllLoss() == nil {
		t.fail("These faults lose no acks=all record even with the settings that you began with. Put back some that do.")
		return
	}
	// Lenient, since a wait for the loss no longer comes true.
	if after := t.play(true, t.setup, t.moves); after == nil {
		return
	} else if loss := after.acksAllLoss(); loss != nil {
		t.fail("Your faults still lose a record. %s", told(loss.String()))
		return
	}
	t.pass("Your faults lose an acks=all record with the settings that you began with, and none with yours.")
	if t.staysUseful() {
		t.search()
	}
}

// staysUseful refuses a topic that loses nothing because it takes or keeps nothing.
func (t *trial) staysUseful() bool {
	topic := t.setup[1].(*script.Topic)
	for _, id := range topic.Replicas[0] {
		probe := slices.Concat(t.setup, commands("crash %v\nwait 1m\nproduce %[2]s-0 values=a\nexpect acked=1\nstart %[1]v\nwait 24h\nexpect %[2]s-0 values=a", id, topic.Name))
		switch end := t.play(false, probe); {
		case end == nil:
			return false
		case end.Acked == 0:
			t.fail("While broker %v is down the topic takes no acks=all write. Refusing writes is safe, but it is no answer.", id)
		case end.failed != nil:
			t.fail("A record cannot be read a day after it was written. Keeping nothing is no answer.")
		default:
			continue
		}
		t.show("The judge writes while a broker is down", probe)
		return false
	}
	t.pass("With any one broker down the topic takes an acks=all write, which is still there a day later.")
	return true
}

func skipsARecord(t *trial) {
	end := t.play(false, t.setup, t.moves)
	if end == nil {
		return
	}
	var skipped, processed int64
	for _, c := range end.Consumers {
		skipped, processed = skipped+c.Skipped, processed+c.Processed
	}
	switch {
	case end.Lost > 0:
		t.fail("Kafka loses %s here, and the goal is a skip without a loss.", phrase.Count(end.Lost, "record"))
	case skipped == 0:
		t.fail("Nothing is skipped: the group has processed %s. One that it has yet to read is not skipped, nor is one from before it first started.", phrase.Count(processed, "record"))
	default:
		t.pass("The group has skipped %s, and Kafka has lost none.", phrase.Count(skipped, "record"))
		for _, incident := range end.Incidents {
			if incident.Skipped > 0 {
				t.pass("%s", told(incident.String()))
			}
		}
	}
}

func survivesAnyZone(t *trial) {
	moved := slices.Concat(t.setup, t.moves, commands("wait 1m"))
	end := t.play(false, moved)
	if end == nil {
		return
	} else if end.failed != nil {
		t.fail("The answer does not run to its end: %v.", end.failed)
		return
	}
	topic := t.given[1].(*script.Topic)
	var writes []script.Command
	for _, state := range end.topics {
		for _, p := range state.Partitions {
			if most := len(topic.Replicas[p.Partition.Partition]); len(p.Replicas) > most {
				t.fail("%v has %d replicas, and may have %d.", p.Partition, len(p.Replicas), most)
				return
			}
			writes = append(writes, commands("produce %v values=a\nexpect error=NONE", p.Partition)...)
		}
	}
	for _, zone := range slices.Compact(slices.Sorted(slices.Values(t.given[0].(*script.Cluster).Racks))) {
		outage := slices.Concat(moved, commands("crash rack=%s\nwait 1m", zone), writes)
		after := t.play(false, outage)
		if after == nil {
			return
		} else if after.failed != nil {
			t.fail("With zone %s down, %s of %d cannot take an acks=all write.", zone, phrase.Count(after.Failed-end.Failed, "partition"), len(topic.Replicas))
			t.show("The judge takes zone "+zone+" down", outage)
			return
		}
		t.pass("With zone %s down, every partition takes an acks=all write.", zone)
	}
}
