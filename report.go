package isrsim

import (
	"time"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// Report is what has become of a cluster's records so far. It comes from a ledger that
// is kept from the events alone, and shares no logic with the brokers.
type Report struct {
	Kafka string
	Seed  uint64
	// Simulated is the time on the cluster's clock.
	Simulated time.Duration
	// Events counts the messages and timers that have been delivered. It measures the simulation's
	// work and not Kafka's traffic, because idle polls and periodic tasks with nothing to do are skipped.
	Events int64
	// Digest is a hash of every event. Two runs with the same one did the same.
	Digest string

	outcome.Totals
	// Losses account for all of Lost.
	Losses []outcome.Loss
	// Violations are in the order found.
	Violations []outcome.Violation
	// ClientViolations are what Kafka allows and an application rarely means, such as a duplicate from a retry or a
	// commit of what was never fetched. It has at most 100 for each partition.
	ClientViolations []outcome.Violation
	// Consumers are by group, and then by partition.
	Consumers []outcome.Consumer
	// Groups are by name, and Incidents tell how groups lost their places, in the order in which that began.
	Groups    []outcome.Group
	Incidents []outcome.Incident
	// Transactions are by transactional id, and Jobs by group. Anomalies tell how they broke their invariants, in the order found.
	Transactions []outcome.Transactions
	Jobs         []outcome.Job
	Anomalies    []outcome.Anomaly
	// AckLatencies has an entry for each acks level that has been acknowledged.
	AckLatencies []outcome.Latency
}

// Report returns the report so far. Data loss is a finding in it, and never an error.
func (c *Cluster) Report() (report Report) {
	e := c.engine()
	e.Inspect(func() {
		ledger := e.Checker()
		report = Report{
			Kafka: c.Profile().Version().String(), Seed: c.Seed(),
			Simulated: e.Time(), Events: e.World().Delivered(), Digest: e.Digest(),
			Totals: ledger.Totals(), Losses: ledger.Losses(), Violations: ledger.Violations(), ClientViolations: ledger.ClientViolations(),
			Consumers: ledger.Consumers(), Groups: ledger.Groups(), Incidents: ledger.Incidents(),
			Transactions: ledger.Transactions(), Jobs: ledger.Jobs(), Anomalies: ledger.Anomalies(),
			AckLatencies: e.Metrics().AckLatencies(),
		}
	})
	return report
}

// Totals returns the counts of a [Report] alone, cheaply enough for [Cluster.WaitUntil].
func (c *Cluster) Totals() (totals outcome.Totals) {
	c.engine().Inspect(func() { totals = c.engine().Checker().Totals() })
	return totals
}

// Totals is [Cluster.Totals] for this partition alone.
func (p *Partition) Totals() (totals outcome.Totals, err error) {
	err = p.cluster.engine().Look(func() error {
		_, err := p.cluster.engine().Partition(p.ID())
		totals = p.cluster.engine().Checker().PartitionTotals(p.ID())
		return err
	})
	return totals, err
}

// Story returns the story of one of the partition's records, and false if there is none or retention has removed it.
func (p *Partition) Story(id kafka.RecordID) (story outcome.Story, ok bool) {
	p.cluster.engine().Inspect(func() { story, ok = p.cluster.engine().Checker().Story(p.ID(), id) })
	return story, ok
}
