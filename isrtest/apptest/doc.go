// Package apptest tests an application, with its real Kafka client, under generated faults.
//
// You say how to start the application, what its users do, and what must come true:
//
//	apptest.Check(t, apptest.Config{Topics: []string{"orders"}}, func(c *apptest.Case) {
//		shop, err := openShop(kgo.SeedBrokers(c.Addrs()...), kgo.Dialer(c.Dial))
//		require.NoError(c, err)
//		c.Cleanup(shop.Close)
//		c.Action("order", func(s *apptest.Step) { shop.Order(s.Context(), s.ID()) })
//		c.Eventually("every-order-ships", shop.AllShipped)
//	})
//
// Each case draws a cluster, mixes the actions with faults, ends the faults, and checks your invariants
// beside the checker's. A case that fails is shrunk, and printed as a scenario that [Replay] runs again.
//
// Cases run in a [testing/synctest] bubble, where minutes pass in milliseconds, unless [Config.TCP] is set.
// docs/guides/test-your-application.md is a guide, and examples/shipping is a whole service.
package apptest
