package runner

import (
	"context"

	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// Do carries out one more fault or wait on the cluster that the last plan left running.
func (r *Runner) Do(ctx context.Context, command script.Command) error {
	s := newSession(ctx, r.cluster)
	defer s.close()
	return s.exec(ctx, command, &recorded.Step{})
}
