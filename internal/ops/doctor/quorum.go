package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// checkQuorum says how close the KRaft controllers are to losing their majority.
func (e *exam) checkQuorum() {
	q := e.Quorum
	if q == nil {
		return
	}
	f := Finding{Cause: QuorumDegraded}
	var facts []string
	for _, m := range q.Voters {
		if m.Unseen {
			facts = append(facts, fmt.Sprintf("Controller %v has not fetched from the quorum's leader since its election.", m.ID))
		} else if m.Silent() {
			facts = append(facts, fmt.Sprintf("Controller %v last fetched the metadata log %s ago, and is %s behind.", m.ID, phrase.Span(m.Silence), phrase.Count(m.Lag, "record")))
		}
	}
	spare := len(q.Voters) - len(facts) - (len(q.Voters)/2 + 1)
	f.Fix = script("Start each controller that has stopped. If it is running, its log says why it cannot reach the leader:",
		"grep -iE 'raft|quorum' logs/controller.log logs/server.log | tail")
	const stops = "no leader is elected and no ISR changes"
	switch measured := slices.ContainsFunc(q.Voters, func(m snapshot.QuorumMember) bool { return m.Measured }); {
	case q.Leader == kafka.NoBroker && len(q.Voters) > 0:
		facts, spare = []string{"The controllers have no leader."}, -1
	case !measured && (q.MaxLagTime > snapshot.QuorumPatience || q.MaxLagTime < 0 && q.MaxLag > 0):
		facts, spare = []string{fmt.Sprintf("At least one controller has not kept up with the metadata log, and is %s behind.", phrase.Count(q.MaxLag, "record"))}, spare-1
		f.Confirm = script("Which ones:", e.command("kafka-metadata-quorum", e.bootstrap(), "describe --replication"))
	case facts == nil:
		return
	}
	switch {
	case len(q.Voters) == 0:
	case spare < 0:
		f.Cause, facts = StoreDown, append(facts, fmt.Sprintf("Without a majority of the %d voters, %s.", len(q.Voters), stops))
	case spare == 0:
		facts = append(facts, fmt.Sprintf("If one more of the %d voters stops, %s: restart no other controller now.", len(q.Voters), stops))
	default:
		facts = append(facts, fmt.Sprintf("The %d voters can bear the loss of at most %d more.", len(q.Voters), spare))
	}
	f.Evidence = strings.Join(facts, " ")
	e.report(f)
}
