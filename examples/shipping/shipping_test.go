package shipping

import (
	"context"
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim/isrtest/apptest"
	"github.com/isrsim/isrsim/outcome"
)

var chosen = flag.String("bug", "", "acks-one, ignored-error, no-idempotence, commit-first or work-after-revoke")

// service starts a shop and two shippers.
func service(planted bug) func(*apptest.Case) {
	return func(c *apptest.Case) {
		books, brokers := newBooks(), kgo.SeedBrokers(c.Addrs()...)

		orders, err := openShop(planted, brokers, kgo.Dialer(c.Dial))
		require.NoError(c, err)
		c.Cleanup(orders.Close)
		c.Action("order", func(s *apptest.Step) {
			if order := fmt.Sprint("order-", s.ID()); orders.Order(s.Context(), order) == nil {
				books.accept(order)
			}
		})

		for _, name := range []string{"shipper-a", "shipper-b"} {
			c.Process(name, func(ctx context.Context, dial apptest.Dialer) error {
				return ship(ctx, books.warehouse(name), planted, brokers, kgo.Dialer(dial))
			})
		}

		c.Always("no-work-after-a-revoke", books.noStrayLabel)
		c.Eventually("every-order-ships", books.allShipped)
	}
}

func TestShipping(t *testing.T) {
	apptest.Check(t, apptest.Config{Topics: []string{"orders"}}, service(bug(*chosen)))
}

func TestEachBugIsFound(t *testing.T) {
	for planted, invariant := range map[bug]outcome.Invariant{
		acksOne:         outcome.AckedRecordLost,
		ignoredError:    "every-order-ships",
		noIdempotence:   outcome.RecordDuplicated,
		commitFirst:     "every-order-ships",
		workAfterRevoke: "no-work-after-a-revoke",
	} {
		t.Run(string(planted), func(t *testing.T) {
			config := apptest.Config{Topics: []string{"orders"}, Cases: 200}
			if planted == acksOne { // it has to do without idempotence too, and that is another bug
				config.Tolerate = []outcome.Invariant{outcome.RecordDuplicated, outcome.RecordReordered}
			}
			failure := apptest.Find(t, config, service(planted))
			require.NotNil(t, failure)
			t.Log(failure)
			assert.Equal(t, invariant, failure.Invariant)
			assert.LessOrEqual(t, failure.Steps, 8)
			apptest.Replay(t, config, failure.Scenario, service("")) // the right version gets through it
		})
	}
}
