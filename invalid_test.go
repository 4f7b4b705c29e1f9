package isrsim_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

func TestBadConfigNamesTheSetting(t *testing.T) {
	for want, config := range map[string]isrsim.Config{
		"0.7":                                 {Kafka: "0.7"},
		"cannot run on ZooKeeper":             {Metadata: kafka.ZooKeeper},
		"brokers must be from 1 to 1000":      {Brokers: -1},
		"not 1000000":                         {Brokers: 1_000_000},
		"brokers is 3, but ids names 1":       {Brokers: 3, IDs: []kafka.BrokerID{1}},
		"1 is negative or repeated":           {IDs: []kafka.BrokerID{1, 1}},
		"-2 is negative or repeated":          {IDs: []kafka.BrokerID{kafka.Quorum}},
		"each of the 3 brokers, not 1":        {Racks: []string{"a"}},
		"one of the brokers 1,2,3, not 4":     {Controller: 4},
		"latency must be from 0 to 1s":        {Latency: -time.Second},
		"bandwidth must be":                   {Bandwidth: -1},
		"chroot needs metadata=zookeeper":     {Chroot: "/kafka"},
		`such as /kafka, not "kafka"`:         {Kafka: "2.8", Chroot: "kafka"},
		`such as /kafka, not "/kafka/"`:       {Kafka: "2.8", Chroot: "/kafka/"},
		"min.insync.replicas":                 {Settings: kafka.Settings{"min.insync.replica": "2"}},
		"replica.lag.time.max.ms":             {Settings: kafka.Settings{"replica.lag.time.max.ms": "-5"}},
		"rule.fencing must be on or off, not": {Settings: kafka.Settings{"rule.fencing": "maybe"}},
	} {
		_, checked := config.Check()
		_, err := isrsim.New(config)
		require.ErrorIs(t, err, isrsim.ErrInvalid, want)
		require.ErrorContains(t, err, want)
		assert.EqualError(t, checked, err.Error())
	}
	_, err := isrsim.Start(t.Context(), isrsim.Config{Paced: true})
	require.ErrorIs(t, err, isrsim.ErrInvalid)
}

func errOf[T any](_ T, err error) error { return err }

func TestBadCallIsRefusedWithoutEffect(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	ctx := t.Context()
	var noContext context.Context
	consumer, err := r.StartConsumer(isrsim.Consume{Group: "g", Topic: "t"})
	r.must(err)
	stopped := r.load(0, nil)
	r.must(stopped.Stop())
	create := func(name string, topic isrsim.Topic) error { return errOf(r.CreateTopic(ctx, name, topic)) }
	produce := func(p isrsim.Produce) error { return errOf(r.p.Produce(ctx, p)) }
	load := func(l isrsim.Load) error {
		l.Topic = "t"
		return errOf(r.StartProducer(l))
	}
	consume := func(c isrsim.Consume) error {
		c.Topic = "t"
		return errOf(r.StartConsumer(c))
	}

	before := r.Report()
	for want, err := range map[string]error{
		"must be 1 to 249 of":                       create("no spaces", isrsim.Topic{}),
		"number of brokers, 3, not 4":               create("u", isrsim.Topic{ReplicationFactor: 4}),
		"partitions must be from 1":                 create("u", isrsim.Topic{Partitions: -1}),
		"no broker 9: the brokers are 1,2,3":        create("u", isrsim.Topic{Replicas: [][]kafka.BrokerID{{9}}}),
		"either its replicas":                       create("u", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1}}, Partitions: 2}),
		"segment.bytes":                             create("u", isrsim.Topic{Settings: kafka.Settings{"segment.bytes": "big"}}),
		"is set twice":                              r.topic.Configure(ctx, kafka.Settings{"flush.ms": "1", "FLUSH.MS": "2"}),
		"to 1000000, not 2000000":                   r.topic.Grow(ctx, 2_000_000),
		"cannot change while":                       r.ConfigureBroker(ctx, 1, kafka.Settings{"replica.lag.time.max.ms": "5000"}),
		"none of 1,2,3, not 2":                      r.AddBroker(ctx, 2, ""),
		"count must be from 1":                      produce(isrsim.Produce{Count: -1}),
		"records, not 0":                            produce(isrsim.Produce{Records: []log.Record{}}),
		"either its records":                        produce(isrsim.Produce{Records: isrsim.Values("a"), Count: 2}),
		"size must be from 1 byte to the limit":     produce(isrsim.Produce{Size: math.MaxInt}),
		"set a smaller batch or size":               produce(isrsim.Produce{Count: 2e9}),
		"batch must be 1 or more":                   produce(isrsim.Produce{Batch: -1}),
		"acks must be":                              produce(isrsim.Produce{Acks: -1}),
		"timeout must be from 0":                    produce(isrsim.Produce{Timeout: -time.Second}),
		"the context is nil":                        errOf(r.p.Produce(noContext, isrsim.Produce{})),
		"no broker 4":                               errOf(r.p.Via(4).ProduceAsync(isrsim.Produce{})),
		"offset must be 0 or more":                  errOf(r.p.Fetch(ctx, isrsim.Fetch{Offset: -1})),
		"max wait must be":                          errOf(r.p.Fetch(ctx, isrsim.Fetch{MaxWait: math.MaxInt64})),
		"not -1s":                                   r.Wait(ctx, -time.Second),
		"to the limit of 8784h":                     r.Wait(ctx, math.MaxInt64),
		"needs a condition":                         r.WaitUntil(ctx, 0, nil),
		"no broker clients":                         r.Crash(kafka.Clients),
		"cannot start: it is running":               r.Start(1),
		"cannot resume: it is running":              r.Resume(1),
		"blank disk: it is running":                 r.WipeDisk(1),
		"a disk's rate":                             r.LimitDisk(1, -1),
		"no link to itself":                         r.Cut(1, 2, 1),
		"the nodes are 1,2,3, quorum and clients":   r.Cut(1, 5),
		"from 0 to 1, not 80":                       r.Link(1, isrsim.Link{Loss: 80}),
		"from 0 to 1, not NaN":                      r.Link(1, isrsim.Link{Loss: math.NaN()}),
		"no broker 6":                               r.Failover(ctx, 6),
		"a batch of 1, not +Inf":                    load(isrsim.Load{Rate: math.Inf(1)}),
		"partition 0 is named twice":                load(isrsim.Load{Partitions: []int{0, 0}}),
		"enable.idempotence=true needs acks=all":    load(isrsim.Load{Settings: kafka.Settings{"enable.idempotence": "true", "acks": "1"}}),
		"has been stopped":                          stopped.SetRate(1),
		"commit must be after, auto or handoff":     consume(isrsim.Consume{Commit: "never"}),
		"contradicts enable.auto.commit=false":      consume(isrsim.Consume{Commit: isrsim.AutoCommit, Settings: kafka.Settings{"enable.auto.commit": "false"}}),
		"processing time must be":                   consume(isrsim.Consume{Processing: -1}),
		"is reading those partitions of t already":  consume(isrsim.Consume{Group: "g"}),
		`consumer "g" is running: crash or stop it`: consumer.Restart(),
	} {
		require.ErrorIs(t, err, isrsim.ErrInvalid, want)
		require.ErrorContains(t, err, want)
	}

	missing := r.topic.Partition(1)
	for _, err := range []error{
		errOf(missing.State()), errOf(missing.Replica(1)), errOf(missing.Produce(ctx, isrsim.Produce{})),
		errOf(missing.LatestOffset(ctx)), missing.ElectPreferred(ctx), errOf(r.topic.Partition(math.MinInt).State()),
		errOf(r.Topic("u").State()), r.Topic("u").Delete(ctx), load(isrsim.Load{Partitions: []int{1}}),
	} {
		require.ErrorIs(t, err, kafka.ErrUnknownTopicOrPartition)
	}
	assert.Equal(t, before, r.Report())
}

