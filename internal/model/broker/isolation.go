package broker

import (
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

// describeTransactions completes the answer to a consumer. The broker sends aborted records too, and says which they are.
func (p *partition) describeTransactions(answer *protocol.FetchPartition, readCommitted bool) {
	if answer.LSO, answer.Aborted = -1, nil; answer.Err != kafka.NoError {
		return
	}
	answer.LSO = p.Log().LastStable()
	if n := len(answer.Entries); readCommitted && n > 0 {
		answer.Aborted = p.Log().Aborted(answer.Offset, answer.Entries[n-1].End())
	}
}

// stopAtLastStable turns the answer for a read_uncommitted client into that for a read_committed one.
func (p *partition) stopAtLastStable(answer *protocol.ListOffsetsPartition) {
	switch stable := p.Log().LastStable(); {
	case answer.Time == protocol.Latest:
		answer.Offset = min(answer.Offset, stable)
	case answer.Time != protocol.Earliest && answer.Offset >= stable:
		answer.Offset = -1
	}
}
