package wire_test

import (
	"io"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
)

// aboutTopic returns a request that has one item in each of its lists, and the topic's name in every word.
func aboutTopic(key, version int16, id [16]byte) kmsg.Request {
	var fill func(string, reflect.Value)
	fill = func(name string, v reflect.Value) {
		switch kind := v.Kind(); {
		case !v.CanSet(), name == "Cursor", name == "ForgottenTopics", name == "Transactions", name == "TopicID" && key == kmsg.Metadata.Int16():
		case name == "TopicID":
			v.Set(reflect.ValueOf(id))
		case name == "Acks":
			v.SetInt(-1)
		case name == "ResourceType", name == "ResourcePatternType", name == "Operation", name == "PermissionType":
			v.SetInt(int64(kmsg.ConfigResourceTypeTopic))
		case name == "Records":
			v.SetBytes(batchOf("a"))
		case kind == reflect.String:
			v.SetString(topic)
		case kind == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(name, v.Elem())
		case kind == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(name, v.Index(0))
		case kind == reflect.Struct:
			for field, value := range v.Fields() {
				fill(field.Name, value)
			}
		}
	}
	request := kmsg.RequestForKey(key)
	fill("", reflect.ValueOf(request).Elem())
	request.SetVersion(version)
	return request
}

// errorCodes returns every code in an answer that is not 0.
func errorCodes(response any) (codes []kafka.Error) {
	var visit func(reflect.Value)
	visit = func(v reflect.Value) {
		for i := 0; v.Kind() == reflect.Slice && i < v.Len(); i++ {
			visit(v.Index(i))
		}
		for i := 0; v.Kind() == reflect.Struct && i < v.NumField(); i++ {
			if visit(v.Field(i)); v.Type().Field(i).Name == "ErrorCode" && v.Field(i).Int() != 0 {
				codes = append(codes, kafka.Error(v.Field(i).Int()))
			}
		}
	}
	visit(reflect.ValueOf(response).Elem())
	return codes
}

func (r *rig) topicID() [16]byte {
	return ask[*kmsg.MetadataResponse](r.dial(1), &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new(topic)}}}).Topics[0].TopicID
}

func TestEveryVersionOfEveryRequestCanBeMadeToFail(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		id, c := r.topicID(), r.dial(1)
		for _, api := range advertised(r) {
			name := kmsg.NameForKey(api.ApiKey)
			if api.ApiKey == kmsg.AlterPartitionAssignments.Int16() {
				name = "AlterPartitionReassignments"
			}
			for version := oldest(api); version <= api.MaxVersion; version++ {
				for _, only := range []string{"", topic} {
					if err := r.Inject(kafka.Injection{Request: name, Err: kafka.ErrTelemetryTooLarge, Topic: only}); only != "" && err != nil {
						require.ErrorContains(t, err, "no answer for each topic")
						continue
					}
					codes := errorCodes(ask[kmsg.Response](c, aboutTopic(api.ApiKey, version, id)))
					if api.ApiKey != kmsg.DescribeLogDirs.Int16() || version >= 3 { // older ones have only their directories' codes
						assert.Contains(t, codes, kafka.ErrTelemetryTooLarge, "%s v%d %s", name, version, only)
					}
					require.Empty(t, r.Injections(), "%s v%d %s", name, version, only)
				}
			}
		}
		assert.Len(t, r.Topics(), 1, "none of the work was done")
		assert.Zero(t, r.Report().Acked)
		assert.Empty(t, r.Groups())
	})
}

func TestAnInjectedErrorSparesTheOtherTopicsOfARequest(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.must(r.Inject(kafka.Injection{Request: "CreateTopics", Err: kafka.ErrPolicyViolation, Topic: "bad"}))
		created, err := r.admin().CreateTopics(r.ctx, 1, 3, nil, "bad", "good")
		r.must(err, created["good"].Err)
		assert.ErrorIs(t, created["bad"].Err, kerr.PolicyViolation)
		assert.Len(t, r.Topics(), 2)

		other, err := r.CreateTopic(r.ctx, "other", isrsim.Topic{Replicas: [][]kafka.BrokerID{{1}}})
		r.must(err, r.Inject(kafka.Injection{Request: "Produce", Err: kafka.ErrInvalidRecord, Topic: "other"}))
		request := produceRequest(-1, batchOf("a"))
		request.Topics = append(request.Topics, kmsg.ProduceRequestTopic{Topic: "other", Partitions: request.Topics[0].Partitions})
		answers := ask[*kmsg.ProduceResponse](r.dial(1), request).Topics
		assert.Equal(t, []int16{0, kerr.InvalidRecord.Code}, []int16{answers[0].Partitions[0].ErrorCode, answers[1].Partitions[0].ErrorCode})
		replica, err := other.Partition(0).Replica(1)
		r.must(err)
		assert.Zero(t, replica.LEO)
		assert.Equal(t, []int64{1, 1}, []int64{r.Report().Acked, r.Report().Failed})
	})
}

