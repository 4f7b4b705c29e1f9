// Package film runs a scenario and keeps what the page draws: frames of
// state, the messages between them, narration and the stories of records.
//
// A run may have millions of events, and a recording stays small. It follows a few
// partitions, keeps every step for a while after each command and each change that
// matters, and otherwise takes samples. Times are nanoseconds on the cluster's
// clock, and positions are milliseconds on the screen. static/types.js mirrors these types.
package film

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
)

// Recording is one run.
type Recording struct {
	Kafka     string        `json:"kafka"`
	ZooKeeper bool          `json:"zooKeeper"`
	Latency   time.Duration `json:"latency"`
	Digest    string        `json:"digest"`
	// Partitions are those that the frames follow.
	Partitions []string  `json:"partitions"`
	Frames     []Frame   `json:"frames"`
	Messages   []Message `json:"messages"` // in order of arrival
	// Records has some of each partition's records, by id.
	Records map[string]map[kafka.RecordID]*Life `json:"records"`
	// Report is how the run ended, as isrsim run tells it.
	Report string `json:"report"`
	// Damaged means that the report has a story for which replays could find a remedy.
	Damaged bool `json:"damaged,omitempty"`
	// Problems are the checks that failed, and whatever ended the run early.
	Problems []Problem `json:"problems"`
	// Checks has, by line, how each expect failed, or "" if it held.
	Checks map[int]string `json:"-"`
	// Stopped is the line at which the run ended early, or 0.
	Stopped int `json:"-"`
}

// Problem is something wrong at a line of the scenario, or at none if Line is 0.
type Problem struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Weight is how much a frame matters.
type Weight int

// The weights.
const (
	Sample  Weight = iota // traffic was skipped on the way to it
	Step                  // one step of replication
	Notable               // a fault, an election or a change of the ISR
	Damage                // records are cut off or lost
)

