package snippets_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/isrsim/isrsim/isrtest/apptest"
)

func TestNoOrderIsLostOrDoubled(t *testing.T) {
	apptest.Check(t, apptest.Config{Topics: []string{"orders"}}, func(c *apptest.Case) {
		client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.Dialer(c.Dial))
		require.NoError(c, err)
		c.Cleanup(client.Close)
		c.Action("order", func(s *apptest.Step) {
			client.ProduceSync(s.Context(), &kgo.Record{Topic: "orders", Value: fmt.Append(nil, s.ID())})
		})
	})
}
