package isrsim

import (
	"time"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// Config describes a cluster. The zero Config is three brokers of [kafka.DefaultVersion] with Kafka's defaults.
type Config struct {
	// Kafka is the release, from "0.8.2" on. A short one, such as "2.8", is the last of its line.
	Kafka string
	// Metadata defaults to ZooKeeper before 3.3, and to KRaft from then on.
	Metadata kafka.MetadataMode

	// Brokers is how many there are, with ids from 1. IDs names them instead.
	Brokers int
	IDs     []kafka.BrokerID
	// Racks is empty, or has a rack for each broker in order.
	Racks []string
	// Controller is the first controller under ZooKeeper. Zero is the lowest id.
	Controller kafka.BrokerID
	// Chroot prefixes every ZooKeeper path, as in "/kafka".
	Chroot string

	// Settings are every broker's, by Kafka's names. A topic's setting here is the
	// default for topics, and "rule.NAME" switches a rule "on" or "off".
	Settings kafka.Settings

	// Seed decides every random choice: jitter, packet loss, placement and races.
	Seed uint64
	// Latency is the time that a message takes one way. Zero is 0.5 ms: for none, use [NoLatency].
	Latency time.Duration
	// Bandwidth is each broker's, in bytes a second each way. Zero is no limit.
	Bandwidth int64

	// Dirs is how many log directories each broker has. Zero is one. More need Kafka 1.0, or 3.7 under KRaft.
	Dirs int
	// Writeback is the age at which the operating system writes a page out, about 30 s on Linux. A power
	// loss takes only what is newer. Zero is never, so that it takes all that Kafka has not flushed.
	Writeback time.Duration
	// RecoveryRate is the bytes a second at which each directory's logs are recovered after an unclean shutdown. Zero takes no time.
	RecoveryRate int64

	// Paced makes the clock of [New] follow the wall clock. Otherwise it moves only while a call waits.
	Paced bool

	// Listener is given to [Cluster.Listen] before anything starts, and so also hears the brokers register.
	Listener func(event.Event)
}

// NoLatency is the [Config] Latency of a network that delivers at once.
const NoLatency time.Duration = -1

// Check returns the error that [New] would, and starts nothing. It warns of each setting that will have no effect.
func (c Config) Check() (warnings []string, err error) { return engine.Config(c).Check() }
