package main

import (
	"strings"

	"github.com/isrsim/isrsim/outcome"
)

type jsonTransactions struct {
	TransactionalID string `json:"transactional_id"`
	Committed       int64  `json:"committed"`
	Aborted         int64  `json:"aborted"`
}

func transactionsJSON(t outcome.Transactions) jsonTransactions { return jsonTransactions(t) }

type jsonJob struct {
	Group      string `json:"group"`
	Written    int64  `json:"written"`
	Duplicated int64  `json:"duplicated"`
	Missing    int64  `json:"missing"`
}

func jobJSON(j outcome.Job) jsonJob { return jsonJob(j) }

type jsonAnomaly struct {
	Name            outcome.Invariant `json:"name"`
	TimeMS          int64             `json:"time_ms"`
	TransactionalID string            `json:"transactional_id,omitempty"`
	Group           string            `json:"group,omitempty"`
	Partition       string            `json:"partition"`
	Undone          bool              `json:"undone"`
	Story           string            `json:"story"`
	Replays         *jsonReplays      `json:"replays,omitempty"`
}

func anomalyJSON(a outcome.Anomaly) jsonAnomaly {
	return jsonAnomaly{
		Name: a.Name, TimeMS: a.Time.Milliseconds(), TransactionalID: a.TransactionalID, Group: a.Group,
		Partition: a.Partition.String(), Undone: a.Undone, Story: strings.ReplaceAll(a.String(), "\n  ", " "),
	}
}
