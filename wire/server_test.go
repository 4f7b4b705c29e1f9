package wire_test

import (
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

// bothWays runs a test over TCP and in memory.
func bothWays(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("tcp", func(t *testing.T) { test(t, overTCP(t, isrsim.Config{})) })
	t.Run("memory", func(t *testing.T) { inBubble(t, isrsim.Config{}, test) })
}

func TestABrokerThatIsDownRefusesConnections(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		addrs := r.Addrs()
		for name, end := range map[string]func(kafka.BrokerID) error{
			"crash": r.Crash, "poweroff": r.PowerOff, "stop": func(id kafka.BrokerID) error { return r.Stop(r.ctx, id) },
		} {
			c := r.dial(2)
			c.leader()
			r.must(end(2))
			_, err := r.Dial(r.ctx, "tcp", r.Addr(2))
			require.ErrorIs(t, err, syscall.ECONNREFUSED, name)
			_, err = c.next()
			require.Error(t, err, name)
			require.NotErrorIs(t, err, os.ErrDeadlineExceeded, name)

			r.must(r.Start(2), r.Wait(r.ctx, time.Minute))
			assert.Equal(t, int32(1), r.dial(2).leader(), name)
			assert.Equal(t, addrs, r.Addrs())
		}
	})
}

func TestABrokerThatIsPausedOrCutOffHangs(t *testing.T) {
	inBubble(t, isrsim.Config{}, func(t *testing.T, r *rig) {
		r.must(r.Pause(2), r.Cut(3, kafka.Clients))
		request, conns := &kmsg.ApiVersionsRequest{}, []*raw{r.dial(2), r.dial(3)}
		for _, c := range conns {
			c.send(request)
			r.must(c.SetReadDeadline(time.Now().Add(3 * time.Second)))
			_, err := c.next()
			require.ErrorIs(t, err, os.ErrDeadlineExceeded)
			r.must(c.SetReadDeadline(time.Time{}))
		}
		r.must(r.Resume(2), r.Heal())
		for _, c := range conns {
			assert.NotEmpty(t, c.receive(request).(*kmsg.ApiVersionsResponse).ApiKeys)
		}
	})
}

func TestAJumpFirstTakesInWhatHasBeenReceived(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		old := r.dial(1)
		for i := range int64(50) {
			r.dial(1).send(produceRequest(-1, batchOf("on a new connection")))
			old.send(produceRequest(0, batchOf("on an old one")))
			r.must(r.Wait(r.ctx, time.Second))
			require.Equal(t, 2*(i+1), r.state().HW)
		}
	})
}

func TestAnAddedBrokerGetsAPort(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		r.must(r.AddBroker(r.ctx, 7, "east"))
		require.Len(t, r.Addrs(), 4)
		added := ask[*kmsg.MetadataResponse](r.dial(7), &kmsg.MetadataRequest{Version: 12}).Brokers[3]
		assert.Equal(t, "east", *added.Rack)
		assert.Contains(t, r.Addr(7), added.Host)
	})
}

func TestClosingTheClusterEndsItsServer(t *testing.T) {
	bothWays(t, func(t *testing.T, r *rig) {
		c := r.dial(1)
		c.leader()
		r.must(r.Cluster.Close())
		_, err := c.next()
		require.Error(t, err)
		assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	})
}

func TestAListenerMayCloseTheServer(t *testing.T) {
	inBubble(t, isrsim.Config{Latency: isrsim.NoLatency}, func(t *testing.T, r *rig) {
		r.Listen(func(e event.Event) {
			if _, ok := e.(*event.Appended); ok {
				assert.NoError(t, r.Close())
			}
		})
		c := r.dial(1)
		c.send(produceRequest(-1, batchOf("a")))
		_, err := c.next()
		require.ErrorIs(t, err, io.EOF)
	})
}

func TestServeRefusesWhatCannotWork(t *testing.T) {
	manual, err := isrsim.New(isrsim.Config{})
	require.NoError(t, err)
	defer manual.Close()
	_, err = wire.Serve(manual, wire.Options{})
	require.ErrorContains(t, err, "Paced")

	for _, listen := range []string{"9092", "127.0.0.1:x", "127.0.0.1:65535"} {
		_, err = wire.New(isrsim.Config{}, wire.Options{Listen: listen})
		require.ErrorIs(t, err, isrsim.ErrInvalid, listen)
	}
	r := overTCP(t, isrsim.Config{})
	_, err = wire.New(isrsim.Config{Brokers: 1}, wire.Options{Listen: r.Addr(1)})
	require.ErrorIs(t, err, syscall.EADDRINUSE)
	_, err = r.Dial(r.ctx, "tcp", "broker-9.invalid:9092")
	require.ErrorContains(t, err, "the brokers are at")
}

func TestPortsAreOnLoopbackUnlessToldOtherwise(t *testing.T) {
	for advertise, want := range map[string]string{"": "127.0.0.1", "kafka.invalid": "kafka.invalid"} {
		s, err := wire.New(isrsim.Config{}, wire.Options{Advertise: advertise})
		require.NoError(t, err)
		host, _, err := net.SplitHostPort(s.Addr(1))
		require.NoError(t, err)
		assert.Equal(t, want, host)
		require.NoError(t, s.Close())
	}
}

func TestAClusterThatWasUsedBeforeItWasServedCannotBeSaved(t *testing.T) {
	cluster, err := isrsim.New(isrsim.Config{Paced: true})
	require.NoError(t, err)
	defer cluster.Close()
	require.NoError(t, cluster.Crash(1))
	s, err := wire.Serve(cluster, wire.Options{InMemory: true})
	require.NoError(t, err)
	_, err = s.Scenario(t.Context())
	require.ErrorContains(t, err, "before it was served")
}
