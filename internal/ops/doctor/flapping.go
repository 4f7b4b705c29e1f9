package doctor

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// absence is one stay of a follower outside an ISR, by its leader's log.
type absence struct {
	*snapshot.ISRChange
	follower kafka.BrokerID
	// back is the change that ended it, if any.
	back *snapshot.ISRChange
}

// checkISRLog tells from the leaders' logs which followers leave the ISR and come back, and which broker is the likely cause.
func (e *exam) checkISRLog() {
	type replica struct {
		kafka.TopicPartition
		kafka.BrokerID
	}
	var all []*absence
	open, refusals := map[replica]*absence{}, map[replica]int{}
	for i := range e.ISRChanges {
		c := &e.ISRChanges[i]
		if c.Refused {
			refusals[replica{c.Partition, c.Leader}]++
			continue
		}
		delete(refusals, replica{c.Partition, c.Leader})
		for _, id := range c.ISR {
			if a := open[replica{c.Partition, id}]; a != nil {
				a.back = c
				delete(open, replica{c.Partition, id})
			}
		}
		for _, id := range c.Left {
			if open[replica{c.Partition, id}] == nil {
				a := &absence{ISRChange: c, follower: id}
				all, open[replica{c.Partition, id}] = append(all, a), a
			}
		}
	}
	for _, c := range e.ISRChanges {
		// One refusal is a race with the controller, whose news is on its way.
		if key := (replica{c.Partition, c.Leader}); refusals[key] > 1 {
			e.refusedLeader(c, refusals[key])
			delete(refusals, key)
		}
	}
	for _, a := range all {
		if p := e.Find(a.Partition); a.back == nil && (p == nil || !p.HasState) {
			e.undecided(Finding{
				Partition: a.Partition, Brokers: []kafka.BrokerID{a.follower}, Candidates: []string{UnderReplicated},
				Evidence: fmt.Sprintf("Broker %v took broker %v out of the ISR of %v%s, and the log does not show it coming back.", a.Leader, a.follower, a.Partition, when(" at ", a.At)),
			}, script("The ISR now, and which brokers are up:", e.describeTopics(), e.listBrokers()))
		}
	}
	e.blame(slices.DeleteFunc(all, func(a *absence) bool {
		p := e.Find(a.Partition)
		return a.back == nil && (p == nil || !p.HasState || !slices.Contains(p.ISR, a.follower))
	}))
}

func when(word string, t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return word + t.Format(time.DateTime)
}

func (e *exam) refusedLeader(c snapshot.ISRChange, times int) {
	e.report(Finding{
		Cause: StaleLeader, Partition: c.Partition, Brokers: []kafka.BrokerID{c.Leader},
		Evidence: fmt.Sprintf("ZooKeeper refused %d changes of the ISR of %v in a row, because broker %v knows an old version of its znode. "+
			"That lasts until the broker is told anew, by its restart or by a new controller.", times, c.Partition, c.Leader),
		Fix: script("See whether it still happens. If so, isrsim check --stop says whether the broker may be restarted:", "grep 'Cached zkVersion' logs/server.log | tail"),
	})
}

// blame gives each absence to its leader if that drops several followers which keep up with other leaders, and otherwise to its follower.
func (e *exam) blame(all []*absence) {
	droppedBy, dropped := map[kafka.BrokerID][]kafka.BrokerID{}, map[kafka.BrokerID][]kafka.BrokerID{}
	for _, a := range all {
		if !slices.Contains(dropped[a.Leader], a.follower) {
			dropped[a.Leader], droppedBy[a.follower] = append(dropped[a.Leader], a.follower), append(droppedBy[a.follower], a.Leader)
		}
	}
	byCulprit := map[kafka.BrokerID][]*absence{}
	for _, a := range all {
		culprit := a.follower
		switch followers, leaders := len(dropped[a.Leader]), len(droppedBy[a.follower]); {
		case followers > leaders:
			culprit = a.Leader
		case followers == leaders && followers > 1:
			culprit = kafka.NoBroker
		}
		byCulprit[culprit] = append(byCulprit[culprit], a)
	}
	for _, culprit := range slices.Sorted(maps.Keys(byCulprit)) {
		e.flapping(culprit, byCulprit[culprit])
	}
}

