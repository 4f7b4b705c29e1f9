package film

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/kafka"
)

// cells returns the lives of the first replica's records, as the page finds them.
func cells(t *testing.T, r *Recording) (lives []*Life, ids []kafka.RecordID) {
	t.Helper()
	_, p := r.ending()
	for _, run := range p.Replicas[0].Runs {
		for n := range run.Count {
			id := run.First + kafka.RecordID(n)
			require.Less(t, int64(id), int64(1)<<53, "JavaScript would round it")
			lives, ids = append(lives, r.Records[r.Partitions[0]][id]), append(ids, id)
		}
	}
	return lives, ids
}

func TestTransactionsAreFilmed(t *testing.T) {
	r := record(t, "topic t replicas=1\nproduce t-0 keys=k values=a txn=x\ntxn x abort\nwait 1s\nproduce t-0 keys=k tombstone txn=x\nwait 1s", Options{})
	lives, _ := cells(t, r)
	require.Len(t, lives, 3)
	assert.Equal(t, []any{"k", "a", "x", "abort", true}, []any{lives[0].Key, lives[0].Value, lives[0].Txn, lives[1].Marker, lives[2].Tombstone})
	_, p := r.ending()
	assert.Equal(t, []any{"aborted", "open", int64(2)}, []any{p.Txns[0].State, p.Txns[1].State, *p.Replicas[0].LSO})
}

func TestAnyMarkerCanBeAskedFor(t *testing.T) {
	const text = "topic t replicas=1\nproduce t-0 count=400 batch=400 txn=x\ntxn x commit\nwait 1s"
	lives, ids := cells(t, record(t, text, Options{}))
	require.Nil(t, lives[400])
	lives, _ = cells(t, record(t, text, Options{Focus: "t-0", Story: &ids[400]}))
	assert.Equal(t, "commit", lives[400].Marker)
}

func TestCommitsAndGroupsAreFilmed(t *testing.T) {
	r := record(t, "cluster racks=a,b,c offsets.topic.num.partitions=1\ntopic __consumer_offsets replicas=2 cleanup.policy=compact\ntopic t replicas=1\n"+
		"consume t group=g member=m\nproduce t-0 count=3 batch=3\nwait 10s\nconsumer crash group=g", Options{Focus: "__consumer_offsets-0"})
	lives, _ := cells(t, r)
	assert.Equal(t, []string{"g", "3"}, []string{lives[len(lives)-1].Key, lives[len(lives)-1].Value})
	c, _ := r.ending()
	assert.Equal(t, "b", c.Brokers[1].Rack)
	assert.Equal(t, []Group{{
		Name: "g", Coordinator: 2, Log: "__consumer_offsets-0", State: "Stable", Generation: 1, MemberCount: 1,
		Members: []Member{{Name: "m", Partitions: []string{"t-0"}, PartitionCount: 1}}, Offsets: map[string]int64{"t-0": 3},
	}}, c.Groups)
}

func TestALateRecordThatIsSkippedHasAStory(t *testing.T) {
	r := record(t, "topic t replicas=1\nproduce t-0 count=500 batch=500\nconsume t commit=handoff processing=20ms\nwait 8s\nconsumer crash\nconsumer restart\nwait 1s", Options{})
	lives, _ := cells(t, r)
	require.NotNil(t, lives[410])
	assert.Equal(t, []string{"app"}, lives[410].SkippedBy)
}
