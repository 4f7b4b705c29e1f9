package script

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/isrsim/isrsim/internal/engine"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func init() {
	addVerb(func() Command { return &Produce{} },
		"P [count=1 | values=a,b] [keys=k,j] [tombstone] [distinct-keys=N] [size=100] [batch=1] [acks=all] [timeout=30s] [skew=D] [via=ID] [txn=NAME [zombie]] [async]",
		"Sends records, one request at a time and without retries. With txn they are part of that producer's transaction.")
	addVerb(func() Command { return &Load{} },
		"P|TOPIC rate=N [size=100] [batch=1] [distinct-keys=N] [acks=A] [retries=N] [idempotent=true|false] [SETTING=V...]",
		"Starts a producer that sends N records a second and retries as a real one does. rate=0 stops it.")
}

const defaultSize = 100

// Produce sends Count records of Size bytes, or the Values, in requests of Batch
// records. Zero is the default: one record, 100 bytes, one a request, 30 seconds.
type Produce struct {
	Partition kafka.TopicPartition
	Count     int
	Values    []string
	Size      int
	Batch     int
	Acks      ack.Level
	Timeout   time.Duration
	// Via is the broker to ask, in place of the leader that the metadata store names.
	Via *kafka.BrokerID
	// Async returns without waiting for the answers.
	Async bool

	// Keys has one for each of Values or, with Tombstone, for each record without a value.
	Keys      []string
	Tombstone bool
	// DistinctKeys is for Count records. Zero is 100 on a compacted topic, and none on any other.
	DistinctKeys int
	// Skew is how far the records' timestamps are ahead of the brokers' clock.
	Skew time.Duration

	// Txn is the transactional id of the producer that sends them, if any. Zombie is as in [Txn].
	Txn    string
	Zombie bool
}

func (c *Produce) form() form {
	return form{verb: "produce", args: []part{partitionArg(&c.Partition)}, flags: []flag{{"tombstone", &c.Tombstone}, {"zombie", &c.Zombie}, {"async", &c.Async}}, options: []part{
		option("count", value(&c.Count, whole(1, limit.Records))),
		option("keys", list(&c.Keys, someTexts)),
		option("values", list(&c.Values, someTexts)),
		option("distinct-keys", value(&c.DistinctKeys, whole(1, log.MaxDistinctKeys))),
		option("size", value(&c.Size, recordSize)),
		option("batch", value(&c.Batch, whole(1, limit.Records))),
		option("acks", acksLevel.bind(&c.Acks, c.Txn != "" && c.Acks == ack.All)), // printed even as all: it is what a reader looks for
		option("timeout", value(&c.Timeout, duration(time.Millisecond, limit.Timeout))),
		option("skew", value(&c.Skew, skew)),
		option("via", optional(&c.Via, brokerID)),
		option("txn", value(&c.Txn, anyText)),
	}}
}

func (c *Produce) check(sc *scope) {
	sc.needPartition(c.Partition)
	sc.needOptionalBroker(c.Via)
	if len(c.Values) > 0 && (c.Count != 0 || c.Size != 0) {
		sc.failf("give values, or count and size, not both")
	}
	c.checkKeys(sc)
	c.checkTxn(sc)
	count := cmp.Or(len(c.Values), len(c.Keys), c.Count, 1)
	batch := min(cmp.Or(c.Batch, 1), count)
	if len(c.Values)+len(c.Keys) == 0 && sc.ok(limit.CheckBatch(batch, cmp.Or(c.Size, defaultSize))) {
		sc.ok(limit.CheckProduce(count, batch))
	}
}

var skew = spelling[time.Duration]{
	parse: func(word string) (time.Duration, error) {
		d, err := duration(-limit.Wait, limit.Wait).parse(word)
		if err != nil {
			return 0, fmt.Errorf("%s must be a duration such as 2h or -30m, of at most %s either way", shown(word), formatDuration(limit.Wait))
		}
		return d, nil
	},
	format: formatDuration,
}

func (c *Produce) checkKeys(sc *scope) {
	switch {
	case c.Tombstone && (len(c.Keys) == 0 || len(c.Values) > 0 || c.Count != 0 || c.Size != 0):
		sc.failf("a tombstone has a key and no value: give keys, and no values, count or size")
	case c.DistinctKeys != 0 && len(c.Values)+len(c.Keys) > 0:
		sc.failf("distinct-keys is for records sent by count: give each value its key with keys")
	case c.Tombstone || len(c.Keys) == 0:
	case len(c.Values) == 0:
		sc.failf("keys needs values or tombstone: for records sent by count, use distinct-keys=N")
	case len(c.Keys) != len(c.Values):
		sc.failf("give one key for each value, not %d for %d", len(c.Keys), len(c.Values))
	}
}

// Records returns the records that the command spells out, or nil if it gives only a count.
func (c *Produce) Records() (records []log.Record) {
	for i := range max(len(c.Values), len(c.Keys)) {
		var r log.Record
		if i < len(c.Keys) {
			r.Key = []byte(c.Keys[i])
		}
		if i < len(c.Values) {
			r.Value = []byte(c.Values[i])
		}
		records = append(records, r)
	}
	return records
}

