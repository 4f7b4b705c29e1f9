package recorded

// differences has the cause of each recording that the model is known to differ from, by release and name, as in
// "4.4.0-kraft/acks-0". The results page shows it, and a test fails once the difference is gone.
var differences = map[string]string{
	"4.4.0-kraft/reassign-unknown-broker": "the real tool follows its message with a Java stack trace, which the model does not print",
	"2.8.2-zookeeper/offsets-partition-count": "one broker has the group in two partitions of the offsets topic. Kafka 2.8 merges the two, " +
		"and hides a commit whose place in the new partition is no later than the last one's in the old. The model keeps partitions apart, as Kafka 4 does",
	"2.4.1-zookeeper/generated-zk-02": "only one leader epoch differs. A stopping broker closed its port before it was told to stop fetching, and fetched for 0.4 s more. " +
		"Its leader did not fence it (KAFKA-9338) and took it back into the ISR, so the controller removed it twice. In the model a shutdown takes no time",
}

// KnownDifference returns why the model differs from the recording, or nothing if it must agree.
func (r *Recording) KnownDifference() string { return differences[r.Release()+"/"+r.Name] }