// Frame is one moment. Its state holds only what differs from the frame before.
type Frame struct {
	Time time.Duration `json:"time"`
	// Line is the line that is running. The last frame's is past the end.
	Line int `json:"line"`
	// Opens means that the line has done nothing yet.
	Opens bool `json:"opens,omitempty"`
	// LeftOut means that only the run beside this one has the line.
	LeftOut bool `json:"leftOut,omitempty"`
	// Bare means that a message sets out here, and the state was not looked at.
	Bare   bool   `json:"bare,omitempty"`
	Weight Weight `json:"weight"`
	// Position is when the frame appears, and Hold how long the clock then stands still.
	Position int `json:"position"`
	Hold     int `json:"hold"`

	// Earlier tells of traffic that was skipped on the way, apart from the Notes that give the frame its weight.
	Earlier []string `json:"earlier,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Output is what the last command printed.
	Output string `json:"output,omitempty"`
	// Acks has the slowest acknowledgement of each partition since the frame before.
	Acks map[string]time.Duration `json:"acks,omitempty"`

	Cluster    *Cluster              `json:"cluster,omitempty"`
	Partitions map[string]*Partition `json:"partitions,omitempty"` // nil for one that is deleted
	// Map has the changes of the map from this frame until the next.
	Map []*MapChange `json:"map,omitempty"`
}

// Cluster is what does not belong to one partition.
type Cluster struct {
	Controller kafka.BrokerID `json:"controller"`
	KRaft      bool           `json:"kraft,omitempty"`
	// Store is "down" or "paused" while the metadata store is.
	Store string `json:"store,omitempty"`
	// Brokers are the first few, and those that have a replica that is followed.
	Brokers []Broker    `json:"brokers"`
	Links   []LinkFault `json:"links,omitempty"`
	// Groups are the first few, by name.
	Groups []Group `json:"groups,omitempty"`

	BrokerCount     int `json:"brokerCount"`
	Down            int `json:"down"`
	PartitionCount  int `json:"partitionCount"`
	Offline         int `json:"offline"`
	UnderReplicated int `json:"underReplicated"`
}

// Broker is one broker's process.
type Broker struct {
	ID     kafka.BrokerID `json:"id"`
	Rack   string         `json:"rack,omitempty"`
	Status string         `json:"status"`
	// Active is whether the metadata store counts it as alive.
	Active bool   `json:"active"`
	Disk   string `json:"disk,omitempty"` // what is wrong with it
}

// LinkFault is a cut or a damaged link. With no Peers it covers all of the node's links.
type LinkFault struct {
	Node  kafka.BrokerID   `json:"node"`
	Peers []kafka.BrokerID `json:"peers,omitempty"`
	Cut   bool             `json:"cut"`
	Text  string           `json:"text"`
}

// View is what the metadata store says of a partition, or what a broker last heard.
type View struct {
	Leader kafka.BrokerID   `json:"leader"`
	Epoch  int32            `json:"epoch"`
	ISR    []kafka.BrokerID `json:"isr"`
}

// Partition is one partition, on every broker.
type Partition struct {
	View
	Assignment []kafka.BrokerID `json:"assignment"`
	ELR        []kafka.BrokerID `json:"elr,omitempty"`
	Adding     []kafka.BrokerID `json:"adding,omitempty"`
	Removing   []kafka.BrokerID `json:"removing,omitempty"`
	MinISR     int              `json:"minISR"`
	Replicas   []Replica        `json:"replicas"`
	// Lag is how many records the leader has that its slowest follower lacks.
	Lag int64 `json:"lag"`
	// Compacted means that a cleaner has left holes in some replica.
	Compacted bool `json:"compacted,omitempty"`
	// Txns are its latest transactions.
	Txns []Txn `json:"txns,omitempty"`
	// Findings are the doctor's, while the partition is moving or its move has left a throttle.
	Findings []Finding `json:"findings,omitempty"`

	Acked      int64 `json:"acked"`
	Failed     int64 `json:"failed"`
	Lost       int64 `json:"lost"`
	Duplicated int64 `json:"duplicated"`
	Diverged   int64 `json:"diverged"`
	// LostRecords are the first of those that Lost counts.
	LostRecords []Run      `json:"lostRecords,omitempty"`
	Consumers   []Consumer `json:"consumers,omitempty"`
}

// Finding is why the doctor thinks that a move is slow or stuck.
type Finding struct {
	Cause    string `json:"cause"`
	Evidence string `json:"evidence"`
	Fix      string `json:"fix"`
}

// Replica is one broker's copy.
type Replica struct {
	Broker  kafka.BrokerID `json:"broker"`
	Start   int64          `json:"start"`
	HW      int64          `json:"hw"`
	LEO     int64          `json:"leo"`
	Flushed int64          `json:"flushed"`
	// LSO is nil until the partition has had a transaction.
	LSO *int64 `json:"lso,omitempty"`
	// Runs are the end of the log, and all of it unless it has many.
	Runs []Run `json:"runs,omitempty"`
	// Earlier is set if it has more before those. Any other offset without a run is a hole.
	Earlier bool `json:"earlier,omitempty"`
	// Removed is what the last truncation took, and Why the reason.
	Removed []Run  `json:"removed,omitempty"`
	Why     string `json:"why,omitempty"`
	// Believes is nil if the broker is down or has no role.
	Believes *View `json:"believes,omitempty"`

	// The rest is for a broker that believes that it leads.
	Followers []Follower    `json:"followers,omitempty"`
	Waiting   int           `json:"waiting,omitempty"`
	MaxLag    time.Duration `json:"maxLag,omitempty"`
	// MaxMessages is 0 where lag is not counted in messages.
	MaxMessages int64 `json:"maxMessages,omitempty"`
}

// Run is consecutive records of one leader epoch, with consecutive ids.
type Run struct {
	Offset int64          `json:"offset"`
	Count  int64          `json:"count"`
	Epoch  int32          `json:"epoch"`
	First  kafka.RecordID `json:"first"`
}

// Follower is what a leader knows of a follower.
type Follower struct {
	Broker kafka.BrokerID `json:"broker"`
	LEO    int64          `json:"leo"` // -1 if it has not fetched
	// Since is when its lag timer started, or -1 if the timer does not count.
	Since time.Duration `json:"since"`
}

// Consumer is a group's place in a partition. An offset that it does not have yet is -1.
type Consumer struct {
	Group     string `json:"group"`
	Running   bool   `json:"running"`
	Read      int64  `json:"read"`
	Processed int64  `json:"processed"`
	Committed int64  `json:"committed"`
	Skipped   int64  `json:"skipped"`
	Repeated  int64  `json:"repeated"`
	// Member is the one that is reading the partition, if the group has members.
	Member string `json:"member,omitempty"`
	// ReadCommitted means that it reads only below the LSO, and passes over what was aborted.
	ReadCommitted bool `json:"readCommitted,omitempty"`
	// Done has the latest ranges of offsets, [from, to), that it has processed.
	Done [][2]int64 `json:"done,omitempty"`
}

// Message is a request or an answer crossing the network.
type Message struct {
	From    kafka.BrokerID `json:"from"`
	To      kafka.BrokerID `json:"to"`
	Sent    time.Duration  `json:"sent"`
	Arrives time.Duration  `json:"arrives"`
	Text    string         `json:"text"`
	// Kind is records, request, answer or error.
	Kind      string `json:"kind"`
	Partition string `json:"partition,omitempty"`
}

// Life is what happened to one record.
type Life struct {
	Value string `json:"value,omitempty"`
	Key   string `json:"key,omitempty"`
	// Tombstone means that it has a key and no value.
	Tombstone bool `json:"tombstone,omitempty"`
	// Marker is "commit" or "abort" if it is no record, but ends a transaction.
	Marker string `json:"marker,omitempty"`
	// Txn is the transactional id of its producer.
	Txn string `json:"txn,omitempty"`
	// Story is the checker's, at the end of the run, and so are SkippedBy and Loss.
	Story     string   `json:"story"`
	SkippedBy []string `json:"skippedBy,omitempty"`
	// Loss is which of the report's losses has it, counting from 1, or 0 if none does.
	Loss    int      `json:"loss,omitempty"`
	Moments []Moment `json:"moments,omitempty"`
}

// Moment is one thing that happened to a record.
type Moment struct {
	Time time.Duration `json:"time"`
	Text string        `json:"text"`
	// Harm marks a fault, an election or a truncation.
	Harm bool `json:"harm,omitempty"`

	order int // of its event, since a scenario's lines may take no time
}
