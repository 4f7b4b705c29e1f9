package doctor

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// checkDisks has a finding for each log directory that is offline, or that is too small for what it has yet to copy.
func (e *exam) checkDisks() {
	for _, id := range slices.Sorted(maps.Keys(e.Brokers)) {
		for _, dir := range e.Brokers[id].Dirs {
			if dir.Offline {
				e.offlineDir(id, dir)
			} else if dir.Size > 0 {
				e.checkRoom(id, dir)
			}
		}
	}
}

func (e *exam) offlineDir(id kafka.BrokerID, dir snapshot.Dir) {
	f := Finding{Cause: DiskFailed, Brokers: []kafka.BrokerID{id}, Evidence: fmt.Sprintf("The log directory %s of broker %v ", dir.Path, id)}
	var before, during []step
	replace := fmt.Sprintf("put a new disk at %s, and under KRaft format it with kafka-storage --ignore-formatted. The broker will copy its replicas again.", dir.Path)
	name, blank := "replace the disk", mendDisk{id, dir.Number, replaceDisk}
	switch {
	case dir.Filled == snapshot.Yes && dir.HasRoom:
		f.Cause, name = DiskFull, "restart the broker"
		f.Evidence += "was full. It has room now, but Kafka takes a directory back only when it starts."
	case dir.Filled == snapshot.Yes:
		f.Cause, name, before = DiskFull, "make room", []step{makeRoom(id, dir)}
		f.Evidence += "is full. Its logs are whole, but the broker cannot use it, nor apply retention to it, until it is started with more room."
	case dir.Filled == snapshot.No:
		during = []step{do(sentence(replace), blank)}
		f.Evidence += "has failed."
	default:
		during = []step{look(fmt.Sprintf("If %s is full, grow its volume, and delete none of Kafka's files.", dir.Path)), do("Only if its disk has failed, "+replace, blank)}
		f.Evidence += "is offline. Kafka reports a full disk in the same way as a failed one."
		f.Candidates, f.Confirm = []string{DiskFull}, script(fmt.Sprintf("On the host of broker %v:", id), "df -h "+Quote(dir.Path))
	}
	if up, _ := e.Up(id); up == snapshot.Yes && !e.Simulated || e.running(id) {
		before = append(before, stopBroker(id))
	}
	fix := remedy{name: name, steps: slices.Concat(before, during, []step{startBroker(id)})}
	if dir.Filled != snapshot.No && !dir.HasRoom && e.emptiesSegments() {
		warning := look(fmt.Sprintf("CAREFUL: while %s is full, let nothing start broker %v, not even systemd or Kubernetes. %s", dir.Path, id, fullStart))
		fix.steps = slices.Insert(fix.steps, 0, warning)
	}
	if e.Brokers[id].Frozen {
		fix.steps = slices.Concat([]step{do(fmt.Sprintf("End what has frozen broker %v.", id), resume{id}, stop(id))}, fix.steps)
	}
	if offline := e.named(func(p *snapshot.Partition) bool { return slices.Contains(p.Offline, id) }); offline != "" {
		f.Evidence += " The broker is up, but does not serve " + offline + "."
	}
	if f.fix = advise(fix); f.Cause == DiskFailed {
		f.fix = advise(e.sparingLastCopies(fix, id)...)
	}
	e.report(f)
}

const fullStart = "Kafka 4 can delete the newest segment of its logs if it starts on a full disk."

// emptiesSegments reports whether the cluster may run a release that does so.
func (e *exam) emptiesSegments() bool {
	return e.Releases.Ask(func(p *kafka.Profile) bool {
		return p.Has(rule.FailedRecoveryEmptiesSegment) && !p.Has(rule.CureEmptiedSegment)
	}) != snapshot.No
}

// lookAtRoom comes before the start of brokers that are down. A full disk is one of the things that halt
// a broker, and a real one cannot then tell. A simulated one's disks are in its copy, where a trial meets them.
func (e *exam) lookAtRoom(ids []kafka.BrokerID) remedy {
	if e.Simulated || !e.emptiesSegments() {
		return remedy{}
	}
	return looking(fmt.Sprintf("Before you start %s, give room to any log directory that is full. %s %s",
		phrase.Brokers(ids), fullStart, phrase.Pick(len(ids), "On its host:", "On each host:")), "df -h")
}

