// Package forecast says how long replicas need to catch up, and what holds them back.
//
// Neither a throttle nor a link delivers its rate. A fetcher that is held back sleeps while allowance goes unused,
// a meter is asked before a fetch and so lets a whole one through, and a link waits for each round trip.
// No formula covers that, so the time comes from the engine:
//
//  1. [Traffic] adds up what must pass each throttle and link. That finds the moves which compete, and a rough time.
//  2. A miniature is a new cluster with those brokers, rates and writes, and a fraction of each backlog.
//  3. The engine runs its moves to their end, and the time is divided by that fraction.
//
// So a move of 100 TB costs what one of 10 GB does, and a pasted cluster is treated like a simulated one.
package forecast
