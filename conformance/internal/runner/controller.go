package runner

import (
	"context"
	"time"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/internal/dev/recorded"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// failover gives the cluster a controller that knows only what the store holds.
func (s *session) failover(ctx context.Context, c *script.Failover, step *recorded.Step) error {
	switch {
	case s.site.Profile.Metadata() == kafka.KRaft && c.To == nil: // the quorum has one member, which succeeds itself
		s.quorum.process.Kill()
		return s.bringUp(ctx, s.quorum)
	case s.site.Profile.Metadata() == kafka.KRaft || c.To == nil:
		return s.administer(ctx, c, step)
	}
	// The others hear of the election too late. That takes much less than a session.
	for _, m := range s.brokers {
		if m.ID != *c.To && !s.network.IsCut(m.ID, kafka.Quorum) {
			s.network.Cut(m.ID, kafka.Quorum)
			defer s.network.Mend(m.ID, kafka.Quorum)
		}
	}
	if err := s.administer(ctx, &script.Failover{}, step); err != nil {
		return err
	}
	return release.Await(ctx, 10*time.Second, "broker "+c.To.String()+" to be the controller", func() (bool, error) {
		store, err := s.stored(ctx)
		return store.Controller == *c.To, err
	})
}