func TestAnOperatorsRequestIsCarriedOutBeforeItsAnswerIsSpoilt(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		create := func(name string, i kafka.Injection) (*raw, kmsg.Request) {
			i.Request, i.After = "CreateTopics", true
			r.must(r.Inject(i))
			c, request := r.dial(1), &kmsg.CreateTopicsRequest{Version: 5, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: 1, ReplicationFactor: 1}}}
			c.send(request)
			return c, request
		}
		c, _ := create("a", kafka.Injection{Drop: true})
		_, err := c.next()
		assert.ErrorIs(t, err, io.EOF)
		c, request := create("b", kafka.Injection{Err: kafka.ErrRequestTimedOut})
		assert.Equal(t, []kafka.Error{kafka.ErrRequestTimedOut}, errorCodes(c.receive(request)))
		began := r.Now()
		c, request = create("c", kafka.Injection{Delay: 20 * time.Second})
		time.Sleep(time.Second)
		assert.Len(t, r.Topics(), 4)
		assert.Empty(t, errorCodes(c.receive(request)))
		assert.Greater(t, r.Now()-began, 20*time.Second)
	})
}

func TestALostAnswerDuplicatesARecordUnlessTheProducerIsIdempotent(t *testing.T) {
	for idempotent, want := range map[bool][]string{true: {"a", "end"}, false: {"a", "a", "end"}} {
		inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
			client := r.client(kgo.DisableIdempotentWrite())
			if idempotent {
				client = r.client()
			}
			r.must(r.Inject(kafka.Injection{Request: "produce", Drop: true, After: true}))
			r.produce(client, "a", "end")
			assert.Equal(t, want, values(r.poll(r.consumer(), len(want))))
			assert.EqualValues(t, len(want)-2, r.Report().Duplicated)
		})
	}
}

func TestASavedRunHasItsInjections(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.must(r.Inject(kafka.Injection{Request: "produce", Err: kafka.ErrNotEnoughReplicas, Count: 2}),
			r.Inject(kafka.Injection{Request: "produce", Err: kafka.ErrRequestTimedOut, After: true}),
			r.Inject(kafka.Injection{Request: "heartbeat", Drop: true}), r.Cut(1))
		r.produce(r.acksOne(), "paid")
		r.must(r.Inject(kafka.Injection{Request: "produce", Delay: time.Second}), r.Crash(1))
		r.untilLeader(2)

		saved, err := r.Scenario(r.ctx)
		require.NoError(t, err)
		assert.Regexp(t, `(?s)inject heartbeat drop\n(.*inject produce error=NOT_ENOUGH_REPLICAS broker=1 topic=orders\nproduce orders-0 values=paid ){2}`+
			`.*inject produce error=REQUEST_TIMED_OUT broker=1 topic=orders after\nproduce .*produce .*crash 1.*inject produce delay=1s\n.*expect lost=1`, saved.String())
	})
}

func TestATransactionOutlivesALostAnswerToItsCommit(t *testing.T) {
	for _, version := range []string{"3.9", "4.4"} {
		inBubble(t, isrsim.Config{Kafka: version, Settings: fewPartitions}, func(t *testing.T, r *rig) {
			r.must(r.Inject(kafka.Injection{Request: "InitProducerId", Err: kafka.ErrCoordinatorLoadInProgress}),
				r.Inject(kafka.Injection{Request: "EndTxn", Drop: true, After: true}),
				r.Inject(kafka.Injection{Request: "EndTxn", Err: kafka.ErrNotCoordinator}))
			producer := r.client(kgo.TransactionalID("pay"))
			r.transact(producer, kgo.TryCommit, "a")
			r.transact(producer, kgo.TryCommit, "b")
			assert.Empty(t, r.Injections())
			assert.Equal(t, []string{"a", "b"}, values(r.poll(r.consumer(committedOnly), 2)))
			assert.Empty(t, r.Report().Violations)
		})
	}
}