func TestBadAssignmentIsRefused(t *testing.T) {
	eachVersion(t, func(t *testing.T, r rig) {
		for _, replicas := range [][][]kafka.BrokerID{{{}}, {{1, 1}}, {{1, 2}, {3}}} {
			_, err := r.CreateTopic(t.Context(), "u", isrsim.Topic{Replicas: replicas})
			require.ErrorIs(t, err, kafka.ErrInvalidReplicaAssignment, replicas)
		}
		require.ErrorIs(t, r.topic.Grow(t.Context(), 1), kafka.ErrInvalidPartitions)
	})
}

func TestClosedClusterRefusesCalls(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	ctx := t.Context()
	producer := r.load(1, nil)
	consumer, err := r.StartConsumer(isrsim.Consume{Topic: "t"})
	r.must(err)
	pending, err := r.p.ProduceAsync(isrsim.Produce{})
	r.must(err, r.Close())
	for i, err := range []error{
		r.Wait(ctx, 0), r.WaitUntil(ctx, 0, func() bool { return true }),
		errOf(r.CreateTopic(ctx, "u", isrsim.Topic{})), errOf(r.topic.State()), r.topic.Delete(ctx),
		errOf(r.p.Produce(ctx, isrsim.Produce{})), errOf(r.p.ProduceAsync(isrsim.Produce{})), errOf(pending.Wait(ctx)),
		errOf(r.p.Fetch(ctx, isrsim.Fetch{})), errOf(r.p.LatestOffset(ctx)), errOf(r.p.State()), errOf(r.p.Records(1)),
		errOf(r.Broker(1)), r.AddBroker(ctx, 4, ""), r.Failover(ctx, kafka.NoBroker),
		r.Crash(1), r.Stop(ctx, 1), r.PowerOff(1), r.Cut(1), r.Link(1, isrsim.Link{}), r.Heal(),
		errOf(r.StartProducer(isrsim.Load{Topic: "t"})), producer.Send(0), producer.Flush(ctx), producer.Stop(),
		errOf(r.StartConsumer(isrsim.Consume{Topic: "t"})), consumer.Crash(), consumer.Restart(),
	} {
		require.ErrorIs(t, err, isrsim.ErrClosed, "call %d", i)
	}
}
