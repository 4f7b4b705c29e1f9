package main

import (
	"strings"

	"github.com/isrsim/isrsim/outcome"
)

type jsonGroup struct {
	Name          string `json:"name"`
	Rebalances    int64  `json:"rebalances"`
	Resets        int64  `json:"resets"`
	LostCommits   int64  `json:"lost_commits"`
	Expired       int64  `json:"expired"`
	FailedCommits int64  `json:"failed_commits"`
}

func groupJSON(g outcome.Group) jsonGroup { return jsonGroup(g) }

type jsonIncident struct {
	Kind     outcome.IncidentKind `json:"kind"`
	Group    string               `json:"group"`
	TimeMS   int64                `json:"time_ms"`
	Count    int64                `json:"count"`
	Offsets  []jsonJump           `json:"offsets"`
	Jumps    []jsonJump           `json:"jumps"`
	Skipped  int64                `json:"skipped"`
	Repeated int64                `json:"repeated"`
	Undone   bool                 `json:"undone"`
	Story    string               `json:"story"`
	Replays  *jsonReplays         `json:"replays,omitempty"`
}

func incidentJSON(i outcome.Incident) jsonIncident {
	return jsonIncident{
		Kind: i.Kind, Group: i.Group, TimeMS: i.Time.Milliseconds(), Count: i.Count, Offsets: each(i.Offsets, jumpJSON), Jumps: each(i.Jumps, jumpJSON),
		Skipped: i.Skipped, Repeated: i.Repeated, Undone: i.Undone, Story: strings.ReplaceAll(i.String(), "\n  ", " "),
	}
}

type jsonJump struct {
	Partition string `json:"partition"`
	TimeMS    int64  `json:"time_ms"`
	From      int64  `json:"from"`
	To        int64  `json:"to"`
	Reset     bool   `json:"reset"`
}

func jumpJSON(j outcome.Jump) jsonJump {
	return jsonJump{j.Partition.String(), j.Time.Milliseconds(), j.From, j.To, j.Reset}
}
