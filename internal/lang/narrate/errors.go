package narrate

import "github.com/isrsim/isrsim/kafka"

// meanings has what each error tells whoever gets it.
var meanings = map[kafka.Error]string{
	kafka.ErrNetworkException:             "the connection broke, so the producer cannot tell what was written",
	kafka.ErrRequestTimedOut:              "no acknowledgement came in time, so the producer cannot tell what was written",
	kafka.ErrLeaderNotAvailable:           "the partition has no leader",
	kafka.ErrNotLeaderOrFollower:          "that broker is not the leader, or is no longer",
	kafka.ErrNotEnoughReplicas:            "the ISR is smaller than min.insync.replicas, so nothing is appended",
	kafka.ErrNotEnoughReplicasAfterAppend: "the ISR fell below min.insync.replicas after the leader had appended",
	kafka.ErrFencedLeaderEpoch:            "its leader epoch is out of date",
	kafka.ErrUnknownLeaderEpoch:           "the other broker has not yet heard of that leader epoch",
	kafka.ErrIneligibleReplica:            "a broker in it is fenced, is shutting down or has restarted",
	kafka.ErrInvalidUpdateVersion:         "the partition has changed since it last heard",
	kafka.ErrOffsetOutOfRange:             "that offset is outside the leader's log",
	kafka.ErrProducerFenced:               "a newer instance has its transactional id, or its transaction has timed out",
	kafka.ErrInvalidProducerEpoch:         "the broker knows of a later epoch of this producer",
	kafka.ErrInvalidTxnState:              "that does not fit the transaction as its coordinator has it",
	kafka.ErrTransactionAbortable:         "its coordinator does not have that partition in an open transaction",
	kafka.ErrInvalidProducerIDMapping:     "its coordinator does not know it by that producer id",
	kafka.ErrOperationNotAttempted:        "the transaction was aborted before it was sent",
	kafka.ErrInvalidRecord:                "a compacted topic takes no record without a key",
	kafka.ErrInvalidTimestamp:             "a timestamp is further from the broker's clock than the topic allows",
}

// gloss follows an error's name.
func gloss(err kafka.Error) string {
	if meaning := meanings[err]; meaning != "" {
		return " (" + meaning + ")"
	}
	return ""
}

func explain(err kafka.Error) string { return err.Error() + gloss(err) }
