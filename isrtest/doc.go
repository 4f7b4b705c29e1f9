// Package isrtest runs property tests against a simulated Kafka cluster, with [rapid].
//
// [Explore] asks whether a configuration can lose data:
//
//	rapid.Check(t, func(t *rapid.T) { isrtest.Explore(t, isrtest.Config{Kafka: "2.8"}) })
//
// A [Harness] asks whether an application survives what Kafka does. It mixes
// the application's actions with faults, and checks its invariants beside Kafka's:
//
//	rapid.Check(t, func(t *rapid.T) {
//		h := isrtest.New(t, isrtest.Config{})
//		app := newApp(h.Partition)
//		t.Repeat(h.Actions(map[string]func(*rapid.T){"order": app.order, "relay": app.relay}))
//		h.Recover(t)
//		h.Invariant("orders-arrive", app.check)
//		h.Check(t)
//	})
//
// A failure prints the broken invariant, the story of the record and a scenario that
// "isrsim run" replays. [Fuzz] runs the same properties under go test -fuzz.
// docs/reference/isrtest.md has more, and examples/outbox is a whole application.
package isrtest
