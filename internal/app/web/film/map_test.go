package film

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/app/web/clustermap"
	"github.com/isrsim/isrsim/kafka"
)

// chart is a map as the page adds it up.
type chart struct {
	rows    map[string]MapRow
	brokers map[kafka.BrokerID]clustermap.Broker
	groups  map[string]clustermap.Group
}

func newChart() chart {
	return chart{map[string]MapRow{}, map[kafka.BrokerID]clustermap.Broker{}, map[string]clustermap.Group{}}
}

func (c chart) add(frame Frame, until time.Duration) {
	for _, change := range frame.Map {
		if change.Time > until {
			return
		}
		for _, row := range change.Partitions {
			if c.rows[row.name()] = row; len(row) == 1 {
				delete(c.rows, row.name())
			}
		}
		for _, broker := range change.Brokers {
			c.brokers[broker.ID] = broker
		}
		for _, group := range change.Groups {
			c.groups[group.Name] = group
		}
	}
}

func (r *Recording) mapAt(at time.Duration) chart {
	c := newChart()
	for _, frame := range r.Frames {
		c.add(frame, at)
	}
	return c
}

func (c chart) count(health clustermap.Health) (n int) {
	for _, row := range c.rows {
		if row[1] == health {
			n++
		}
	}
	return n
}

// requireMapAgrees compares the map, which goes by events, with the partitions that each frame has looked at.
func requireMapAgrees(t *testing.T, r *Recording) {
	t.Helper()
	c := newChart()
	for _, frame := range r.Frames {
		c.add(frame, frame.Time)
		for name, p := range frame.Partitions {
			if row := c.rows[name]; p != nil && !strings.HasPrefix(name, "__") {
				require.NotNil(t, row, "%s at %v", name, frame.Time)
				require.Equal(t, fmt.Sprint(p.Leader, p.Assignment, p.ISR, p.Lost), fmt.Sprint(row[2], row[3], row[4], row.lost()), "%s at %v", name, frame.Time)
			}
		}
		c.add(frame, time.Duration(1<<63-1))
	}
}

func TestTheMapShowsLossInPartitionsThatAreNotFollowed(t *testing.T) {
	r := record(t, `cluster brokers=6 racks=a,a,b,b,c,c
		topic quiet replicas=2,3/2,3/2,3/2,3/2,3/2,3/2,3/2,3
		topic t replicas=1,2,3
		cut 1 from=2,3
		load t rate=12 acks=1
		wait 1s
		load t rate=0
		crash 1
		wait 1h`, Options{})
	require.NotContains(t, r.Partitions, "t-0")
	assert.Equal(t, "t-0", r.UnseenLoss())

	assert.Equal(t, 9, r.mapAt(2*time.Second).count(clustermap.Healthy), "the crash is not noticed yet")
	noticed := r.mapAt(20 * time.Second)
	assert.Equal(t, "[t-0 1 2 [1 2 3] [2 3] 12]", fmt.Sprint(noticed.rows["t-0"]), "the map does not wait for a frame")
	assert.Equal(t, clustermap.Broker{ID: 1, Rack: "a", Trouble: "down"}, noticed.brokers[1])
}

func TestTheMapFollowsSettingsMovesGroupsAndDeletions(t *testing.T) {
	r := record(t, `cluster brokers=4
		topic t replicas=1,2,3
		topic moved replicas=1,2
		produce moved-0 count=2000 size=10KB batch=50
		consume t group=g member=a
		crash 3
		wait 30s
		config topic t min.insync.replicas=3
		reassign moved-0 replicas=1,4 throttle=1MB
		wait 8s
		delete topic t
		wait 1m`, Options{})
	var deleting time.Duration
	for _, frame := range r.Frames {
		if frame.Line == 11 && frame.Opens {
			deleting = frame.Time
		}
	}
	before := r.mapAt(deleting - time.Second)
	assert.Equal(t, clustermap.UnderMinISR, before.rows["t-0"][1])
	assert.InDelta(t, 40, *before.rows["moved-0"][8].(*int), 25, "percent of 20 MB, after 7 s at 1 MB/s")
	cluster, _ := r.ending()
	end := r.mapAt(time.Hour)
	assert.Positive(t, cluster.Groups[0].Coordinator)
	assert.Equal(t, clustermap.Group{Name: "g", Coordinator: cluster.Groups[0].Coordinator, State: "Stable", Members: 1}, end.groups["g"])
	assert.Equal(t, "map[moved-0:[moved-0 0 1 [1 4] [1 4]]]", fmt.Sprint(end.rows))
}

func TestAGroupThatHasNotLookedForACoordinatorIsNotShownAsLackingOne(t *testing.T) {
	r := record(t, "topic t replicas=1\nconsume t-0 group=g\nwait 1s", Options{})
	cluster, _ := r.ending()
	assert.Empty(t, cluster.Groups)
	assert.Empty(t, r.mapAt(time.Hour).groups)
}

func TestABusyRunGathersChangesAndEndsWithTheSameMap(t *testing.T) {
	text := "topic t partitions=30 replication.factor=3\n" + strings.Repeat("stop 1\nwait 1s\nstart 1\nwait 1s\n", 20) + "stop 2\nwait 1s"
	exact, gathered := record(t, text, Options{}), record(t, text, Options{mapRows: 100})
	changes := func(r *Recording) (all []*MapChange) {
		for _, frame := range r.Frames {
			all = append(all, frame.Map...)
		}
		return all
	}
	assert.Less(t, len(changes(gathered)), len(changes(exact))/2)
	for _, change := range changes(gathered) {
		if change.Gathered {
			assert.Equal(t, exact.mapAt(change.Time), gathered.mapAt(change.Time), "at %v", change.Time)
		}
	}
	assert.Equal(t, exact.mapAt(time.Hour), gathered.mapAt(time.Hour))
}

func TestTheMapOfALargeClusterStaysSmall(t *testing.T) {
	r := record(t, "cluster brokers=20\ntopic t partitions=2000 replication.factor=3\ncrash 9\nwait 20s", Options{})
	end := r.mapAt(time.Hour)
	assert.Len(t, end.rows, 2000)
	assert.Equal(t, 300, end.count(clustermap.UnderReplicated))
	data, err := json.Marshal(r)
	require.NoError(t, err)
	assert.Less(t, len(data), 150<<10)
}
