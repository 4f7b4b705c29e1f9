package wire_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

func TestAHookSeesARequestAndMayAnswerIt(t *testing.T) {
	guarded(t, isrsim.Config{}, withUsers(), func(t *testing.T, r *rig, log *serverLog) {
		stop := r.Intercept(func(request wire.Request) kmsg.Response {
			log.printf("%s %s %v %s", request.ClientID, request.User, request.Broker, request.Body.AppendTo(nil))
			if produce, ok := request.Body.(*kmsg.ProduceRequest); ok && produce.Acks == 1 {
				return request.Refuse(kafka.ErrInvalidRequiredAcks)
			}
			return nil
		})
		careless := r.client(as("admin"), kgo.ClientID("careless"), kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
		assert.ErrorIs(t, careless.ProduceSync(r.ctx, kgo.StringRecord("refused")).FirstErr(), kerr.InvalidRequiredAcks)
		assert.Contains(t, log.String(), "careless admin 1")
		r.produce(r.client(as("admin")), "a")
		stop()
		r.produce(careless, "b")
		assert.Equal(t, []string{"a", "b"}, values(r.poll(r.consumer(as("admin")), 2)))
	})
}

func TestAHookMayCrashTheBrokerThatARequestIsFor(t *testing.T) {
	test := func(t *testing.T, r *rig) {
		r.Intercept(func(request wire.Request) kmsg.Response {
			if request.Body.Key() == kmsg.Produce.Int16() && request.Broker == 1 {
				assert.NoError(t, r.Crash(1))
				assert.NoError(t, r.WaitUntil(r.ctx, 0, func() bool { return r.state().Leader == 2 }))
			}
			return nil
		})
		r.produce(r.client(), "a")
		assert.Equal(t, []int64{2, 1}, []int64{int64(r.state().Leader), r.state().HW})
	}
	inBubble(t, isrsim.Config{}, test)
	test(t, overTCP(t, isrsim.Config{}))
}

func TestAHookThatGoesWrongEndsOnlyItsConnection(t *testing.T) {
	guarded(t, isrsim.Config{}, wire.Options{}, func(t *testing.T, r *rig, log *serverLog) {
		r.Intercept(func(request wire.Request) kmsg.Response {
			switch request.Body.(type) {
			case *kmsg.FetchRequest:
				return &kmsg.ProduceResponse{}
			case *kmsg.HeartbeatRequest:
				<-t.Context().Done()
			}
			return nil
		})
		r.dial(1).send(&kmsg.HeartbeatRequest{})
		c := r.dial(1)
		c.send(fetchRequest())
		_, err := c.next()
		assert.ErrorIs(t, err, io.EOF)
		assert.Contains(t, log.String(), "answered Fetch with *kmsg.ProduceResponse")
		assert.EqualValues(t, 1, r.dial(1).leader())
	})
}
