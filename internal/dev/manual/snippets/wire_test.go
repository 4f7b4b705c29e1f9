package snippets_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire"
)

func produceOne(t *testing.T, s *wire.Server, options ...kgo.Opt) error {
	_, err := s.CreateTopic(t.Context(), "orders", isrsim.Topic{})
	require.NoError(t, err)
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(s.Addrs()...), kgo.DisableIdempotentWrite())...)
	require.NoError(t, err)
	defer client.Close()
	return client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders"}).FirstErr()
}

func TestAUserWhoMayOnlyRead(t *testing.T) {
	ca, err := wire.NewCA()
	require.NoError(t, err)
	serverTLS, err := ca.Server()
	require.NoError(t, err)
	s := wire.ForTestWith(t, isrsim.Config{}, wire.Options{
		TLS:   serverTLS,
		Users: map[string]string{"billing": "secret"},
		ACLs:  []wire.ACL{{User: "billing", Allow: "read", Topic: "orders", Group: "billing"}},
	})
	clientTLS, err := ca.Client("")
	require.NoError(t, err)
	login := kgo.SASL(scram.Auth{User: "billing", Pass: "secret"}.AsSha512Mechanism())
	assert.ErrorIs(t, produceOne(t, s, kgo.DialTLSConfig(clientTLS), login), kerr.TopicAuthorizationFailed)
}

func TestAHookRefusesACarelessProducer(t *testing.T) {
	s := wire.ForTest(t, isrsim.Config{})
	s.Intercept(func(r wire.Request) kmsg.Response {
		if produce, ok := r.Body.(*kmsg.ProduceRequest); ok && produce.Acks != -1 {
			return r.Refuse(kafka.ErrInvalidRequiredAcks)
		}
		return nil
	})
	assert.ErrorIs(t, produceOne(t, s, kgo.RequiredAcks(kgo.LeaderAck())), kerr.InvalidRequiredAcks)
}
