// Package live reads from a running Kafka cluster all that its tools would print. It only ever
// reads, and no password that it is given is in anything that it returns.
package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
)

// Cluster is a connection to a running cluster.
type Cluster struct {
	client  *kgo.Client
	admin   *kadm.Client
	address snapshot.Address
	config  *config
	// patience is how long one question may take.
	patience time.Duration
	// Pause, unless nil, stands in for the wait between two looks at the logs, and returns the time that has passed.
	Pause func(time.Duration) time.Duration
}

// Open checks the addresses and the file, which may be "", as Kafka's tools take them. It does not connect yet.
func Open(bootstrap, commandConfig string) (*Cluster, error) {
	var seeds []string
	for seed := range strings.SplitSeq(bootstrap, ",") {
		if _, address, ok := strings.Cut(seed, "://"); ok { // a listener's name, which Kafka's tools allow
			seed = address
		}
		host, port, err := net.SplitHostPort(strings.TrimSpace(seed))
		if n, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || n == 0 || host == "" || strings.Contains(host, "@") {
			return nil, errors.New("--bootstrap-server takes HOST:PORT, or several with commas between them; credentials go in --command-config")
		}
		seeds = append(seeds, net.JoinHostPort(host, port))
	}
	c := &Cluster{address: snapshot.Address{Bootstrap: strings.Join(seeds, ","), CommandConfig: commandConfig}}
	var options []kgo.Opt
	var err error
	if c.config, err = readConfig(commandConfig); err == nil {
		options, c.patience, err = c.config.options()
	}
	if err != nil {
		return nil, fmt.Errorf("--command-config %s: %w", commandConfig, err)
	}
	c.client, err = kgo.NewClient(append(options, kgo.SeedBrokers(seeds...), kgo.DisableClientMetrics(), kgo.DialTimeout(c.patience/3),
		kgo.MetadataMinAge(10*time.Millisecond), kgo.RequestRetries(len(seeds)+1), kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
		kgo.RequestTimeoutOverhead(min(c.patience, 15*time.Minute)), kgo.BrokerMaxReadBytes(1<<30))...)
	if err != nil {
		return nil, err
	}
	c.admin = kadm.NewClient(c.client)
	return c, nil
}

// Close ends the connections.
func (c *Cluster) Close() { c.client.Close() }

// reading is one snapshot while it is filled, with its account.
type reading struct {
	*Cluster
	*snapshot.Snapshot
	ctx     context.Context
	at      time.Time
	account snapshot.Input
	// served is set if the cluster is a simulated one, of package wire.
	served bool
	// versions is what each broker that answers can be asked.
	versions kadm.BrokersApiVersions
}

// Read returns the cluster's state. If a replica is catching up it takes a few seconds, to see how fast the logs grow.
func (c *Cluster) Read(ctx context.Context) (*snapshot.Snapshot, error) {
	r, err := c.look(ctx)
	if err == nil {
		r, err = c.measure(r)
	}
	if err != nil {
		return nil, err
	}
	r.readRelease()
	r.readELR()
	r.readTopicSettings()
	r.readBrokerSettings()
	r.doubtThrottledLinks()
	r.readQuorum()
	r.readGroups()
	if r.Inputs = []snapshot.Input{r.account}; c.address.CommandConfig != "" {
		r.Inputs = append(r.Inputs, c.config.account(c.address.CommandConfig))
	}
	return r.Snapshot, ctx.Err()
}

// ask bounds one question. The client gives up on an address that hangs up at once, as a proxy does for a dead broker, so the others get their turn here.
func ask[T any](r *reading, question func(context.Context) (T, error)) (answer T, err error) {
	ctx, cancel := context.WithTimeout(r.ctx, r.patience)
	defer cancel()
	for range 1 + strings.Count(r.address.Bootstrap, ",") {
		answer, err = question(ctx)
		if _, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err); !hungUp {
			break
		}
	}
	return answer, err
}

// answering returns a broker that is known to answer.
func (r *reading) answering() *kgo.Broker { return r.client.Broker(int(r.versions.Sorted()[0].NodeID)) }

func (r *reading) took(format string, args ...any) {
	r.account.Read = append(r.account.Read, fmt.Sprintf(format, args...))
}

func (r *reading) pass(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.account.PassedOver, text) {
		r.account.PassedOver = append(r.account.PassedOver, text)
	}
}

func (r *reading) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// miss says why something could not be read. permission is the one that it takes.
func (r *reading) miss(what, permission string, err error) {
	if denied(err) {
		r.pass("%s, for want of the permission %s", what, permission)
	} else {
		r.pass("%s: %s", what, explain(err))
	}
}

func denied(err error) bool {
	_, is := errors.AsType[*kadm.AuthError](err)
	return is || errors.Is(err, kerr.ClusterAuthorizationFailed) || errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.GroupAuthorizationFailed)
}

// explain gives only the code of a broker's error, since its text could repeat what was sent.
func explain(err error) string {
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		return refusal.Message
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer within request.timeout.ms"
	}
	return phrase.Printable(err.Error())
}

// unreachable says what is most likely wrong when the first question fails.
func (c *Cluster) unreachable(err error) error {
	why, advice := explain(err), ""
	switch refused, _ := errors.AsType[*net.OpError](err); {
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		advice = "check the username and password of sasl.jaas.config"
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		advice = "the brokers do not offer that sasl.mechanism"
	case strings.Contains(why, "unknown authority"):
		advice = "give the brokers' CA in ssl.truststore.location"
	case strings.Contains(why, "certificate required"):
		advice = "the brokers want a client's certificate, from ssl.keystore.location"
	case refused != nil && refused.Op == "dial", strings.Contains(why, "x509"):
	default:
		advice = fmt.Sprintf("is the listener's security.protocol %s? If not, set it in --command-config", c.config.protocol())
	}
	if advice != "" {
		why += ": " + advice
	}
	return fmt.Errorf("cannot read the cluster at %s: %s", c.address.Bootstrap, why)
}
