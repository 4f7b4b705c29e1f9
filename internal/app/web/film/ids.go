package film

import "github.com/isrsim/isrsim/kafka"

// JavaScript's numbers are exact only below 2^53, and the ids of markers and of commits are far above.
// A recording gives those as negative numbers, which are still consecutive where the ids are.
const (
	exactBelow   = 1 << 53
	sequenceBits = 29 // what a source of 24 bits leaves
)

func pageID(id kafka.RecordID) kafka.RecordID {
	if id < exactBelow || id.Sequence() >= 1<<sequenceBits {
		return id
	}
	return kafka.RecordID(int64(id.Source())<<sequenceBits+id.Sequence()) - exactBelow
}

func engineID(id kafka.RecordID) kafka.RecordID {
	if id >= 0 {
		return id
	}
	id += exactBelow
	return kafka.NewRecordID(int32(id>>sequenceBits), int64(id%(1<<sequenceBits)))
}

// renumber puts page ids in place of the engine's. Frames share lists, and a second visit changes nothing.
func (r *Recording) renumber() {
	renumber := func(runs []Run) {
		for i := range runs {
			runs[i].First = pageID(runs[i].First)
		}
	}
	for _, frame := range r.Frames {
		for _, p := range frame.Partitions {
			if p == nil {
				continue
			}
			renumber(p.LostRecords)
			for _, replica := range p.Replicas {
				renumber(replica.Runs)
				renumber(replica.Removed)
			}
			for _, txn := range p.Txns {
				renumber(txn.Records)
			}
		}
	}
	for name, lives := range r.Records {
		r.Records[name] = map[kafka.RecordID]*Life{}
		for id, life := range lives {
			r.Records[name][pageID(id)] = life
		}
	}
}