func (e *exam) flapping(culprit kafka.BrokerID, all []*absence) {
	var followers, leaders []kafka.BrokerID
	var longest time.Duration
	partitions, behind := map[kafka.TopicPartition]bool{}, int64(-1)
	for _, a := range all {
		followers, leaders = brokers.Sorted(followers, []kafka.BrokerID{a.follower}), brokers.Sorted(leaders, []kafka.BrokerID{a.Leader})
		if partitions[a.Partition] = true; a.back != nil && !a.At.IsZero() && !a.back.At.IsZero() {
			longest = max(longest, a.back.At.Sub(a.At))
		}
		if records, ok := a.Behind[a.follower]; ok {
			behind = max(behind, records)
		}
	}
	f := Finding{Cause: ISRFlapping, Brokers: []kafka.BrokerID{culprit}}
	if len(partitions) == 1 {
		f.Partition = all[0].Partition
	}
	times, atMost := "once"+when(", at ", all[0].At), ""
	if len(all) > 1 {
		times, atMost = fmt.Sprintf("%d times", len(all))+when(" from ", all[0].At)+when(" to ", all[len(all)-1].At), "at most "
	}
	f.Evidence = fmt.Sprintf("%s left the ISR of %s %s, and came back", sentence(phrase.Brokers(followers)),
		phrase.Few(slices.SortedFunc(maps.Keys(partitions), kafka.TopicPartition.Compare)), times)
	if longest >= time.Second {
		f.Evidence += " after " + atMost + phrase.Span(longest)
	}
	switch {
	case behind == 0:
		f.Evidence += ". No record was missing, so the fetches had stopped: it was not the load"
	case behind > 0:
		f.Evidence += fmt.Sprintf(". It was %s%s behind", atMost, phrase.Count(behind, "record"))
	}
	f.Evidence += ". "
	look := "On its host, look at those times for a start, a long pause or a failed fetch, and then at its disks:"
	switch {
	case culprit == kafka.NoBroker:
		f.Brokers, look = brokers.Sorted(followers, leaders), "On each host, look at those times for a long pause or a failed fetch, and then at its disks:"
		f.Evidence += "No one broker is common to these, so the likely cause is the network, the load on all, or a replica.lag.time.max.ms that is too short."
	case !slices.Contains(followers, culprit):
		f.Evidence += fmt.Sprintf("Broker %v dropped them all, so the likely cause is that leader: a pause for garbage collection, a slow disk, or too few threads for its requests.", culprit)
	case len(followers) > 1:
		f.Evidence += fmt.Sprintf("Broker %v is the leader or the follower in each, so the likely cause is there: a pause for garbage collection, a slow disk, or its network.", culprit)
	case len(leaders) > 1:
		f.Evidence += fmt.Sprintf("It fell behind %d leaders, so the likely cause is that follower: a restart, a pause for garbage collection, a slow disk, or its network.", len(leaders))
	default:
		f.Evidence += fmt.Sprintf("Its leader, broker %v, dropped no other follower, so the likely cause is broker %v or the link between them: "+
			"a restart, a pause for garbage collection, or a slow disk or network.", leaders[0], culprit)
	}
	if e.Releases.Has(rule.LagByMessages) == snapshot.Yes {
		f.Evidence += " In this release a burst of more than replica.lag.max.messages is enough."
	}
	f.Fix = script(look, "grep -E 'Kafka Server started|ReplicaFetcher|[Ss]ession.*expired' logs/server.log | tail", "grep -i pause logs/kafkaServer-gc.log* | tail", "iostat -x 5 3")
	e.report(f)
}
