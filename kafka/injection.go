package kafka

import "time"

// Injection makes some of the requests that clients send go wrong, on a broker that is otherwise sound.
// It needs at least one of Err, Drop and Delay.
type Injection struct {
	// Request is the name that Kafka's protocol gives it, in any letter case, such as "Produce" or "OffsetCommit".
	Request string

	// Err is the answer. A produce with acks=0 has no answer, so its connection is closed.
	Err Error
	// Drop closes the connection, and cannot go with Err.
	Drop bool
	// Delay holds the request, and all that follow it on its connection. It comes before an Err or a Drop.
	Delay time.Duration
	// After has the broker do the work first, so that only the answer is affected.
	After bool

	// Brokers are those at which it strikes. Empty is all.
	Brokers []BrokerID
	// Topic, unless empty, spares the requests that do not name it. Err then also spares the other topics of a request.
	Topic string
	// Count is how many requests it strikes, over all brokers, or [UntilHealed]. Zero is 1.
	Count int
}

// UntilHealed is the Count of an [Injection] that is never used up.
const UntilHealed = -1
