package importer

import (
	"context"
	"sync"

	"github.com/isrsim/isrsim/internal/base/memory"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
)

// Diagnose says what is wrong with a real cluster, and tries every fix on copies that it rebuilds from the snapshot.
// It uses no file and no network, and fails only if ctx ends.
func Diagnose(ctx context.Context, s *snapshot.Snapshot) (doctor.Diagnosis, error) {
	rebuild := sync.OnceValues(func() (*Rebuilt, error) { // only if there is a fix to try
		// To run out half way would cost the findings too, and not just their trials.
		if err := memory.Ample(copyBytes(s)); err != nil {
			return nil, err
		}
		return Rebuild(ctx, s)
	})
	return doctor.Try(ctx, s, func(ctx context.Context) (*engine.Cluster, error) {
		rebuilt, err := rebuild()
		if err != nil {
			return nil, err
		}
		return rebuilt.Engine(ctx)
	})
}

// copyBytes is about the most live memory that it takes to rebuild a cluster and to try a fix on it.
func copyBytes(s *snapshot.Snapshot) (bytes int64) {
	const ofPartition, ofReplica, ofZNodes = 1300, 1100, 700
	for _, p := range s.Partitions {
		bytes += ofPartition + ofReplica*int64(len(p.Replicas))
	}
	if snapshot.OnZooKeeper(chooseRelease(s)) {
		bytes += ofZNodes * int64(len(s.Partitions))
	}
	return bytes
}
