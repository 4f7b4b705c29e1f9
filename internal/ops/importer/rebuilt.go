package importer

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Rebuilt is a simulated cluster that stands where a snapshot does. Any number of goroutines may take copies of it.
type Rebuilt struct {
	// Assumed says, in sentences, what was made up or left out.
	Assumed []string
	// Differences has what did not come out as the snapshot has it. No answer about those partitions can be trusted.
	Differences []Difference
	// CatchUp frees the replicas that are kept out of sync for a reason that the snapshot does not show. It is nil if there are none.
	CatchUp []script.Command

	lines []script.Line
	mark  script.Mark
	// unused is the session that built it, until someone takes it as a copy.
	unused atomic.Pointer[script.Session]
}

// Difference is how one partition, or else a broker, differs from the snapshot.
type Difference struct {
	Partition kafka.TopicPartition // zero for a broker
	Text      string
}

// Scenario returns the lines that rebuild the cluster, and then some more.
func (r *Rebuilt) Scenario(more ...script.Command) *script.Scenario {
	lines := slices.Concat(r.preface(), r.lines)
	if len(more) > 0 {
		lines = append(append(lines, script.Line{}), script.New(more...).Lines...)
	}
	return &script.Scenario{Name: "imported", Lines: lines}
}

// Copy returns a silent session on a fresh copy of the cluster, which the caller closes. The first costs nothing.
func (r *Rebuilt) Copy(ctx context.Context) (*script.Session, error) {
	if session := r.unused.Swap(nil); session != nil {
		return session, nil
	}
	return r.CopyWith(ctx, script.Options{Rewindable: true})
}

// CopyWith is [Rebuilt.Copy] for a session that prints or listens. A listener hears the rebuilding too.
func (r *Rebuilt) CopyWith(ctx context.Context, options script.Options) (*script.Session, error) {
	return r.mark.Fork(ctx, options)
}

// Engine is [Rebuilt.Copy] for those who call the engine directly.
func (r *Rebuilt) Engine(ctx context.Context) (*engine.Cluster, error) {
	session, err := r.Copy(ctx)
	if err != nil {
		return nil, err
	}
	return (*engine.Cluster)(session.Cluster()), nil
}

func (r *Rebuilt) preface() []script.Line {
	lines := comment("", "A cluster rebuilt from pasted output. Add to the end to see what would happen next.")
	lines = append(lines, comment("", "Records, offsets, epochs and clients are not the real ones. Also:")...)
	for _, assumed := range r.Assumed {
		lines = append(lines, comment("- ", assumed)...)
	}
	return lines
}
