package isrsim

import (
	"time"

	"github.com/isrsim/isrsim/internal/checker"
	"github.com/isrsim/isrsim/internal/driver"
	"github.com/isrsim/isrsim/internal/metrics"
	"github.com/isrsim/isrsim/kafka"
)

// Report is what has become of a cluster's records so far. It comes from a ledger that
// is kept from the events alone, and shares no logic with the brokers.
type Report struct {
	Kafka string
	Seed  uint64
	// Simulated is the time on the cluster's clock.
	Simulated time.Duration
	// Events counts the messages and timers that have been delivered.
	Events int64
	// Digest is a hash of every event. Two runs with the same one did the same.
	Digest string

	Totals
	// Losses account for all of Lost.
	Losses []Loss
	// Violations are in the order found.
	Violations []Violation
	// Consumers are by group, and then by partition.
	Consumers []ConsumerReport
	// AckLatencies has an entry for each acks level that has been acknowledged.
	AckLatencies []Latency
}

// Totals counts records.
type Totals struct {
	// Sent is what producers accepted. Of those, Acked were said to be written and
	// Failed were given up. Records sent with acks=0 are in neither.
	Sent, Acked, Failed int64
	// Lost is acknowledged records that are not in the log of the leader that the metadata
	// store names or, where there is none, in any log. What retention removed is not lost.
	Lost int64
	// Duplicated is extra copies of a record in the leader's log.
	Duplicated int64
	// Diverged is offsets at which two ISR members hold different records below both their HWs.
	Diverged int64
	// Reordered is records that stand after a later one of their producer.
	Reordered int64
}

// Loss is acknowledged records that were lost in the same way. Its String tells the story.
//
//	Partition  kafka.TopicPartition
//	Count      int64
//	Records    their offsets and ids, as ranges: Offset, First, Count
//	Values     [][]byte, of those that had any
//	Time       since when they count as lost
//	Ack        who acknowledged them: Broker, Acks, ISR, and when, From and To
//	Committed  whether the HW had passed them
//	Holders    the brokers that ever had a copy
//	Survivors  those that still do; with none, Certain reports true
//	Destroyed  the event that took the last copy, or nil
//	Election   the *event.PartitionChanged that passed them over, or nil
type Loss = checker.Loss

// Violation is a promise of replication that was broken. Its String says how.
//
//	Name       the invariant, such as "committed-record-lost"
//	Time       when
//	Partition  kafka.TopicPartition
//	Records    their offsets and ids, as ranges: Offset, First, Count
//	Warning    whether it is only a danger so far
//	Undone     whether the lost records have since come back
type Violation = checker.Violation

// ConsumerReport counts what one group did with one partition's records.
//
//	Name       the group
//	Partition  kafka.TopicPartition
//	Read       received from a broker
//	Processed  worked on to the end
//	Skipped    passed over without being processed
//	Repeated   processed again
//	Lost       read, and then lost by the cluster
type ConsumerReport = checker.Consumer

// Latency is how long batches took to be acknowledged at one acks level.
//
//	Acks   as on the wire, where -1 is all
//	Count  of batches
//	Min, Mean, P50, P95, P99, P999, Max  time.Duration
type Latency = metrics.Latency

// Report returns the report so far. Data loss is a finding in it, and never an error.
func (c *Cluster) Report() (report Report) {
	c.inspect(func(w *driver.World) {
		report = Report{
			Kafka: c.config.Profile.Version().String(), Seed: c.seed,
			Simulated: c.now(), Events: w.Delivered(), Digest: c.digest.String(),
			Totals: Totals(c.checker.Totals()), Losses: c.checker.Losses(), Violations: c.checker.Violations(),
			Consumers: c.checker.Consumers(), AckLatencies: c.metrics.AckLatencies(),
		}
	})
	return report
}

// Totals returns the counts of a [Report] alone, cheaply enough for [Cluster.WaitUntil].
func (c *Cluster) Totals() (totals Totals) {
	c.inspect(func(*driver.World) { totals = Totals(c.checker.Totals()) })
	return totals
}

// Totals is [Cluster.Totals] for this partition alone.
func (p *Partition) Totals() (totals Totals, err error) {
	err = p.cluster.do(func(*driver.World) error {
		_, err := p.stored()
		totals = Totals(p.cluster.checker.PartitionTotals(p.id))
		return err
	})
	return totals, err
}

// Story is all that is known of one record: its Value, Fate, Ack, Copies and Readers. Its String tells it.
type Story = checker.Story

// Story returns the story of one of the partition's records, and false if there is none or retention has removed it.
func (p *Partition) Story(id kafka.RecordID) (story Story, ok bool) {
	p.cluster.inspect(func(*driver.World) { story, ok = p.cluster.checker.Story(p.id, id) })
	return story, ok
}
