package wire_test

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

const password = "hunter2, ß="

// serverLog is what a server has said.
type serverLog struct {
	mu   sync.Mutex
	text string
}

func (l *serverLog) printf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text += fmt.Sprintf(format+"\n", args...)
}

func (l *serverLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text
}

// guarded runs a test in a bubble, and requires that the password was never logged or saved.
func guarded(t *testing.T, config isrsim.Config, options wire.Options, test func(*testing.T, *rig, *serverLog)) {
	synctest.Test(t, func(t *testing.T) {
		log := &serverLog{}
		options.InMemory, options.Logf = true, log.printf
		r := newRig(t, wire.ForTestWith(t, config, options))
		test(t, r, log)
		assert.NotContains(t, log.String(), "hunter2")
		if saved, err := r.Scenario(r.ctx); saved != nil {
			assert.NotContains(t, saved.String(), "hunter2")
		} else {
			assert.ErrorContains(t, err, "transaction")
		}
	})
}

func (r *rig) overTLS(config *tls.Config) kgo.Opt {
	return kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := r.Dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		config := config.Clone()
		config.ServerName, _, _ = net.SplitHostPort(address)
		return tls.Client(conn, config), nil
	})
}

func authority(t *testing.T, clientName string) (server, client *tls.Config) {
	ca, err := wire.NewCA()
	require.NoError(t, err)
	server, err = ca.Server()
	require.NoError(t, err)
	client, err = ca.Client(clientName)
	require.NoError(t, err)
	return server, client
}

func TestTLSAndSCRAMThroughAFailover(t *testing.T) {
	server, client := authority(t, "")
	r := newRig(t, wire.ForTestWith(t, isrsim.Config{}, wire.Options{TLS: server, Users: map[string]string{"alice": password}}))
	production := []kgo.Opt{kgo.Dialer(nil), kgo.DialTLSConfig(client), kgo.SASL(scram.Auth{User: "alice", Pass: password}.AsSha512Mechanism())}
	producer := r.client(production...)
	r.produce(producer, "a", strings.Repeat("b", 100_000))
	r.must(r.orders.Leader().Crash())
	r.untilLeader(2)
	r.produce(producer, "c")
	assert.Len(t, r.poll(r.consumer(production...), 3), 3)
}

func TestAJumpComesAfterWhatHasArrivedOverTLS(t *testing.T) {
	server, client := authority(t, "")
	r := newRig(t, wire.ForTestWith(t, isrsim.Config{}, wire.Options{TLS: server}))
	client.ServerName = "localhost"
	c := r.dial(1)
	c.Conn = tls.Client(c.Conn, client)
	for round := range int64(20) {
		for range 5 {
			c.send(produceRequest(0, batchOf("a")))
		}
		r.must(r.Wait(r.ctx, time.Second))
		require.Equal(t, 5*(round+1), r.state().HW)
	}
}

func TestMutualTLSNamesTheUser(t *testing.T) {
	server, alice := authority(t, "alice")
	_, stranger := authority(t, "alice")
	server.ClientAuth = tls.RequireAndVerifyClientCert
	options := wire.Options{TLS: server, ACLs: []wire.ACL{{User: "CN=alice", Allow: "write", Topic: topic}}}
	guarded(t, isrsim.Config{}, options, func(t *testing.T, r *rig, log *serverLog) {
		r.produce(r.client(r.overTLS(alice)), "a")
		assert.ErrorContains(t, r.client(r.overTLS(&tls.Config{RootCAs: alice.RootCAs})).Ping(r.ctx), "certificate required")
		assert.ErrorContains(t, r.client(r.overTLS(stranger)).Ping(r.ctx), "unknown authority")
		assert.ErrorContains(t, r.client().Ping(r.ctx), "tls")
		assert.Contains(t, log.String(), "the client speaks plaintext")
		assert.Contains(t, log.String(), "didn't provide a certificate")
	})
}

