package film

import (
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

// A frame has the latest few transactions of a partition, with the first runs of each.
const maxTxns, maxTxnRuns = 10, 8

// Txn is what one transaction has written to a partition.
type Txn struct {
	ID string `json:"id"`
	// State is "open" until the leader has appended the marker, and then "committed" or "aborted".
	State   string `json:"state"`
	Records []Run  `json:"records"`

	producer int64
}

// transactions is what events have told of those in a partition.
type transactions struct {
	producers map[int64]string // their transactional ids, by producer id
	txns      []Txn
}

func (t *transactions) noteSent(e *event.TxnSent) {
	if t.producers == nil {
		t.producers = map[int64]string{}
	}
	t.producers[e.ProducerID] = clip(e.TransactionalID, maxValue)
}

func (t *transactions) noteAppended(e *event.TxnAppended) {
	// Frames share the lists, so they are never changed in place.
	txns := slices.Clone(t.txns)
	at := slices.IndexFunc(txns, func(txn Txn) bool { return txn.producer == e.ProducerID && txn.State == "open" })
	switch {
	case e.Marker && at < 0:
		return
	case e.Marker && e.Commit:
		txns[at].State = "committed"
	case e.Marker:
		txns[at].State = "aborted"
	default:
		if at < 0 {
			at, txns = len(txns), append(txns, Txn{ID: t.producers[e.ProducerID], State: "open", producer: e.ProducerID})
		}
		runs := mirror{runs: slices.Clone(txns[at].Records)}
		runs.append(Run{Offset: e.Offset, Count: int64(e.Count), Epoch: kafka.NoEpoch, First: e.First})
		txns[at].Records = runs.runs[:min(len(runs.runs), maxTxnRuns)]
	}
	if len(txns) > maxTxns { // one that holds the LSO back stays longest
		oldest := max(slices.IndexFunc(txns, func(txn Txn) bool { return txn.State != "open" }), 0)
		txns = slices.Delete(txns, oldest, oldest+1)
	}
	t.txns = txns
}
