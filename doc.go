// Package isrsim simulates Kafka's replication protocol, and fails as Kafka does:
// in any release from 0.8.2 on, from a seed, in virtual time.
//
//	c, err := isrsim.New(isrsim.Config{Kafka: "2.8"})
//	defer c.Close()
//	orders, err := c.CreateTopic(ctx, "orders", isrsim.Topic{ReplicationFactor: 3})
//	result, err := orders.Partition(0).Produce(ctx, isrsim.Produce{Records: isrsim.Values("a")})
//	err = c.Crash(result.Broker)
//	err = c.Wait(ctx, time.Minute)
//	fmt.Println(c.Report().Lost)
//
// # Replication
//
// A partition is a log with a replica on each of several brokers. One replica
// leads: it takes the writes, and the others fetch from it. A fetch from offset n
// tells the leader that the follower has everything below n.
//
//	offset      0 1 2 3 4 5
//	leader 1    a b c d e      LEO 5
//	follower 2  a b c d        LEO 4
//	follower 3  a b c          LEO 3
//	                  ^ HW 3
//
// A replica's log end offset (LEO) is the next that it will write. The in-sync
// replicas (ISR) are the leader and the followers that keep up with it. The high
// watermark (HW) is the smallest LEO in the ISR. Records below it are committed,
// and only those can be read.
//
// A producer is answered never (acks=0), once the leader has appended (acks=1), or
// once the HW has passed its records (acks=all). A follower that lags holds the HW
// back until the leader drops it from the ISR. When a leader dies, the controller
// picks another from the ISR, and the followers truncate their logs to match.
//
// So a committed record lasts as long as one ISR member keeps its log. The ways to
// lose one anyway are what this package is for: an ISR that has shrunk to the leader,
// an unclean election, a page cache that loses power, or a bug in an old release.
//
// # The model
//
// Brokers, the metadata store ([kafka.Quorum]) and the clients ([kafka.Clients]) are
// nodes that share nothing but messages, over connections that behave as TCP's do.
// Each acts on what it was last told, so a deposed leader goes on accepting writes.
// [Partition.State] is the store's view and [Partition.Replica] is one broker's.
//
// The packages log, isr, ack and replica hold the rules, and each can be used alone.
// Package kafka says which release has which rule. All that happens is an
// [event.Event], from which a ledger works out the [Report].
//
// # Time
//
// A cluster from [New] stands still until a call waits: for an answer, or in
// [Cluster.Wait] and [Cluster.WaitUntil]. Every call that takes a context may move the
// clock, and no other does. A cluster from [Start] has goroutines and real time.
//
// # Errors
//
// What Kafka would answer wraps a [kafka.Error], such as
// [kafka.ErrNotEnoughReplicas]. A call that makes no sense wraps [ErrInvalid],
// and has no effect. Test for both with [errors.Is]. Lost data is never an error: it
// is in the [Report].
package isrsim