func (c *Produce) run(ctx context.Context, s *Session) error {
	request := isrsim.Produce{
		Records: c.Records(), Count: c.Count, Size: c.Size, Batch: cmp.Or(c.Batch, 1), Acks: c.Acks, Timeout: c.Timeout, Keys: c.DistinctKeys, Skew: c.Skew,
	}
	if c.Txn != "" {
		return c.runInTxn(ctx, s, request)
	}
	partition := s.partition(c.Partition, c.Via)
	if !c.Async {
		result, err := partition.Produce(ctx, request)
		s.latency = Value{Number: int64(result.Latency)}
		return s.outcome(err)
	}
	pending, err := partition.ProduceAsync(request)
	if err = s.outcome(err); err == nil {
		s.pending = pending
	}
	return err
}

func (s *Session) partition(tp kafka.TopicPartition, via *kafka.BrokerID) *isrsim.Partition {
	if via != nil {
		return s.cluster.Partition(tp).Via(*via)
	}
	return s.cluster.Partition(tp)
}

// Load starts a background producer in place of any with the same Target. A Rate of 0 only stops that one.
type Load struct {
	// Target is a topic's name or else a partition's.
	Target      string
	Rate        float64 // records a second
	Size, Batch int
	// DistinctKeys is as in [Produce].
	DistinctKeys int
	// Settings are the producer's, such as acks, retries and enable.idempotence. The others have the version's defaults.
	Settings kafka.Settings
}

func (c *Load) form() form {
	return form{verb: "load", args: []part{arg(aTarget, value(&c.Target, topicName))}, settings: &c.Settings, options: []part{
		required("rate", value(&c.Rate, perSecond)),
		option("size", value(&c.Size, recordSize)),
		option("batch", value(&c.Batch, whole(1, limit.Records))),
		option("distinct-keys", value(&c.DistinctKeys, whole(1, log.MaxDistinctKeys))),
		option("acks", setting(&c.Settings, "acks", acksLevel)),
		option("retries", setting(&c.Settings, "retries", whole(0, 1<<31-1))),
		option("idempotent", setting(&c.Settings, "enable.idempotence", either("false", "true"))),
	}}
}

// setting binds an option that stands for a Kafka setting, and is printed with the others.
func setting[T any](p *kafka.Settings, name string, s spelling[T]) field {
	return field{unset: true, choices: s.choices, read: func(word string) error {
		v, err := s.parse(word)
		*p = merged(*p, kafka.Settings{name: s.format(v)})
		return err
	}}
}

func (c *Load) requestRate() float64 { return c.Rate / float64(cmp.Or(c.Batch, 1)) }

func (c *Load) check(sc *scope) {
	sc.needTarget(c.Target)
	if batch := cmp.Or(c.Batch, 1); sc.ok(limit.CheckBatch(batch, cmp.Or(c.Size, defaultSize))) {
		sc.ok(limit.CheckRate(c.Rate, batch))
	}
	if sc.settings(kafka.ProducerScope, c.Settings, false) {
		_, err := sc.profile.ProducerConfig(c.Settings)
		sc.ok(err)
	}
	if _, running := sc.loads[c.Target]; c.Rate == 0 && !running && !sc.muted {
		sc.warn("no load on " + c.Target + " is running, so this stops nothing")
	}
	sc.setLoad(c)
}

// pastLoad is a load command that has run.
type pastLoad struct {
	command  *Load
	producer int // its number in the cluster, unless the rate is 0
}

func (s *Session) noteLoad(l pastLoad) {
	s.pastLoads = append(s.pastLoads, l)
	if s.loads[l.command.Target] = l; l.command.Rate == 0 {
		delete(s.loads, l.command.Target)
	}
}

func (c *Load) run(_ context.Context, s *Session) error {
	if running, ok := s.loads[c.Target]; ok {
		if err := (*engine.Cluster)(s.cluster).Producers()[running.producer].Stop(); err != nil {
			return err
		}
		s.noteLoad(pastLoad{command: &Load{Target: c.Target}})
	}
	if c.Rate == 0 {
		return nil
	}
	topic, partitions := s.target(c.Target)
	producer, err := s.cluster.StartProducer(isrsim.Load{
		Topic: topic, Partitions: partitions, Rate: c.Rate, Size: c.Size, Batch: cmp.Or(c.Batch, 1), Settings: c.Settings, Keys: c.DistinctKeys,
	})
	if err != nil {
		return s.adminOutcome(err)
	}
	s.noteLoad(pastLoad{c, (*engine.Producer)(producer).Number()})
	return nil
}

// target reads a name as a whole topic if there is one of that name, and otherwise as a partition.
func (s *Session) target(name string) (topic string, partitions []int) {
	tp, err := kafka.ParseTopicPartition(name)
	if err != nil || (*engine.Cluster)(s.cluster).Image().Topic(name) != nil {
		return name, nil
	}
	return tp.Topic, []int{int(tp.Partition)}
}
