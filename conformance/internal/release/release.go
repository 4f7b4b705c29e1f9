// Package release is what the runner needs from each version of Kafka. Signals, cuts,
// disks, reading logs and counting lost records are the same for all, and are the runner's.
package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/isrsim/isrsim/conformance/internal/proxy"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

// Release is one version of Kafka with one kind of metadata store.
type Release interface {
	// Install fetches what it needs, keeps that in a directory of its own, and returns Java's version.
	Install(ctx context.Context, dir string) (java string, err error)
	// Short returns timeouts that make scenarios quick, and leave room for a busy host.
	Short() kafka.Settings
	// Deploy returns the version's side of one cluster. No process runs yet.
	Deploy(site *Site) Deployment
}

// Deployment is the version's side of one cluster.
type Deployment interface {
	// Launch prepares a node's directory, which may be blank, and returns the command line that runs the node.
	Launch(ctx context.Context, node Node) ([]string, error)
	// Store returns what the metadata store holds now. It is polled, and must work whatever is cut or down.
	Store(ctx context.Context) (Store, error)
	// Serving reports whether a running node answers requests.
	Serving(ctx context.Context, node Node) bool
	// Encode returns a produce request's version, and its records in the format that goes with that.
	Encode(records []log.Record) (version int16, encoded []byte)
	// Offsets asks a running broker for a replica's HW and log start. A HW of -1 says that it has no such replica.
	Offsets(ctx context.Context, broker Node, tp kafka.TopicPartition, leo int64) (hw, start int64, err error)
	// Administer carries out a command about topics, settings, elections or reassignment, or a show.
	// It returns a [Skip] for one that it cannot.
	Administer(ctx context.Context, command script.Command) (Answer, error)
	// Describe returns what kafka-topics --describe prints with a filter, such as --unavailable-partitions.
	Describe(ctx context.Context, filter string) (string, error)
	// Client returns how to run a program on the release's Java client, or a [Skip] if groups are beyond the runner.
	Client() (Java, error)
}

// Reusable is a Deployment whose cluster can run one scenario after another.
type Reusable interface {
	// Empty removes every topic and dynamic setting. It returns a [Skip] if a used cluster could still behave differently.
	Empty(ctx context.Context) error
}

// Reporter is a Deployment that can tell the defaults of its settings.
type Reporter interface {
	// Defaults has nil for a setting without a default, or one that the cluster sets.
	Defaults(ctx context.Context) (map[kafka.Scope]map[string]*string, error)
}

// Site is the runner's side of one cluster.
type Site struct {
	// Dir is for any files of the cluster's.
	Dir     string
	Cluster *script.Cluster
	Profile *kafka.Profile
	// Files has the text of those that the scenario names.
	Files   map[string]string
	Quorum  Node
	Brokers []Node
	// Reachable returns the brokers that run, and are cut from neither the clients nor the store.
	Reachable func() []Node
	// Tool runs a command line on the clients' node. An exit status other than 0 is an *exec.ExitError.
	Tool func(ctx context.Context, args []string) (stdout, stderr string, err error)
}

// Node is a broker, or the metadata store.
type Node struct {
	ID   kafka.BrokerID
	Rack string
	// Dir is its disk. For a broker that is the first of Dirs, its log directories.
	Dir  string
	Dirs []string
	// Port is where it listens, and Advertised is the proxy that other nodes must use.
	Port, Advertised int
}

// Direct is the address at which the runner observes the node, which no cut affects.
func (n Node) Direct() string { return proxy.Address(n.Port) }

// Address is where other nodes and clients reach it.
func (n Node) Address() string { return proxy.Address(n.Advertised) }

// Store is the metadata store's view of the cluster.
type Store struct {
	Partitions map[kafka.TopicPartition]kafka.PartitionState
	// Live has the brokers that are registered and not fenced.
	Live       map[kafka.BrokerID]bool
	Controller kafka.BrokerID
	// Changes has every change of a partition so far. ZooKeeper keeps none.
	Changes []Change
}

// Change is one of a partition's state.
type Change struct {
	Partition kafka.TopicPartition
	Old, New  kafka.PartitionState
}

// Count returns how many partitions a topic has.
func (s Store) Count(topic string) (n int) {
	for tp := range s.Partitions {
		if tp.Topic == topic {
			n++
		}
	}
	return n
}

// Answer is how an admin command went.
type Answer struct {
	Error kafka.Error
	// Output is what one of Kafka's own tools printed, if one was used.
	Output string
}

// Skip is the error of a command that cannot be carried out, and says why.
type Skip string

func (s Skip) Error() string { return string(s) }

// Properties spells settings as a Java properties file. Later layers win.
func Properties(layers ...kafka.Settings) []byte {
	all := kafka.Settings{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	var text strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		fmt.Fprintf(&text, "%s=%s\n", escape.Replace(name), escape.Replace(all[name]))
	}
	return []byte(text.String())
}

// Await polls until done says so. Once the time is up, its error wraps [context.DeadlineExceeded].
func Await(ctx context.Context, within time.Duration, what string, done func() (bool, error)) error {
	for deadline := time.Now().Add(within); ; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %v for %s: %w", within, what, context.DeadlineExceeded)
		}
		if err := Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