// sparingLastCopies is for the partitions that would elect the broker with an empty log, and so empty their other replicas too.
// It returns the ways to replace the disk.
func (e *exam) sparingLastCopies(replace remedy, id kafka.BrokerID) []remedy {
	up, _ := e.Up(id)
	isLast := func(p *snapshot.Partition) bool {
		lost := slices.Contains(p.Offline, id) || up != snapshot.Yes && p.Logs[id].Bytes == 0
		return lost && p.HasState && len(p.Replicas) > 1 && slices.Equal(brokers.Sorted(p.ISR, p.ELR), []kafka.BrokerID{id})
	}
	last := filter(e.Partitions, isLast)
	if last == nil {
		return []remedy{replace}
	}
	warning := looking(fmt.Sprintf("CAREFUL: broker %v is the last in sync for %s. With a blank disk it would lead with an empty log, and the other replicas "+
		"would drop their records too. Before you replace the disk, elect one of them uncleanly.", id, e.named(isLast)))
	var down []kafka.BrokerID
	var elections remedy
	for _, p := range last {
		if others := brokers.Without(p.Replicas, id); len(e.unserved(p, others)) == len(others) {
			down = brokers.Sorted(down, others)
		}
		if election := e.electAnyone(p, fmt.Sprintf("Give %v another leader.", p.ID)); !elections.includes(election) {
			elections.name, elections.steps = election.name, append(elections.steps, election.steps...)
		}
	}
	if down != nil {
		elections = e.reviveFor(elections, down, "It has the only other copy.")
	}
	return []remedy{warning.then(elections).then(replace), warning.then(replace)}
}

// checkRoom compares a directory's room with what its replicas lack of their leaders' logs.
func (e *exam) checkRoom(id kafka.BrokerID, dir snapshot.Dir) {
	var backlog int64
	var copying []string
	for _, tp := range dir.Partitions {
		if p := e.Find(tp); p != nil && slices.Contains(e.traffic.Copying(p), id) {
			bytes, _ := p.Bytes()
			backlog, copying = backlog+max(bytes-p.Logs[id].Bytes, 0), append(copying, tp.String())
		}
	}
	if room := max(dir.Size-dir.Used, 0); backlog > room {
		e.report(Finding{
			Cause: DiskTooSmall, Brokers: []kafka.BrokerID{id}, fix: advise(remedy{name: "make room", steps: []step{makeRoom(id, dir)}}),
			Evidence: fmt.Sprintf("Broker %v has yet to copy %s of %s, and its log directory %s has room for %s. Kafka does not check that: it will copy until the directory goes offline.",
				id, phrase.Size(backlog), Some(copying), dir.Path, phrase.Size(room)),
		})
	}
}

func makeRoom(id kafka.BrokerID, dir snapshot.Dir) step {
	return step{
		fmt.Sprintf("Make room for broker %v: grow the volume of %s, or take off it what is not Kafka's. Delete no segment by hand. This shows the room:", id, dir.Path),
		[]action{mendDisk{id, dir.Number, growDisk}}, []string{"df -h " + Quote(dir.Path)},
	}
}

// named lists some of the partitions of which something holds.
func (e *exam) named(holds func(*snapshot.Partition) bool) string {
	var names []string
	for _, p := range filter(e.Partitions, holds) {
		names = append(names, p.ID.String())
	}
	return Some(names)
}

// unserved returns those of some replicas whose broker is down, or has them in an offline log directory.
func (e *exam) unserved(p *snapshot.Partition, ids []kafka.BrokerID) []kafka.BrokerID {
	return filter(ids, func(id kafka.BrokerID) bool {
		up, _ := e.Up(id)
		return up == snapshot.No || slices.Contains(p.Offline, id)
	})
}

// mendDisks refers to the findings about some brokers' disks, which come first and would otherwise be repeated for every partition.
func mendDisks(ids []kafka.BrokerID, then string) remedy {
	return looking(fmt.Sprintf("Mend the offline log directory of %s, as the finding %s or %s says. %s", phrase.Brokers(ids), DiskFull, DiskFailed, then))
}
