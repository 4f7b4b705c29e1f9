package isrsim

import (
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/engine"
)

// Visible returns the records that a read_committed consumer would get from the leader: those below the last stable
// offset, without the aborted ones. Like [Partition.Records] it takes no time, and does not count as reading.
func (p *Partition) Visible() ([]Record, error) {
	entries, start, err := p.cluster.engine().Visible(p.ID())
	if err != nil {
		return nil, err
	}
	if n := countRecords(entries, start); n > limit.Unpacked {
		return nil, engine.Invalid("the log has %d records, and the limit is %d: read it with Fetch", n, limit.Unpacked)
	}
	return unpack(start, entries)
}
