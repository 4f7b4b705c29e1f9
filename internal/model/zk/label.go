package zk

import "github.com/isrsim/isrsim/internal/sim/node"

func (*leaderAndISR) Label(bool) node.Label { return node.Label{Text: "LeaderAndIsr"} }

func (*stopReplica) Label(bool) node.Label { return node.Label{Text: "StopReplica"} }

func (*alterISR) Label(bool) node.Label { return node.Label{Text: "change the ISR"} }

func (*controlledShutdown) Label(bool) node.Label { return node.Label{Text: "shutting down"} }
