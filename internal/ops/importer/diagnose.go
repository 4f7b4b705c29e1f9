package importer

import (
	"context"
	"sync"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/ops/doctor"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
)

// Diagnose says what is wrong with a real cluster, and tries every fix on copies that it rebuilds from the snapshot.
// It uses no file and no network, and fails only if ctx ends.
func Diagnose(ctx context.Context, s *snapshot.Snapshot) (doctor.Diagnosis, error) {
	rebuild := sync.OnceValues(func() (*Rebuilt, error) { return Rebuild(ctx, s) }) // only if there is a fix to try
	return doctor.Try(ctx, s, func(ctx context.Context) (*engine.Cluster, error) {
		rebuilt, err := rebuild()
		if err != nil {
			return nil, err
		}
		return rebuilt.Engine(ctx)
	})
}
