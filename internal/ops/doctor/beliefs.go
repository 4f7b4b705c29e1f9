package doctor

import (
	"fmt"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
)

// checkBeliefs finds what the metadata, which may look healthy, does not show.
func (e *exam) checkBeliefs() {
	if e.Beliefs.Store != "" {
		e.storeDown()
	}
	for _, stale := range e.Beliefs.StaleLeaders {
		p := e.Find(stale.Partition)
		e.report(Finding{
			Cause: StaleLeader, Partition: p.ID, Brokers: []kafka.BrokerID{p.Leader},
			Evidence: fmt.Sprintf("The state of %v has version %d and ISR %s in ZooKeeper, but leader %v knows version %d and ISR %s. "+
				"So ZooKeeper refuses each change of the ISR that it makes, and acks=all stalls as soon as a follower does.",
				p.ID, p.PartitionEpoch, list(p.ISR), p.Leader, stale.Believed.PartitionEpoch, list(stale.Believed.ISR)),
			fix:        advise(e.electController("Elect a new controller, which sends every broker the state in ZooKeeper:")),
			lastResort: advise(looking("If the leader epoch has not risen, the leader ignores a new controller, and needs a restart.").then(bounce([]kafka.BrokerID{p.Leader}))),
		})
	}
	for _, wrong := range e.Beliefs.Misdirecting {
		e.misdirects(wrong)
	}
	for _, r := range e.Beliefs.StaleReaders {
		ids := []kafka.BrokerID{r.Follower}
		e.report(Finding{
			Cause: StaleReads, Partition: r.Partition, Brokers: ids, fix: advise(e.restore(e.Find(r.Partition), ids)),
			Evidence: fmt.Sprintf("Group %s reads %v from follower %v, which is out of the ISR. It gets no error, and cannot see the last %s.",
				r.Group, r.Partition, r.Follower, phrase.Count(r.Behind, "committed record")),
			lastResort: advise(single("drop client.rack", fmt.Sprintf("Start the consumers of group %s again without client.rack. They then read from the leader, in whichever zone.", r.Group),
				readFromLeaders(r.Consumers))),
		})
	}
}

func (e *exam) storeDown() {
	name := "The KRaft quorum"
	if e.controls.zooKeeper == snapshot.Yes {
		name = "ZooKeeper"
	}
	fix := single("start the metadata store", "Bring a majority of its servers back, and restart no broker until then. On each of their hosts:", start{kafka.Quorum})
	if e.Beliefs.Store == driver.Paused.String() {
		fix = single("thaw the metadata store", "End what has frozen a majority of its servers, and restart no broker until then.", resume{kafka.Quorum})
	}
	e.report(Finding{
		Cause: StoreDown,
		Evidence: fmt.Sprintf("%s is %s. Leaders go on taking writes, but no leader or ISR can change, and no broker that starts can serve. "+
			"So a follower that fails stalls acks=all, while its partition still looks healthy.", name, e.Beliefs.Store),
		fix: advise(fix),
	})
}

func (e *exam) misdirects(wrong snapshot.Misdirection) {
	first, ids := e.Find(wrong.Partitions[0]), []kafka.BrokerID{wrong.Broker}
	f := Finding{Cause: StaleMetadata, Brokers: ids}
	f.Evidence = fmt.Sprintf("Broker %v gives clients the wrong leader for %s. For %v it names %v, and the leader is %v.",
		wrong.Broker, phrase.Few(wrong.Partitions), first.ID, wrong.Named, first.Leader)
	f.fix = advise(mendNetwork(fmt.Sprintf("Restore the network between broker %v and the controller. Its log says what fails:", wrong.Broker),
		"grep -iE 'zookeeper|controller|heartbeat' logs/server.log | tail"))
	e.report(f)
}
