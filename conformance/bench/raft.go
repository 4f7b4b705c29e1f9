package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
)

// raftGroup is three of etcd's RawNodes in one goroutine. It does the least that raft
// allows: no clock ticks, and messages and payloads are neither encoded nor copied.
type raftGroup struct {
	nodes     [3]*raft.RawNode
	stores    [3]*raft.MemoryStorage
	committed [3]int // entries with data
}

func newRaftGroup() (*raftGroup, error) {
	g := &raftGroup{}
	for i := range g.nodes {
		g.stores[i] = raft.NewMemoryStorage()
		err := g.stores[i].ApplySnapshot(&raftpb.Snapshot{Metadata: &raftpb.SnapshotMetadata{
			Index: new(uint64(1)), Term: new(uint64(1)), ConfState: &raftpb.ConfState{Voters: []uint64{1, 2, 3}},
		}})
		if err != nil {
			return nil, err
		}
		g.nodes[i], err = raft.NewRawNode(&raft.Config{
			ID: uint64(i + 1), ElectionTick: 10, HeartbeatTick: 1, Storage: g.stores[i],
			MaxSizePerMsg: math.MaxUint64, MaxInflightMsgs: 256, Logger: &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
		})
		if err != nil {
			return nil, err
		}
	}
	return g, errors.Join(g.nodes[0].Campaign(), g.drain())
}

// drain passes messages until no node has anything to do.
func (g *raftGroup) drain() error {
	for busy := true; busy; {
		busy = false
		for i, node := range g.nodes {
			if node.HasReady() {
				busy = true
				if err := g.handleReady(i); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (g *raftGroup) handleReady(i int) error {
	ready := g.nodes[i].Ready()
	if !raft.IsEmptyHardState(ready.HardState) {
		if err := g.stores[i].SetHardState(ready.HardState); err != nil {
			return err
		}
	}
	if err := g.stores[i].Append(ready.Entries); err != nil {
		return err
	}
	for _, entry := range ready.CommittedEntries {
		if len(entry.Data) > 0 {
			g.committed[i]++
		}
	}
	for _, message := range ready.Messages {
		if err := g.nodes[message.GetTo()-1].Step(message); err != nil {
			return err
		}
	}
	g.nodes[i].Advance(ready)
	return nil
}

// propose commits one message of entries on all three nodes.
func (g *raftGroup) propose(data []byte, count int) error {
	entries, all := make([]*raftpb.Entry, count), make([]raftpb.Entry, count)
	for i := range entries {
		all[i].Data, entries[i] = data, &all[i]
	}
	if err := g.nodes[0].Step(&raftpb.Message{Type: raftpb.MsgProp.Enum(), From: new(uint64(1)), Entries: entries}); err != nil {
		return err
	}
	return g.drain()
}

// raftProposals commits so many messages of a batch of entries, one after another.
func raftProposals(messages, batch int) side {
	return func(_ context.Context, scale Scale) (Sample, error) {
		g, err := newRaftGroup()
		if err != nil {
			return Sample{}, err
		}
		n, data := scale.of(messages), make([]byte, recordSize)
		sample, err := timed(n*batch, func() error { return repeat(n, func() error { return g.propose(data, batch) }) })
		if want := n * batch; err == nil && g.committed != [3]int{want, want, want} {
			err = fmt.Errorf("the nodes committed %v of %d entries", g.committed, want)
		}
		return sample, err
	}
}
