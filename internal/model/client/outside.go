package client

import "github.com/isrsim/isrsim/internal/sim/node"

// Real clients count as running in this node too, so the same faults reach them.

// Env returns the node's way to the world.
func (n *Node) Env() node.Env { return n.env }

// NewSource returns a number for [kafka.NewRecordID] that no producer has had.
func (n *Node) NewSource() int32 {
	n.lastSource++
	return n.lastSource
}
