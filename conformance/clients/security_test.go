package clients

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	kafkago "github.com/segmentio/kafka-go"
	kafkagosasl "github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	kafkagoscram "github.com/segmentio/kafka-go/sasl/scram"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xdg-go/scram"
)

const password = "hunter2"

// secured is an "isrsim serve" with mutual TLS, SASL and ACLs. alice may use the topic and the group, and bob may only see the topic.
type secured struct {
	bootstrap, ca, client string
	tls                   *tls.Config
}

// A login is a mechanism, a user and a password.
type login struct{ mechanism, user, password string }

// outcomes are what each client must report, in its own words. Empty is success.
type outcomes struct{ wrongPassword, deniedTopic, deniedGroup, unknownMechanism string }

func (o outcomes) check(t *testing.T, mechanisms []string, produce, consume func(login) error) {
	for _, mechanism := range mechanisms {
		require.NoError(t, produce(login{mechanism, "alice", password}), mechanism)
	}
	last := mechanisms[len(mechanisms)-1]
	require.NoError(t, consume(login{last, "alice", password}))
	assert.ErrorContains(t, produce(login{last, "alice", "wrong"}), o.wrongPassword)
	assert.ErrorContains(t, produce(login{last, "bob", password}), o.deniedTopic)
	assert.ErrorContains(t, consume(login{last, "bob", password}), o.deniedGroup)
	assert.ErrorContains(t, produce(login{"OAUTHBEARER", "alice", password}), o.unknownMechanism)
}

func TestProductionsConfigurationConnects(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute) // it outlasts the server's clean-up
	t.Cleanup(cancel)
	dir := t.TempDir()
	s := secured{ca: filepath.Join(dir, "ca.pem"), client: filepath.Join(dir, "client.pem")}
	s.bootstrap, _ = serve(ctx, t, "topic orders replicas=1,2,3", "--tls-dir", dir, "--mutual-tls", "--set", "group.initial.rebalance.delay.ms=0",
		"--user", "alice="+password, "--user", "bob="+password, "--user", "admin="+password, "--super-user", "admin",
		"--acl", "alice allow=read,write topic=orders group=billing*", "--acl", "bob allow=describe topic=orders")
	pair, err := tls.LoadX509KeyPair(s.client, s.client)
	require.NoError(t, err)
	ca, err := os.ReadFile(s.ca)
	require.NoError(t, err)
	s.tls = &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{pair}}
	require.True(t, s.tls.RootCAs.AppendCertsFromPEM(ca))

	for name, test := range map[string]func(context.Context, *testing.T){"sarama": s.sarama, "kafka-go": s.kafkaGo, "kcat": s.kcat, "java": s.java} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(ctx, t)
		})
	}
}

type saramaSCRAM struct {
	*scram.ClientConversation
	hash scram.HashGeneratorFcn
}

func (s *saramaSCRAM) Begin(user, password, actsAs string) error {
	client, err := s.hash.NewClient(user, password, actsAs)
	if err == nil {
		s.ClientConversation = client.NewConversation()
	}
	return err
}

type saramaToken struct{}

func (saramaToken) Token() (*sarama.AccessToken, error) { return &sarama.AccessToken{Token: "t"}, nil }

func (s secured) sarama(ctx context.Context, t *testing.T) {
	configure := func(l login) *sarama.Config {
		c := sarama.NewConfig()
		c.Producer.Return.Successes, c.Consumer.Offsets.Initial, c.Metadata.Retry.Max = true, sarama.OffsetOldest, 0
		c.Net.TLS.Enable, c.Net.TLS.Config = true, s.tls
		sasl := &c.Net.SASL
		sasl.Enable, sasl.Mechanism, sasl.User, sasl.Password, sasl.TokenProvider = true, sarama.SASLMechanism(l.mechanism), l.user, l.password, saramaToken{}
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient {
			return &saramaSCRAM{hash: map[string]scram.HashGeneratorFcn{"SCRAM-SHA-256": scram.SHA256, "SCRAM-SHA-512": scram.SHA512}[l.mechanism]}
		}
		return c
	}
	addrs := strings.Split(s.bootstrap, ",")
	outcomes{"SASL Authentication failed", "not authorized to access this topic", "not authorized to access this group", "does not support the requested SASL mechanism"}.check(t,
		[]string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"},
		func(l login) error {
			producer, err := sarama.NewSyncProducer(addrs, configure(l))
			if errors.Is(err, sarama.ErrOutOfBrokers) { // only the broker's own handle keeps the cause
				broker := sarama.NewBroker(addrs[0])
				require.NoError(t, broker.Open(configure(l)))
				_, cause := broker.Connected()
				return errors.Join(err, cause)
			} else if err != nil {
				return err
			}
			defer func() { assert.NoError(t, producer.Close()) }()
			_, _, err = producer.SendMessage(&sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder("a")})
			return err
		},
		func(l login) error {
			member, err := sarama.NewConsumerGroup(addrs, "billing-sarama", configure(l))
			require.NoError(t, err)
			defer func() { assert.NoError(t, member.Close()) }()
			ctx, enough := context.WithCancel(ctx)
			defer enough()
			return member.Consume(ctx, []string{topic}, firstMessage{&saramaHandler{}, enough})
		})
}

type firstMessage struct {
	*saramaHandler
	enough func()
}

func (h firstMessage) ConsumeClaim(_ sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	<-claim.Messages()
	h.enough()
	return nil
}

type kafkaGoToken struct{ plain.Mechanism }