func TestSASL(t *testing.T) {
	guarded(t, isrsim.Config{}, wire.Options{Users: map[string]string{"a,l=ice": password}}, func(t *testing.T, r *rig, log *serverLog) {
		logins := func(user, pass string) []kgo.Opt {
			auth := scram.Auth{User: user, Pass: pass}
			return []kgo.Opt{kgo.SASL(plain.Auth{User: user, Pass: pass}.AsMechanism()), kgo.SASL(auth.AsSha256Mechanism()), kgo.SASL(auth.AsSha512Mechanism())}
		}
		for _, login := range logins("a,l=ice", password) {
			r.produce(r.client(login), "a")
		}
		for _, login := range append(logins("a,l=ice", password+"!"), logins(password, "swapped")...) {
			err := r.client(login).Ping(r.ctx)
			require.ErrorIs(t, err, kerr.SaslAuthenticationFailed)
			assert.NotContains(t, err.Error(), "hunter2")
		}
		assert.ErrorIs(t, r.client(kgo.SASL(oauth.Auth{Token: password}.AsMechanism())).Ping(r.ctx), kerr.UnsupportedSaslMechanism)
		assert.ErrorContains(t, r.client().Ping(r.ctx), "SASL")
		assert.Contains(t, log.String(), "takes only clients that log in with SASL")
		assert.Contains(t, log.String(), `the password of "a,l=ice" is wrong`)
	})
}

func TestALoginAfterTheOldestHandshakeHasNoRequestAroundIt(t *testing.T) {
	guarded(t, isrsim.Config{}, wire.Options{Users: map[string]string{"alice": password}}, func(t *testing.T, r *rig, _ *serverLog) {
		login := func(pass string) (*raw, error) {
			c, message := r.dial(1), "\x00alice\x00"+pass
			require.Zero(t, ask[*kmsg.SASLHandshakeResponse](c, &kmsg.SASLHandshakeRequest{Mechanism: "PLAIN"}).ErrorCode)
			_, err := c.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...))
			r.must(err)
			_, err = c.next()
			return c, err
		}
		c, err := login(password)
		r.must(err)
		assert.EqualValues(t, 1, c.leader())
		_, err = login("wrong")
		assert.ErrorIs(t, err, io.EOF)
	})
}

func TestNoSecretSettingIsShownOrSaved(t *testing.T) {
	config := isrsim.Config{Settings: kafka.Settings{"ssl.key.password": password, "sasl.jaas.config": password}}
	guarded(t, config, wire.Options{}, func(t *testing.T, r *rig, _ *serverLog) {
		r.must(r.ConfigureBroker(r.ctx, 1, kafka.Settings{"ssl.keystore.password": password}), r.ConfigureBroker(r.ctx, 1, kafka.Settings{"ssl.keystore.key": password}))
		described, err := r.admin().DescribeBrokerConfigs(r.ctx, 1)
		r.must(err)
		sensitive := 0
		for _, setting := range described[0].Configs {
			if assert.NotContains(t, setting.MaybeValue(), "hunter2"); setting.Sensitive {
				sensitive++
			}
		}
		assert.Equal(t, 2, sensitive)
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]wire.Options{
		"no certificate":          {TLS: &tls.Config{}},
		"a name and a password":   {Users: map[string]string{"alice": ""}},
		`no operation "reed"`:     {ACLs: []wire.ACL{{User: "a", Allow: "reed", Topic: "t"}}},
		"an ACL needs a user":     {ACLs: []wire.ACL{{User: "a", Allow: "read"}}},
		"only at the end":         {ACLs: []wire.ACL{{User: "a", Allow: "read", Topic: "*-dlq"}}},
		"without a protocol":      {Advertise: "PLAINTEXT://localhost:9092"},
		`them, not "9092"`:        {Advertise: "9092"},
		"each of the 3 brokers":   {Advertise: "a:1,b:2"},
		"must be HOST, HOST:PORT": {Advertise: "a:65535"},
	} {
		options.InMemory = true
		_, err := wire.New(isrsim.Config{}, options)
		assert.ErrorIs(t, err, isrsim.ErrInvalid, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestClientsAreToldTheAdvertisedAddresses(t *testing.T) {
	r := newRig(t, wire.ForTestWith(t, isrsim.Config{}, wire.Options{Advertise: "kafka.invalid:19092"}))
	assert.Equal(t, []string{"kafka.invalid:19092", "kafka.invalid:19093", "kafka.invalid:19094"}, r.Addrs())
	r.must(r.Advertise("a.invalid:3, b.invalid:2,[::1]:1"))
	var told []string
	for _, b := range ask[*kmsg.MetadataResponse](r.dial(1), &kmsg.MetadataRequest{Version: 12}).Brokers { // Dial goes to the real port
		told = append(told, fmt.Sprint(b.Host, " ", b.Port))
	}
	assert.Equal(t, []string{"a.invalid 3", "b.invalid 2", "::1 1"}, told)
}
