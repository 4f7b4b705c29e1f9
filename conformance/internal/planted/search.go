package planted

import (
	"context"
	"runtime"

	"github.com/isrsim/isrsim/internal/app/explore"
	"github.com/isrsim/isrsim/kafka"
)

// Search is a standard search, which many bugs share.
type Search struct {
	Name string
	// Runs is its budget.
	Runs int

	kafka, faults string
	metadata      kafka.MetadataMode
	transactions  bool
}

var (
	records      = &Search{Name: "records", Runs: 1500, faults: "all"}
	transactions = &Search{Name: "transactions", Runs: 200, faults: "all", transactions: true}
	// Under ZooKeeper a lost disk or a reassignment loses records with no bug planted.
	zooKeeper = &Search{Name: "zookeeper", Runs: 1000, kafka: "3.9", metadata: kafka.ZooKeeper, faults: "crash,stop,pause,cut,link,elect,failover"}
	// Before 2.7 leaders write the ISR too, so the controller has someone to race.
	twoWriters = &Search{Name: "two-writers", Runs: 1000, kafka: "2.6", metadata: kafka.ZooKeeper, faults: zooKeeper.faults}
)

// Searches has them all.
var Searches = []*Search{records, transactions, zooKeeper, twoWriters}

// Flags returns those that have isrsim explore make the same runs.
func (s *Search) Flags() string {
	flags := "--skip-known --faults " + s.faults
	if s.kafka != "" {
		flags += " --kafka " + s.kafka + " --metadata " + string(s.metadata)
	}
	if s.transactions {
		flags += " --transactions"
	}
	return flags
}

// Outcome is how a search ended.
type Outcome struct {
	// Runs counts those up to and including the one with the finding.
	Runs int
	// Broken is the invariant, or empty if there is no finding.
	Broken string
	// Finding has the story and the scenario.
	Finding string
}

// Do searches the code that this process was built from, up to the first finding that no known flaw explains.
func (s *Search) Do(ctx context.Context, seed uint64, runs int, shrink bool) (Outcome, error) {
	faults, err := explore.ParseFaults(s.faults)
	if err != nil {
		return Outcome{}, err
	}
	space, err := explore.NewSpace(explore.Config{Kafka: s.kafka, Metadata: s.metadata, Faults: faults, Transactions: s.transactions})
	if err != nil {
		return Outcome{}, err
	}
	result, err := explore.Search{Space: space, Seed: seed, Runs: runs, Workers: runtime.GOMAXPROCS(0), SkipKnown: true, First: true}.Do(ctx)
	outcome := Outcome{Runs: result.Runs}
	if f := result.Finding; f != nil {
		if shrink {
			f = explore.Minimise(ctx, f, nil)
		}
		outcome.Broken, outcome.Finding = string(f.Name), f.String()
	}
	return outcome, err
}