func (kafkaGoToken) Name() string { return "OAUTHBEARER" }

func (s secured) kafkaGo(ctx context.Context, t *testing.T) {
	mechanism := func(l login) kafkagosasl.Mechanism {
		switch l.mechanism {
		case "PLAIN":
			return plain.Mechanism{Username: l.user, Password: l.password}
		case "OAUTHBEARER":
			return kafkaGoToken{}
		}
		m, err := kafkagoscram.Mechanism(map[string]kafkagoscram.Algorithm{"SCRAM-SHA-256": kafkagoscram.SHA256, "SCRAM-SHA-512": kafkagoscram.SHA512}[l.mechanism], l.user, l.password)
		require.NoError(t, err)
		return m
	}
	addrs := strings.Split(s.bootstrap, ",")
	outcomes{"SASL Authentication Failed", "Topic Authorization Failed", "Group Authorization Failed", "Unsupported SASL Mechanism"}.check(t,
		[]string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"},
		func(l login) error {
			transport := &kafkago.Transport{TLS: s.tls, SASL: mechanism(l)}
			defer transport.CloseIdleConnections()
			writer := &kafkago.Writer{Addr: kafkago.TCP(addrs...), Transport: transport, Topic: topic, RequiredAcks: kafkago.RequireAll, BatchSize: 1}
			defer func() { assert.NoError(t, writer.Close()) }()
			return writer.WriteMessages(ctx, kafkago.Message{Value: []byte("a")})
		},
		func(l login) error {
			reader := kafkago.NewReader(kafkago.ReaderConfig{
				Brokers: addrs, Dialer: &kafkago.Dialer{TLS: s.tls, SASLMechanism: mechanism(l)}, GroupID: "billing-kafka-go", Topic: topic,
				MaxWait: 200 * time.Millisecond, MaxAttempts: 1,
			})
			defer func() { assert.NoError(t, reader.Close()) }()
			_, err := reader.ReadMessage(ctx)
			return err
		})
}

// said is a program's output, as an error.
type said string

func (s said) Error() string { return string(s) }

// try fails if the program does, or says that it has met an error. Some only say so.
func try(ctx context.Context, stdin string, args ...string) error {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin = strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "ERROR") {
		return said(out)
	}
	return nil
}

func (s secured) kcat(ctx context.Context, t *testing.T) {
	need(t, "kcat")
	kcat := func(l login, args ...string) error {
		return try(ctx, "a\n", slices.Concat([]string{
			"kcat", "-b", s.bootstrap, "-X", "security.protocol=SASL_SSL", "-X", "ssl.ca.location=" + s.ca, "-X", "ssl.certificate.location=" + s.client,
			"-X", "ssl.key.location=" + s.client, "-X", "sasl.mechanism=" + l.mechanism, "-X", "sasl.username=" + l.user, "-X", "sasl.password=" + l.password,
			"-X", "enable.sasl.oauthbearer.unsecure.jwt=true", "-X", "sasl.oauthbearer.config=principal=alice",
		}, args)...)
	}
	produce := func(l login) error { return kcat(l, "-P", "-t", topic, "-X", "message.timeout.ms=20000") }
	outcomes{"Authentication failed", "Topic authorization failed", "Group authorization failed", "Unsupported SASL mechanism"}.check(t, []string{"PLAIN"}, produce,
		func(l login) error {
			return kcat(l, "-X", "auto.offset.reset=earliest", "-c", "1", "-G", "billing-kcat", topic)
		})
	if err := produce(login{"SCRAM-SHA-512", "alice", password}); err != nil { // examples/python has a new librdkafka
		assert.ErrorContains(t, err, "librdkafka before 2.6.1")
	}
}

func (s secured) java(ctx context.Context, t *testing.T) {
	if testing.Short() {
		t.Skip("it starts eight JVMs")
	}
	java := tools(ctx, t, s.bootstrap)
	properties := func(l login) string {
		module := map[string]string{
			"PLAIN": "plain.PlainLoginModule required", "SCRAM-SHA-512": "scram.ScramLoginModule required",
			"OAUTHBEARER": `oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="alice"`,
		}[l.mechanism]
		return write(t, strings.Join([]string{
			"security.protocol=SASL_SSL", "ssl.truststore.type=PEM", "ssl.truststore.location=" + s.ca, "ssl.keystore.type=PEM", "ssl.keystore.location=" + s.client,
			"sasl.mechanism=" + l.mechanism, "sasl.jaas.config=org.apache.kafka.common.security." + module + ` username="` + l.user + `" password="` + l.password + `";`,
		}, "\n"))
	}
	produce := func(l login) error {
		return try(ctx, "a\n", java("ConsoleProducer", "--topic orders --command-config "+properties(l))...)
	}
	outcomes{"SaslAuthenticationException", "AuthorizationException", "GroupAuthorizationException", "UnsupportedSaslMechanismException"}.check(t, []string{"SCRAM-SHA-512"}, produce,
		func(l login) error {
			return try(ctx, "", java("consumer.ConsoleConsumer", "--topic orders --from-beginning --max-messages 1 --group billing-java --command-config "+properties(l))...)
		})
	acls := "--command-config " + properties(login{"PLAIN", "admin", password})
	run(ctx, t, "", java("AclCommand", acls+" --add --allow-principal User:carol --producer --topic refunds")...)
	assert.Contains(t, run(ctx, t, "", java("AclCommand", acls+" --list --topic refunds")...), "principal=User:carol, host=*, operation=WRITE, permissionType=ALLOW")
}
