package kraft

import (
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
)

// No message is changed once it is sent, so a request can be sent again as it is.

// notController answers any request but a fetch while the quorum has no leader.
type notController struct{}

type registration struct {
	rack          string
	incarnation   uint64        // tells one run of a broker from the next
	previousEpoch int64         // left on the disk by a clean shutdown
	dirs          []control.Dir // those online, or nil if it has only one
}

type registrationAnswer struct {
	err   kafka.Error
	epoch int64
}

// apiVersions is its own answer.
type apiVersions struct{}

type heartbeat struct {
	epoch        int64
	offset       int64 // the broker has replayed the metadata log up to here
	wantFence    bool  // it is still starting
	wantShutDown bool
	failedDirs   dirSet
}

type heartbeatAnswer struct {
	err                        kafka.Error
	caughtUp, fenced, shutDown bool
}

type metadataFetch struct{ offset int64 }

// metadataDelta is the metadata at offset end, and what has changed since the offset fetched.
type metadataDelta struct {
	end      int64
	image    *metadata.Image
	settings kafka.Settings // of the broker that asked
	records  []record
	// Among the records, those of topics and those of the broker's own partitions.
	ofTopics, ofBroker offsets
	snapshot           bool // the log does not go back that far, so anything may have changed
	// dirs is where the broker has said that its replicas are. Only its first fetch needs it.
	dirs map[kafka.TopicPartition]control.Dir
}

func (d *metadataDelta) at(offset int64) record {
	return d.records[int64(len(d.records))-(d.end-offset)]
}

type alterPartition struct {
	epoch   int64
	changes []control.ISRChange
}

type alterPartitionAnswer struct {
	err     kafka.Error
	results []alterResult // one for each change
}

type alterResult struct {
	state *kafka.PartitionState
	err   kafka.Error
}

// An operator's requests.
type (
	createTopic      struct{ topic control.NewTopic }
	createPartitions struct {
		topic    string
		count    int
		replicas [][]kafka.BrokerID
	}
	deleteTopic        struct{ topic string }
	alterTopicSettings struct {
		topic   string
		changes kafka.Settings
	}
	alterBrokerSettings struct {
		broker  kafka.BrokerID
		changes kafka.Settings
	}
	electLeader struct {
		partition kafka.TopicPartition
		unclean   bool
	}
	alterReassignments struct{ moves []control.Move }
	electAllPreferred  struct{}
	failover           struct{}
	survey             struct{} // answered by a *control.Layout
)

// adminAnswer has one error, nil for success, for each thing asked.
type adminAnswer struct{ errs []error }

func outcome(errs ...error) *adminAnswer { return &adminAnswer{errs} }
