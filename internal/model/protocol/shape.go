package protocol

import (
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Shape is what an injection needs to know of a message, whatever its type.
type Shape struct {
	// Request is its name, and empty if it is no client's request.
	Request string
	// Fail puts an error into the answer as a whole. It is nil if only the parts have errors, or nothing has.
	Fail  func(kafka.Error)
	Parts []Part
}

// Part is one partition of a request.
type Part struct {
	Topic *string
	Fail  func(kafka.Error) // replaces its answer
}

// ShapeOf has a case for each request of this package.
func ShapeOf(m node.Message) Shape {
	switch r := m.(type) {
	case *Produce:
		return Shape{Request: "Produce", Parts: parts(r.Partitions, func(p *ProducePartition) Part {
			return Part{&p.Partition.Topic, func(err kafka.Error) { r.Answered, p.Err, p.Offset, p.LogStart = true, err, -1, -1 }}
		})}
	case *Fetch:
		return Shape{Request: "Fetch", Parts: parts(r.Partitions, func(p *FetchPartition) Part {
			return Part{&p.Partition.Topic, func(err kafka.Error) { p.Err, p.Entries, p.HW, p.LogStart, p.Diverged = err, nil, -1, -1, false }}
		})}
	case *ListOffsets:
		return Shape{Request: "ListOffsets", Parts: parts(r.Partitions, func(p *ListOffsetsPartition) Part {
			return Part{&p.Partition.Topic, func(err kafka.Error) { p.Err, p.Offset, p.Epoch = err, -1, kafka.NoEpoch }}
		})}
	case *OffsetForLeaderEpoch:
		return Shape{Request: "OffsetForLeaderEpoch", Parts: parts(r.Partitions, func(p *EpochPartition) Part {
			return Part{&p.Partition.Topic, func(err kafka.Error) { p.Err, p.End = err, log.EpochEnd{Epoch: kafka.NoEpoch, Offset: -1} }}
		})}
	case *DeleteRecords:
		return Shape{Request: "DeleteRecords", Parts: parts(r.Partitions, func(p *DeleteRecordsPartition) Part {
			return Part{&p.Partition.Topic, func(err kafka.Error) { p.Err, p.LowWatermark = err, -1 }}
		})}
	case *Metadata:
		if r.Handshake {
			return Shape{Request: "ApiVersions"}
		}
		return Shape{Request: "Metadata", Parts: []Part{{&r.Topic, func(kafka.Error) { r.Image = nil }}}}
	case *DescribeLogDirs:
		return Shape{Request: "DescribeLogDirs"}
	case *OffsetCommit:
		return Shape{"OffsetCommit", into(&r.Err), offsetParts(r.Offsets)}
	case *OffsetFetch:
		return Shape{"OffsetFetch", into(&r.Err), offsetParts(r.Offsets)}
	case *OffsetDelete:
		return Shape{"OffsetDelete", into(&r.Err), offsetParts(r.Offsets)}
	case *FindCoordinator:
		return Shape{Request: "FindCoordinator", Fail: into(&r.Err)}
	case *JoinGroup:
		return Shape{Request: "JoinGroup", Fail: into(&r.Err)}
	case *SyncGroup:
		return Shape{Request: "SyncGroup", Fail: into(&r.Err)}
	case *Heartbeat:
		return Shape{Request: "Heartbeat", Fail: into(&r.Err)}
	case *LeaveGroup:
		return Shape{Request: "LeaveGroup", Fail: into(&r.Err)}
	case *ConsumerGroupHeartbeat:
		return Shape{Request: "ConsumerGroupHeartbeat", Fail: into(&r.Err)}
	case *DescribeGroup:
		return Shape{Request: "DescribeGroups", Fail: into(&r.Err)}
	case *ListGroups:
		return Shape{Request: "ListGroups", Fail: into(&r.Err)}
	case *DeleteGroup:
		return Shape{Request: "DeleteGroups", Fail: into(&r.Err)}
	case *InitProducerID:
		return Shape{Request: "InitProducerId", Fail: into(&r.Err)}
	case *AddPartitionsToTxn:
		return Shape{"AddPartitionsToTxn", into(&r.Err), parts(r.Partitions, txnPart)}
	case *AddOffsetsToTxn:
		return Shape{Request: "AddOffsetsToTxn", Fail: into(&r.Err)}
	case *TxnOffsetCommit:
		return Shape{"TxnOffsetCommit", into(&r.Err), offsetParts(r.Offsets)}
	case *EndTxn:
		return Shape{Request: "EndTxn", Fail: into(&r.Err)}
	case *WriteTxnMarkers:
		shape := Shape{Request: "WriteTxnMarkers"}
		for _, marker := range r.Markers {
			shape.Parts = append(shape.Parts, parts(marker.Partitions, txnPart)...)
		}
		return shape
	case *DescribeTransaction:
		return Shape{Request: "DescribeTransactions", Fail: into(&r.Err)}
	case *ListTransactions:
		return Shape{Request: "ListTransactions", Fail: into(&r.Err)}
	case *DescribeProducers:
		return Shape{Request: "DescribeProducers", Parts: []Part{{&r.Partition.Topic, into(&r.Err)}}}
	}
	return Shape{}
}

func into(code *kafka.Error) func(kafka.Error) { return func(err kafka.Error) { *code = err } }

func parts[T any](list []T, part func(*T) Part) []Part {
	all := make([]Part, len(list))
	for i := range list {
		all[i] = part(&list[i])
	}
	return all
}

func txnPart(p *TxnPartition) Part { return Part{&p.Partition.Topic, into(&p.Err)} }

func offsetParts(offsets []Offset) []Part {
	return parts(offsets, func(o *Offset) Part { return Part{&o.Partition.Topic, into(&o.Err)} })
}

// Relayed is a real client's request. The broker serves Message, and sends the whole back.
type Relayed struct {
	// Message is the simulated request that stands for it, or a [Metadata] that only visits the broker.
	Message node.Message
	Visit   bool
	// Real is the request as the client sent it. It is nil for a further message on its behalf, which no injection strikes.
	Real interface {
		Name() string
		NamesTopic(topic string, believes *metadata.Image) bool
	}
	// Unfinished means that the sender has more of the work to do, and so sees to whatever is to happen after it.
	Unfinished bool

	// Struck is the injection that met the request, if any. A sender may also set it, to have that carried out.
	Struck *kafka.Injection
}

// Size implements node.Sized.
func (r *Relayed) Size() int {
	if sized, ok := r.Message.(node.Sized); ok {
		return sized.Size()
	}
	return 0
}
