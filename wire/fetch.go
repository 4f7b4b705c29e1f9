package wire

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/batch"
	"github.com/isrsim/isrsim/wire/internal/ledger"
	"github.com/isrsim/isrsim/wire/internal/mirror"
)

const (
	fetchFromFollowersSince = 11
	fetchTopicIDsSince      = 13
	fetchHintsSince         = 16
	// maxFetchBytes is Kafka's fetch.max.bytes.
	maxFetchBytes = 55 << 20
)

// fetch is one Fetch request, always a consumer's. Like a broker whose cache is full it
// grants no fetch session, and so clients list all their partitions each time.
type fetch struct {
	c       *conn
	request *kmsg.FetchRequest
	message protocol.Fetch
	header  *header
	places  []*ledger.Place // one for each partition of message
}

func (c *conn) fetch(r *kmsg.FetchRequest) *exchange {
	if r.SessionEpoch > 0 {
		return &exchange{respond: func(*exchange) kmsg.Response { return &kmsg.FetchResponse{ErrorCode: kerr.FetchSessionIDNotFound.Code} }}
	}
	if refusal := c.checkIsolation(r, r.IsolationLevel); refusal != nil {
		response := refusal.(*kmsg.FetchResponse)
		if response.ErrorCode = int16(kafka.ErrUnknownServerError); r.Version >= fetchTopicIDsSince {
			response.Topics = nil
		}
		return answered(response)
	}
	f := &fetch{c: c, request: r}
	x := &exchange{request: f.send, outcome: f.recordOutcome, respond: f.respond}
	f.header = &x.header
	return x
}

// checkIsolation returns Kafka's answer to a level that does not exist, or nil.
func (c *conn) checkIsolation(r kmsg.Request, level int8) kmsg.Response {
	if level == 0 || level == readCommitted {
		return nil
	}
	c.s.logf("broker %v refuses %s: there is no isolation level %d", c.broker, kmsg.NameForKey(r.Key()), level)
	return mirror.Refuse(r, int16(kafka.ErrUnknownServerError))
}

func (f *fetch) send(believes *metadata.Image) node.Message {
	r := f.request
	f.message = protocol.Fetch{WantsCut: true, MaxWait: millis(r.MaxWaitMillis), MaxBytes: min(max(int(r.MaxBytes), 0), maxFetchBytes)}
	f.message.MinBytes, f.message.ReadCommitted = min(int(r.MinBytes), maxFetchBytes), r.IsolationLevel == readCommitted
	f.message.AnyReplica, f.message.Rack = r.Version >= fetchFromFollowersSince, r.Rack
	for _, topic := range r.Topics {
		if r.Version >= fetchTopicIDsSince {
			topic.Topic = f.c.s.topicIDs.name(believes, topic.TopicID)
		}
		for _, p := range topic.Partitions {
			f.message.Partitions = append(f.message.Partitions, protocol.FetchPartition{
				Partition: kafka.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, Offset: p.FetchOffset,
				MaxBytes:    min(max(int(p.PartitionMaxBytes), 0), maxFetchBytes),
				LeaderEpoch: max(p.CurrentLeaderEpoch, kafka.NoEpoch), LastFetchedEpoch: max(p.LastFetchedEpoch, kafka.NoEpoch),
			})
		}
	}
	f.places = make([]*ledger.Place, len(f.message.Partitions))
	for i, p := range f.message.Partitions {
		f.places[i] = f.c.s.readers.Fetching(f.c.places, f.c.sender(f.header), p.Partition, p.Offset)
	}
	clear(f.c.s.described)
	return &f.message
}

// memberReading returns the id of a group's member that has a client id and is assigned a partition, or "".
func (s *Server) memberReading(group, clientID string, tp kafka.TopicPartition) string {
	g, known := s.described[group]
	if !known {
		g = s.engine.FindGroup(group)
		for _, m := range g.Members {
			slices.SortFunc(m.Partitions, kafka.TopicPartition.Compare)
		}
		s.described[group] = g
	}
	for _, m := range g.Members {
		_, assigned := slices.BinarySearchFunc(m.Partitions, tp, kafka.TopicPartition.Compare)
		// A classic group shows no assignment during a rebalance, though its members may be reading.
		if m.Client.ID == clientID && (assigned || !g.ServerSide && g.State != kafka.GroupStable) {
			return m.MemberID
		}
	}
	return ""
}

func (f *fetch) recordOutcome(answered bool) {
	if !answered {
		return
	}
	bytes := 0
	for i := range f.message.Partitions {
		part := &f.message.Partitions[i]
		if bytes > maxFetchBytes { // an old broker heeds no limit on the whole answer
			part.Entries, part.CutBytes = nil, 0
		}
		for _, e := range part.Entries {
			bytes += e.Batch.Size()
		}
		f.c.s.readers.Fetched(f.places[i], f.c.broker, part, f.message.ReadCommitted)
	}
}

func (f *fetch) respond(x *exchange) kmsg.Response {
	c, response := f.c, &kmsg.FetchResponse{}
	hints := leaderHints{s: c.s, image: x.image}
	parts := f.message.Partitions
	if c.records = c.records[:0]; c.records == nil {
		c.records = []byte{} // some clients cannot read null records
	}
	for _, topic := range f.request.Topics {
		answers := make([]kmsg.FetchResponseTopicPartition, len(topic.Partitions))
		for i := range answers {
			answer, part := &answers[i], &parts[i]
			answer.Default()
			answer.Partition, answer.ErrorCode = part.Partition.Partition, codeFor(part.Partition, part.Err, x.version >= fetchTopicIDsSince)
			answer.HighWatermark, answer.LastStableOffset, answer.LogStartOffset = part.HW, part.LSO, part.LogStart
			if f.message.ReadCommitted && part.Err == kafka.NoError || x.image.Partition(part.Partition) == nil {
				answer.AbortedTransactions = abortedTransactions(part)
			}
			if x.version >= fetchHintsSince {
				answer.CurrentLeader.LeaderID, answer.CurrentLeader.LeaderEpoch = hints.after(part.Partition, part.Err)
			}
			if part.Redirected {
				answer.PreferredReadReplica = int32(part.ReadReplica)
			}
			if part.Diverged {
				answer.DivergingEpoch.Epoch, answer.DivergingEpoch.EndOffset = part.Diverging.Epoch, part.Diverging.Offset
			}
			from := len(c.records)
			for _, e := range part.Entries {
				e.Epoch = c.s.shownEpoch(e.Epoch)
				c.records = batch.Append(c.records, e, c.s.started)
			}
			if whole := len(c.records); part.CutBytes > 0 && len(part.Entries) > 0 {
				c.records = batch.Append(c.records, part.Cut, c.s.started)
				c.records = c.records[:min(whole+part.CutBytes, len(c.records)-1)]
			}
			answer.RecordBatches = c.records[from:]
		}
		parts = parts[len(answers):]
		response.Topics = append(response.Topics, kmsg.FetchResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: answers})
	}
	for _, b := range hints.brokers {
		response.Brokers = append(response.Brokers, kmsg.FetchResponseBroker(b))
	}
	return response
}
