package server

import (
	"slices"

	"github.com/isrsim/isrsim/internal/sim/node"
)

// Label implements [node.Labelled]. Reads are routine.
func (r *request) Label(bool) node.Label {
	if slices.ContainsFunc(r.ops, func(op Op) bool { return op.kind != opGet && op.kind != opChildren }) {
		return node.Label{Text: "write"}
	}
	return node.Label{}
}

// Label implements [node.Labelled].
func (*Notification) Label(bool) node.Label { return node.Label{Text: "watch fires"} }
