// Package client is everything that runs in the node [kafka.Clients]: single
// requests to a named broker, and producers and consumers that find their own way
// as Kafka's Java clients do.
//
// All of them are state machines, and report what they do as events.
//
// Read it in this order:
//
//	connection.go  requests to one broker, answered in order or failed together
//	produce.go     a single produce: the shortest way from a record to its acknowledgement
//	single.go      the other single requests, and the connections that they borrow
//	commit.go      a single commit, which must first find its coordinator
//	router.go      how a background client learns who leads, and reaches it
//	producer.go    the producer's buffer and batches
//	sender.go      its sender thread: requests, retries and timeouts
//	sequence.go    its sequence numbers, if it is idempotent
//	transactor.go  its transactions, if it has a transactional id
//	txnrequests.go what it asks of their coordinator
//	consumer.go    the consumer's polls and processing, its start and its end
//	fetcher.go     its fetches, and what it does when the log has changed under it
//	offsets.go     its commits, and where it starts
//	coordinator.go how it finds its group's coordinator, and finds it again
//	member.go      taking partitions and giving them up
//	classic.go     a member of a classic group, whose leader uses assignor.go
//	epoch.go       a member under KIP-848
//	zookeeper.go   offsets and members before there were coordinators
//	job.go         a consumer that writes what it processes to another topic
//
// pause.go stops one process alone, load.go calls a producer at a steady rate, and outside.go lets real clients in.
package client
