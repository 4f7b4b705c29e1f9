package log

import "slices"

// survey is what a cleaner must know about the transactions in the segments that it rewrites. Both sets are of offsets.
type survey struct {
	aborted map[int64]bool // the batches that go, whatever their keys
	needed  map[int64]bool // the markers that still end a batch, even an empty one
}

func (l *Log) surveyTransactions(segments int) survey {
	if l.txns == nil {
		return survey{}
	}
	s := survey{aborted: map[int64]bool{}, needed: map[int64]bool{}}
	aborted, hasBatch := map[int64][]Aborted{}, map[int64]bool{} // by producer
	for _, a := range l.Aborted(0, l.segmentEnd(segments-1)) {
		aborted[a.ProducerID] = append(aborted[a.ProducerID], a)
	}
	for n := range segments {
		for e := range l.closed[n].entries.from(0) {
			switch id := e.Batch.producerID; {
			case e.Batch.is(control):
				s.needed[e.Offset], hasBatch[id] = hasBatch[id], false
			case e.Batch.is(transactional):
				for len(aborted[id]) > 0 && aborted[id][0].Last < e.Offset {
					aborted[id] = aborted[id][1:]
				}
				s.aborted[e.Offset], hasBatch[id] = len(aborted[id]) > 0 && aborted[id][0].First <= e.Offset, true
			}
		}
	}
	return s
}

// markerSurvives is [cleaning.survivors] for a control batch. A marker outlives its transaction's
// last batch as a tombstone does its key, so that a reader who has seen the one still finds the other.
func (c *cleaning) markerSurvives(e Entry) (kept []run, expires bool) {
	if expires = !c.txns.needed[e.Offset]; e.Batch.spent() || expires && c.tombstonesGo(e.Batch) {
		return nil, false
	}
	return []run{{0, 1}}, expires
}

// dropUnneeded forgets the transactions below end that have no batch left. A consumer takes an aborted one
// to last until its marker, so one that outlived that would hide its producer's later records.
func (t *transactions) dropUnneeded(s survey, end int64) {
	if t != nil {
		t.ended = slices.DeleteFunc(t.ended, func(ended span) bool { return ended.marker < end && !s.needed[ended.marker] })
	}
}
