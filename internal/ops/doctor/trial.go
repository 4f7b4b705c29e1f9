package doctor

import (
	"context"
	"time"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// Copy makes a new cluster on the manual clock, which stands where a snapshot's does. The caller closes it.
type Copy func(context.Context) (*engine.Cluster, error)

// Forks copies a simulated cluster as it is now.
func Forks(c *engine.Cluster) Copy {
	mark := c.Mark()
	return func(ctx context.Context) (*engine.Cluster, error) {
		fork, _, err := mark.Fork(ctx, nil)
		return fork, err
	}
}

// The verdicts on a fix. Only the commands of a safe one are printed ready to run.
const (
	// Safe did its job, lost nothing and left no partition worse.
	Safe = "safe"
	// Costly did its job at a price, and no other way is known. Its commands are comments.
	Costly = "costly"
	// Withheld did harm or no good. Its commands are not printed.
	Withheld = "withheld"
	// Untried could not be played. Its commands are comments.
	Untried = "untried"
)

// Trial is what came of playing a fix on a copy of the cluster. It is zero if the fix changes nothing.
type Trial struct {
	Verdict string
	// Summary is a sentence, such as "Tried: in sync after 4 minutes, nothing lost."
	Summary string
	// Took is how long the fix needed to do its job.
	Took time.Duration
	// Lost counts the acknowledged records that it lost, and Worse has the partitions that it harmed.
	Lost  int64
	Worse []kafka.TopicPartition
	// Scenario is the fix as lines of a scenario.
	Scenario string
}
