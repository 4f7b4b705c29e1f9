package recorded

// differences has the cause of each recording that the model is known to differ from, by release and name, as in
// "4.4.0-kraft/acks-0". The results page shows it, and a test fails once the difference is gone.
var differences = map[string]string{
	"4.4.0-kraft/reassign-unknown-broker": "the real tool follows its message with a Java stack trace, which the model does not print",
}

// KnownDifference returns why the model differs from the recording, or nothing if it must agree.
func (r *Recording) KnownDifference() string { return differences[r.Release()+"/"+r.Name] }
