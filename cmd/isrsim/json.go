package main

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/lang/narrate"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

func writeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(jsonOutput{w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// each converts a list, and never returns nil, which JSON would write as null.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func ids(list []kafka.BrokerID) []kafka.BrokerID { return append([]kafka.BrokerID{}, list...) }

// jsonVerdict is all that is printed if nothing ran.
type jsonVerdict struct {
	OK     bool        `json:"ok"`
	Errors []jsonError `json:"errors"`
}

type jsonError struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

func verdictJSON(err error) jsonVerdict {
	placed, ok := errors.AsType[script.Errors](err)
	if !ok && err != nil {
		placed = script.Errors{{Err: err}}
	}
	return jsonVerdict{err == nil, each(placed, func(e *script.Error) jsonError { return jsonError{e.File, e.Line, e.Err.Error()} })}
}

type jsonRun struct {
	Kafka string `json:"kafka"`
	Seed  uint64 `json:"seed"`
	jsonVerdict
	SimulatedMS int64           `json:"simulated_ms"`
	Events      int64           `json:"events"`
	Digest      string          `json:"digest"`
	Acked       int64           `json:"acked"`
	Failed      int64           `json:"failed"`
	Lost        int64           `json:"lost"`
	Duplicated  int64           `json:"duplicated"`
	Reordered   int64           `json:"reordered"`
	Diverged    int64           `json:"diverged"`
	Violations  []jsonViolation `json:"violations"`
	Warnings    []jsonViolation `json:"warnings"`
	Losses      []jsonLoss      `json:"losses"`
	Divergence  *jsonDivergence `json:"divergence,omitempty"`
	Consumers   []jsonConsumer  `json:"consumers"`
	Groups      []jsonGroup     `json:"groups"`
	Incidents   []jsonIncident  `json:"incidents"`
	Partitions  []jsonPartition `json:"partitions"`

	Transactions []jsonTransactions `json:"transactions"`
	Jobs         []jsonJob          `json:"jobs"`
	Anomalies    []jsonAnomaly      `json:"anomalies"`

	ClientViolations []jsonViolation `json:"client_violations"`
}

func runJSON(result *runResult, err error) any {
	if result == nil {
		return verdictJSON(err)
	}
	r := result.report
	run := jsonRun{
		Kafka: r.Kafka, Seed: r.Seed, jsonVerdict: verdictJSON(err), SimulatedMS: r.Simulated.Milliseconds(), Events: r.Events, Digest: r.Digest,
		Acked: r.Acked, Failed: r.Failed, Lost: r.Lost, Duplicated: r.Duplicated, Reordered: r.Reordered, Diverged: r.Diverged,
		Violations: []jsonViolation{}, Warnings: []jsonViolation{}, Partitions: []jsonPartition{},
		Losses: each(r.Losses, lossJSON), Consumers: each(r.Consumers, consumerJSON),
		Groups: each(r.Groups, groupJSON), Incidents: each(r.Incidents, incidentJSON),
		Transactions: each(r.Transactions, transactionsJSON), Jobs: each(r.Jobs, jobJSON), Anomalies: each(r.Anomalies, anomalyJSON),
		ClientViolations: each(r.ClientViolations, violationJSON),
	}
	for _, v := range r.Violations {
		if v.Warning {
			run.Warnings = append(run.Warnings, violationJSON(v))
		} else {
			run.Violations = append(run.Violations, violationJSON(v))
		}
	}
	for i, advice := range result.counsel.Losses {
		run.Losses[i].Replays = replaysJSON(&advice)
	}
	for i, advice := range result.counsel.Incidents {
		run.Incidents[i].Replays = replaysJSON(&advice)
	}
	for i, advice := range result.counsel.Anomalies {
		run.Anomalies[i].Replays = replaysJSON(&advice)
	}
	if len(result.divergences) > 0 {
		stories := each(result.divergences, func(d narrate.Divergence) string { return strings.ReplaceAll(d.String(), "\n  ", " ") })
		run.Divergence = &jsonDivergence{stories, replaysJSON(result.counsel.Divergence)}
	}
	for _, topic := range result.topics {
		run.Partitions = append(run.Partitions, each(topic.Partitions, partitionJSON)...)
	}
	return run
}

type jsonViolation struct {
	Name      string `json:"name"`
	TimeMS    int64  `json:"time_ms"`
	Partition string `json:"partition"`
	Text      string `json:"text"`
}

func violationJSON(v outcome.Violation) jsonViolation {
	j := jsonViolation{Name: string(v.Name), TimeMS: v.Time.Milliseconds(), Text: v.Text}
	if v.Partition.Topic != "" {
		j.Partition = v.Partition.String()
	}
	return j
}

type jsonPartition struct {
	Topic     string           `json:"topic"`
	Partition int32            `json:"partition"`
	Leader    kafka.BrokerID   `json:"leader"`
	Epoch     int32            `json:"epoch"`
	Replicas  []kafka.BrokerID `json:"replicas"`
	ISR       []kafka.BrokerID `json:"isr"`
	ELR       []kafka.BrokerID `json:"elr"`
	HW        int64            `json:"hw"`
	LEO       int64            `json:"leo"`
}

func partitionJSON(p isrsim.PartitionState) jsonPartition {
	return jsonPartition{p.Partition.Topic, p.Partition.Partition, p.Leader, p.LeaderEpoch, ids(p.Replicas), ids(p.ISR), ids(p.ELR), p.HW, p.LEO}
}

type jsonLoss struct {
	Partition string           `json:"partition"`
	Count     int64            `json:"count"`
	AckedBy   kafka.BrokerID   `json:"acked_by"`
	Acks      string           `json:"acks"`
	Committed bool             `json:"committed"`
	Holders   []kafka.BrokerID `json:"holders"`
	Survivors []kafka.BrokerID `json:"survivors"`
	Story     string           `json:"story"`
	Replays   *jsonReplays     `json:"replays,omitempty"`
}

func lossJSON(l outcome.Loss) jsonLoss {
	return jsonLoss{
		Partition: l.Partition.String(), Count: l.Count, AckedBy: l.Ack.Broker, Acks: l.Ack.Acks.String(), Committed: l.Committed,
		Holders: ids(l.Holders), Survivors: ids(l.Survivors), Story: strings.ReplaceAll(l.String(), "\n  ", " "),
	}
}

type jsonReplays struct {
	Tried    int          `json:"tried"`
	Untried  int          `json:"untried"`
	Remedies []jsonRemedy `json:"remedies"`
}

func replaysJSON(a *script.Advice) *jsonReplays {
	if a == nil {
		return nil
	}
	return &jsonReplays{a.Tried, a.Untried, each(a.Remedies, remedyJSON)}
}

type jsonDivergence struct {
	Stories []string     `json:"stories"`
	Replays *jsonReplays `json:"replays,omitempty"`
}

type jsonRemedy struct {
	Changes []string      `json:"changes"`
	Effect  script.Effect `json:"effect"`
	Acked   int64         `json:"acked"`
	Failed  int64         `json:"failed"`
	Lost    int64         `json:"lost"`
	// These are only for an incident of a group.
	Processed int64 `json:"processed,omitempty"`
	Skipped   int64 `json:"skipped,omitempty"`
	Repeated  int64 `json:"repeated,omitempty"`
}

func remedyJSON(r script.Remedy) jsonRemedy {
	return jsonRemedy{r.Changes, r.Effect, r.Acked, r.Failed, r.Lost, r.Processed, r.Skipped, r.Repeated}
}

type jsonConsumer struct {
	Group     string `json:"group"`
	Partition string `json:"partition"`
	Read      int64  `json:"read"`
	Processed int64  `json:"processed"`
	Skipped   int64  `json:"skipped"`
	Repeated  int64  `json:"repeated"`
	ReadLost  int64  `json:"read_lost"`
}

func consumerJSON(c outcome.Consumer) jsonConsumer {
	return jsonConsumer{c.Group, c.Partition.String(), c.Read, c.Processed, c.Skipped, c.Repeated, c.Lost}
}
