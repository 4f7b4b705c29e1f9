// Package wire puts Kafka's protocol in front of a simulated cluster, so that
// unmodified clients can connect and meet real replication failures.
//
//	s := wire.ForTest(t, isrsim.Config{Brokers: 3})
//	client, err := kgo.NewClient(kgo.SeedBrokers(s.Addrs()...))
//	...
//	err = s.Crash(1)
//	err = s.Wait(ctx, 30*time.Second) // takes milliseconds
//	for _, loss := range s.Report().Losses {
//		t.Log(loss)
//	}
//
// Each broker has its own port. Each client connection is a simulated connection from
// the node [kafka.Clients] to that broker, so cuts, pauses, crashes and the order of
// answers all come from the model: this package only translates.
//
// Producing, consuming, consumer groups of both protocols, transactions and administration work.
// Share groups and streams groups are refused. docs/reference/wire.md has the details.
package wire
