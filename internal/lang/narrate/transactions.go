package narrate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/outcome"
)

// txnSentence is [Sentence] for the events of transactions. It reports false for any other.
func txnSentence(e event.Event) (string, bool) {
	switch e := e.(type) {
	case *event.TxnSent, *event.Derived:
		return "", true // the append tells of them
	case *event.TxnAppended:
		return markerSentence(e, fmt.Sprint(e.ProducerID)), true
	case *event.TxnStateChanged:
		return stateSentence(e), true
	case *event.TxnCoordinatorLoaded:
		return "", len(e.Transactions) == 0
	case *event.TxnOffsetsAppended:
		return fmt.Sprintf("broker %v holds %s of group %s until their transaction ends", e.Broker, phrase.Count(len(e.Offsets), "offset"), e.Group), true
	case *event.TxnEnded:
		return "", e.Err != kafka.NoError && e.Err.Retriable() // a real client asks again
	case *event.TxnFailed:
		return e.String() + gloss(e.Err), true
	}
	return "", false
}

func markerSentence(e *event.TxnAppended, producer string) string {
	kind := "an ABORT"
	if e.Commit {
		kind = "a COMMIT"
	}
	if !e.Marker {
		return ""
	}
	return fmt.Sprintf("offset %d of %v is %s marker for producer %s, which consumers pass over", e.Offset, e.Partition, kind, producer)
}

func stateSentence(e *event.TxnStateChanged) string {
	coordinator, because := fmt.Sprintf("coordinator %v", e.Broker), ""
	if e.Cause != event.ProducerAsked {
		because = ", because " + string(e.Cause)
	}
	switch e.State {
	case kafka.TxnEmpty:
		return fmt.Sprintf("%s gives producer %s id %d and epoch %d", coordinator, e.ID, e.ProducerID, e.ProducerEpoch)
	case kafka.TxnOngoing:
		return fmt.Sprintf("%s has the transaction of %s as Ongoing, in %s", coordinator, e.ID, partitionList(e.Partitions))
	case kafka.TxnPrepareCommit:
		return fmt.Sprintf("%s decides to commit the transaction of %s (PrepareCommit)%s", coordinator, e.ID, because)
	case kafka.TxnPrepareAbort:
		return fmt.Sprintf("%s decides to abort the transaction of %s (PrepareAbort)%s", coordinator, e.ID, because)
	case kafka.TxnDead:
		return fmt.Sprintf("%s forgets producer %s%s", coordinator, e.ID, because)
	}
	return fmt.Sprintf("%s has the transaction of %s as %s%s", coordinator, e.ID, e.State, because)
}

// txnTraffic is [Narrator.traffic] for markers, which it tells by their producer's name.
func (n *Narrator) txnTraffic(e event.Event) bool {
	switch e := e.(type) {
	case *event.TxnStateChanged:
		n.producers[e.ProducerID] = e.ID
	case *event.TxnAppended:
		if e.Marker {
			n.noteRemovals(e.Partition, removals{holes: true})
			n.add(line{n.seen, e.Time, markerSentence(e, cmp.Or(n.producers[e.ProducerID], fmt.Sprint(e.ProducerID))), Plain})
		}
		return true
	}
	return false
}

// Transactions is a table of every transactional id as its coordinator has it, and another of the transactions that are open in the leaders' logs.
func Transactions(c *isrsim.Cluster) string {
	var ids table
	ids.row("TRANSACTIONAL ID", "STATE", "COORDINATOR", "PRODUCER", "EPOCH", "TIMEOUT", "PARTITIONS")
	all, byProducer := c.Transactions(), map[int64]isrsim.TransactionState{}
	if len(all) == 0 {
		return "  There are no transactions.\n"
	}
	known := true
	for _, t := range all {
		switch byProducer[t.ProducerID], known = t, known && t.Loaded; {
		case !t.Loaded:
			ids.row(t.ID, "unavailable", orNone(int64(t.Coordinator)), "-", "-", "-", "-")
		case t.State == kafka.TxnDead:
			ids.row(t.ID, t.State, t.Coordinator, "-", "-", "-", "-")
		default:
			ids.row(t.ID, t.State, t.Coordinator, t.ProducerID, t.Epoch, t.Timeout, cmp.Or(phrase.Few(t.Partitions), "-"))
		}
	}
	return ids.String() + openTransactions((*engine.Cluster)(c), byProducer, known)
}

// openTransactions holds the logs against the coordinators, as kafka-transactions.sh find-hanging does. known says that every coordinator has answered.
func openTransactions(c *engine.Cluster, byProducer map[int64]isrsim.TransactionState, known bool) string {
	var open table
	rows := 0
	open.row("OPEN IN", "FROM", "LSO", "HW", "PRODUCER", "")
	c.Inspect(func() {
		for tp, state := range c.Store().Image().Partitions() {
			for _, p := range c.OpenTransactions(tp, state) {
				t, listed := byProducer[p.ID]
				note := ""
				if (listed || known) && !slices.Contains(t.Partitions, tp) {
					note = "hanging: no coordinator is going to end it"
				}
				_, hw, _ := c.Offsets(tp, state.Leader)
				open.row(tp, p.TransactionStart, c.LastStable(tp, state.Leader), hw, cmp.Or(t.ID, fmt.Sprint(p.ID)), note)
				rows++
			}
		}
	})
	if rows == 0 {
		return ""
	}
	return "\n" + open.String()
}

func countMarkers(r isrsim.ReplicaState) (n int64) {
	for _, segment := range r.Segments {
		for _, e := range segment.Entries {
			if _, marker := e.Batch.Marker(); marker && e.Offset >= r.LogStart {
				n++
			}
		}
	}
	return n
}

// withoutRepeats shortens the story of a transaction that has just been told for another of its anomalies.
func withoutRepeats(a outcome.Anomaly, before []outcome.Anomaly) outcome.Anomaly {
	if len(before) == 0 || len(a.Steps) == 0 || before[len(before)-1].TransactionalID != a.TransactionalID {
		return a
	}
	if told := before[len(before)-1].Steps; slices.Contains(told, a.Steps[0]) {
		a.Steps = slices.DeleteFunc(slices.Clone(a.Steps), func(step string) bool { return slices.Contains(told, step) })
		a.Steps = append(a.Steps, "The story above has the rest.")
	}
	return a
}

// txnLines has a line for each transactional id and each job.
func txnLines(r isrsim.Report) (lines []string) {
	for _, t := range r.Transactions {
		lines = append(lines, t.String()+"\n")
	}
	for _, j := range r.Jobs {
		lines = append(lines, j.String()+"\n")
	}
	return lines
}
