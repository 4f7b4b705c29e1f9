package wire_test

import (
	"encoding/binary"
	"io"
	"net"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
	"github.com/isrsim/isrsim/wire/internal/batch"
)

// raw is a connection that does just what it is told.
type raw struct {
	net.Conn
	r              *rig
	sent, received int32
}

func (r *rig) dial(id kafka.BrokerID) *raw {
	r.t.Helper()
	conn, err := r.Dial(r.ctx, "tcp", r.Addr(id))
	r.must(err)
	r.must(conn.SetDeadline(time.Now().Add(time.Minute)))
	r.t.Cleanup(func() { _ = conn.Close() })
	return &raw{Conn: conn, r: r}
}

func frame(request kmsg.Request, correlation int32) []byte {
	return kmsg.NewRequestFormatter(kmsg.FormatterClientID("raw")).AppendRequest(nil, request, correlation)
}

func (c *raw) send(requests ...kmsg.Request) {
	c.r.t.Helper()
	var all []byte
	for _, request := range requests {
		c.sent++
		all = append(all, frame(request, c.sent)...)
	}
	_, err := c.Write(all)
	c.r.must(err)
}

func (c *raw) next() ([]byte, error) {
	var size [4]byte
	if _, err := io.ReadFull(c, size[:]); err != nil {
		return nil, err
	}
	answer := make([]byte, binary.BigEndian.Uint32(size[:]))
	_, err := io.ReadFull(c, answer)
	return answer, err
}

// receive reads the next answer, which must be to the oldest request.
func (c *raw) receive(request kmsg.Request) kmsg.Response {
	c.r.t.Helper()
	answer, err := c.next()
	c.r.must(err)
	c.received++
	require.Equal(c.r.t, c.received, int32(binary.BigEndian.Uint32(answer)))
	response := request.ResponseKind()
	if answer = answer[4:]; response.IsFlexible() && request.Key() != kmsg.ApiVersions.Int16() {
		answer = answer[1:]
	}
	c.r.must(response.ReadFrom(answer))
	return response
}

func ask[R kmsg.Response](c *raw, request kmsg.Request) R {
	c.r.t.Helper()
	c.send(request)
	return c.receive(request).(R)
}

func batchOf(values ...string) []byte {
	var records []log.Record
	for _, value := range values {
		records = append(records, log.Record{Value: []byte(value)})
	}
	return batch.Append(nil, log.Entry{Batch: log.NewBatch(0, records)}, time.Now())
}

func produceRequest(acks int16, records []byte) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Version: 9, Acks: acks, TimeoutMillis: 30_000, Topics: []kmsg.ProduceRequestTopic{
		{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: records}}},
	}}
}

func (c *raw) produce(request *kmsg.ProduceRequest) kmsg.ProduceResponseTopicPartition {
	c.r.t.Helper()
	return ask[*kmsg.ProduceResponse](c, request).Topics[0].Partitions[0]
}

func fetchRequest() *kmsg.FetchRequest {
	request, part := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
	part.PartitionMaxBytes = 1 << 20
	request.Version, request.Topics = 12, []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{part}}}
	return request
}

func (c *raw) leader() int32 {
	c.r.t.Helper()
	return ask[*kmsg.MetadataResponse](c, &kmsg.MetadataRequest{Version: 12}).Topics[0].Partitions[0].Leader
}
