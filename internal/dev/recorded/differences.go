package recorded

// differences has the cause of each recording that the model is known to differ from, by release and name, as in
// "4.4.0-kraft/acks-0". The results page shows it, and a test fails once the difference is gone.
var differences = map[string]string{
	"4.4.0-kraft/reassign-unknown-broker": "the real tool follows its message with a Java stack trace, which the model does not print",
	"2.8.2-zookeeper/offsets-partition-count": "one broker has the group in two partitions of the offsets topic. Kafka 2.8 merges the two, " +
		"and hides a commit whose place in the new partition is no later than the last one's in the old. The model keeps partitions apart, as Kafka 4 does",
	"0.11.0.3-zookeeper/generated-zk-02": newsFirst,
	"1.1.1-zookeeper/generated-zk-02":    newsFirst,
	"2.0.1-zookeeper/generated-zk-02":    newsFirst,
	"0.10.2.2-zookeeper/generated-zk-20": timeoutBegun,
	"1.1.1-zookeeper/generated-zk-20":    timeoutBegun,
	"2.0.1-zookeeper/generated-zk-20":    timeoutBegun,
	"4.4.0-kraft/generated-race-92":      overtaken,
	"4.4.0-kraft/generated-race-94":      overtaken,
	"4.4.0-kraft/generated-51":           startForgotten,
	"4.4.0-kraft/generated-62": "a new coordinator has loaded a commit that its HW has not passed. Kafka 4 shows it to an admin client only " +
		"once the HW has. The model shows it at once",
}

const (
	newsFirst = "the schedule races. The controller passes on an ISR change 5 to 7.5 s after it, and waits 30 s for a broker that was paused first. " +
		"The runner's checks take time and the model's do not, so the pause came after about 6 s on Kafka, and after 3 s in the model"
	timeoutBegun = "only one time differs. A failover waits for the controller's request to time out, and that request was sent some steps before, " +
		"on the tick of a timer. The runner's checks used up a part of the timeout, and the model's take no time"
	overtaken = "two writes were on their way to one leader, on two connections, and Kafka appended the later one first. " +
		"The model keeps them in the order in which they were sent. All else is as in one of its runs"
	startForgotten = "a broker was killed within a minute of delete-records, before it had written the new log start to disk. " +
		"In the model the log start survives any restart"
)

// KnownDifference returns why the model differs from the recording, or nothing if it must agree.
func (r *Recording) KnownDifference() string { return differences[r.Release()+"/"+r.Name] }
