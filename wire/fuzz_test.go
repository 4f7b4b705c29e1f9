package wire_test

import (
	"io"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

func init() { seeded.Rapid() }

func advertised(r *rig) []kmsg.ApiVersionsResponseApiKey {
	return ask[*kmsg.ApiVersionsResponse](r.dial(1), &kmsg.ApiVersionsRequest{}).ApiKeys
}

// requests draws well-formed requests whose fields are likely to mean something, or to lie at an edge.
func requests(apis []kmsg.ApiVersionsResponseApiKey) *rapid.Generator[kmsg.Request] {
	numbers := rapid.SampledFrom([]int64{0, 0, 0, 1, 1, 2, 3, 4, -1, -1, -2, -3, 1000, 1<<31 - 1, -1 << 31, 1<<63 - 1, -1 << 63})
	words := rapid.SampledFrom([]string{topic, topic, topic, "", "1", "new", "a b", "raw-1", "retention.ms", "min.insync.replicas"})
	payloads := rapid.SampledFrom([][]byte{batchOf("a", "b"), batchOf("a"), nil, {2}})
	var fill func(*rapid.T, reflect.Value)
	fill = func(t *rapid.T, v reflect.Value) {
		switch kind := v.Kind(); {
		case !v.CanSet():
		case v.CanInt():
			v.SetInt(numbers.Draw(t, "number"))
		case kind == reflect.Bool:
			v.SetBool(rapid.Bool().Draw(t, "bool"))
		case kind == reflect.String:
			v.SetString(words.Draw(t, "word"))
		case v.Type() == reflect.TypeFor[[]byte]():
			v.SetBytes(payloads.Draw(t, "payload"))
		case kind == reflect.Pointer && rapid.Bool().Draw(t, "present"):
			v.Set(reflect.New(v.Type().Elem()))
			fill(t, v.Elem())
		case kind == reflect.Slice:
			if n := rapid.SampledFrom([]int{1, 1, 2, 0, -1}).Draw(t, "length"); n >= 0 {
				v.Set(reflect.MakeSlice(v.Type(), n, n))
			}
			for i := range v.Len() {
				fill(t, v.Index(i))
			}
		case kind == reflect.Struct:
			for i := range v.NumField() {
				fill(t, v.Field(i))
			}
		}
	}
	return rapid.Custom(func(t *rapid.T) kmsg.Request {
		api := rapid.SampledFrom(apis).Draw(t, "api")
		request := kmsg.RequestForKey(api.ApiKey)
		fill(t, reflect.ValueOf(request).Elem())
		request.SetVersion(rapid.Int16Range(api.MinVersion, api.MaxVersion).Draw(t, "version"))
		return request
	})
}

// survives sends each frame on a connection of its own, and then has another client use the cluster. It needs a bubble.
func survives(t seeded.T, version string, frames ...[]byte) {
	s, err := wire.New(isrsim.Config{Kafka: version}, wire.Options{InMemory: true, Logf: t.Logf})
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	r := newRig(t, s)
	r.dial(1).produce(produceRequest(-1, batchOf("a", "b")))
	for _, frame := range frames {
		c := r.dial(1)
		go io.Copy(io.Discard, c) //nolint:errcheck // it ends with the connection
		_, _ = c.Write(frame)     // the server may hang up at any point
		time.Sleep(20 * time.Millisecond)
	}
	_, err = r.CreateTopic(r.ctx, "afterwards", isrsim.Topic{Replicas: [][]kafka.BrokerID{{2, 3}}})
	r.must(err)
	request := produceRequest(1, batchOf("c"))
	request.Topics[0].Topic = "afterwards"
	assert.Zero(t, r.dial(2).produce(request).ErrorCode)
	assert.Zero(t, r.Totals().Lost)
}

func TestNoWellFormedRequestHarmsTheCluster(t *testing.T) {
	drawn := requests(advertised(overTCP(t, isrsim.Config{})))
	rapid.Check(t, func(t *rapid.T) {
		var frames [][]byte
		for _, request := range rapid.SliceOfN(drawn, 30, 30).Draw(t, "requests") {
			frames = append(frames, frame(request, 1))
		}
		version := rapid.SampledFrom([]string{"4.4", "2.8", "0.8.2"}).Draw(t, "kafka")
		rapid.SyncTest(t, func(t *rapid.T) { survives(t, version, frames...) })
	})
}

func TestEveryAdvertisedVersionIsAnswered(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		c := r.dial(1)
		for _, api := range advertised(r) {
			for version := api.MinVersion; version <= api.MaxVersion; version++ {
				request := kmsg.RequestForKey(api.ApiKey)
				if api.ApiKey == kmsg.Produce.Int16() {
					request, version = produceRequest(1, batchOf("a")), max(version, 3) // the older ones are only advertised
				}
				request.SetVersion(version)
				assert.LessOrEqual(t, version, request.MaxVersion())
				ask[kmsg.Response](c, request)
			}
		}
	})
}

func FuzzRequest(f *testing.F) {
	for key := range int16(kmsg.MaxKey) {
		if request := kmsg.RequestForKey(key); request != nil {
			one := []kmsg.ApiVersionsResponseApiKey{{ApiKey: key, MaxVersion: request.MaxVersion()}}
			f.Add(frame(requests(one).Example(int(key)), 1)[4:])
		}
	}
	f.Add(frame(produceRequest(-1, batchOf("a", "b")), 1)[4:])
	f.Add(frame(fetchRequest(), 1)[4:])
	f.Fuzz(func(t *testing.T, request []byte) {
		synctest.Test(t, func(t *testing.T) { survives(t, "4.4", framed(request)) })
	})
}
