// Package broker is the data path of one Kafka broker: its replicas, the requests
// that it serves, its fetchers and its periodic tasks. Who leads what comes from a
// [control.Agent], so nothing here knows ZooKeeper from KRaft.
//
// Read it in this order, which is the way of a record:
//
//	connection.go  one request at a time, and how a request goes back as its answer
//	produce.go     the leader appends, wakes the fetches, and waits for the HW
//	servefetch.go  the leader records a follower's fetch, which may raise the HW, and parks it
//	fetcher.go     the follower fetches, appends, and fetches again
//	consume.go     a consumer's fetch, which sees only what is below the HW
//	roles.go       becoming leader or follower, and wakeFetches
//	alterisr.go    the leader asks for a new ISR
//	tasks.go       the timers: lag checks, checkpoints and retention
//
// The rules of one replica are in package replica. A follower's harder days are in
// fetchtruncate.go and fetcherrors.go, and what slows it in quota.go and diskqueue.go.
// disk.go is what outlives the process, and dirs.go, space.go, writeback.go and recovery.go are how that fails.
// session.go, sleep.go, fetchrepeat.go and lagwatch.go only save work, and change no outcome.
package broker
