package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/lang/script"
)

func TestTheScenarioOfALostCommitExpectsIt(t *testing.T) {
	f := playText(t, `cluster kafka=0.10.2 brokers=4 controller=4 offsets.topic.num.partitions=1
topic t replicas=1,2,3
topic __consumer_offsets replicas=1,2,3 cleanup.policy=compact
produce t-0 count=2
commit t-0 offset=2 group=worker
crash 1
wait 30s`).Finding()
	require.NotNil(t, f)
	assert.Equal(t, CommitLost, f.Name)
	assert.Contains(t, f.Scenario().String(), "expect consumer worker lost-commits=1")
	replay(t, f, script.Options{})
}

// Broker 2 loads a marker that only it has. Broker 5 leads next, with the offset still pending, and gets the marker again.
func TestAnOffsetIsNotOwedForAMarkerThatWasNeverReplicated(t *testing.T) {
	r := playText(t, `cluster kafka=4.4 brokers=5 offsets.topic.num.partitions=1 transaction.state.log.num.partitions=1
topic t replicas=1,2,3 min.insync.replicas=2 unclean.leader.election.enable=false
topic __consumer_offsets replicas=5,1,2 cleanup.policy=compact min.insync.replicas=2 unclean.leader.election.enable=false
produce t-0 acks=all
topic out replicas=3,4,5 min.insync.replicas=2 unclean.leader.election.enable=false
consume t group=worker member=a processing=500ms to=out txn=a auto.offset.reset=earliest max.poll.interval.ms=30000 request.timeout.ms=40000
wait 4s
produce t-0 values=v3 acks=all
cut 5
crash 1
wait 10s
heal
wait until __consumer_offsets-0 isr!=2
cut 5
wait 1s
stop 2
start 2
wait 10.377s
crash 2
heal
wait 10s
start 2
wait 30s`)
	assert.Empty(t, r.Violations())
	committed, err := r.session.Actual(script.Subject{Kind: script.OfConsumer, Group: groupName}, "committed")
	require.NoError(t, err)
	assert.EqualValues(t, 2, committed.Number)
}

// Broker 3 coordinates from its sound directory. What it loaded then is not what it has when it coordinates again.
func TestALoadIsNotJudgedInALaterTerm(t *testing.T) {
	r := playText(t, `cluster kafka=4.4 brokers=4 racks=a,b,c,a seed=12 dirs=2 metadata.log.dir=/metadata offsets.topic.num.partitions=1 replica.selector.class=org.apache.kafka.common.replica.RackAwareReplicaSelector
topic t replicas=1,2,3 min.insync.replicas=2 unclean.leader.election.enable=false
topic __consumer_offsets replicas=2,3,1 cleanup.policy=compact min.insync.replicas=2 unclean.leader.election.enable=false
add partitions t replicas=2,3,4
consume t group=worker member=a auto.offset.reset=earliest client.rack=a group.protocol=consumer max.poll.interval.ms=30000 request.timeout.ms=40000
consume t group=worker member=b auto.offset.reset=earliest client.rack=a group.protocol=consumer max.poll.interval.ms=30000 request.timeout.ms=40000
cut 4
produce t-1 acks=all
disk 3 dir=1 fail
pause 2
wait until t-1 leader!=2
wait 1s
heal
resume 2
stop 3
disk 3 dir=1 wipe
start 3
elect __consumer_offsets-0 preferred
consumer crash group=worker member=a
wait 1m
crash 2
produce t-0 acks=all
wait 700us`)
	assert.Empty(t, r.Violations())
	assert.Positive(t, r.Counts[Elections])
}
