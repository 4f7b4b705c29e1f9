package wire

import "time"

// skews returns how far a batch's oldest and newest timestamps are ahead of the brokers' clock, which shows now.
//
// After a jump that clock is ahead of the wall clock. Clients stamp their records by the one, and
// may copy timestamps that brokers gave by the other, so every time between the two counts as now.
func (s *Server) skews(oldest, newest int64, now time.Duration) (ofOldest, ofNewest time.Duration) {
	if oldest > newest { // its records have no timestamps
		return 0, 0
	}
	wall, brokers := time.Now(), s.started.Add(now)
	skew := func(timestamp int64) time.Duration {
		t := time.UnixMilli(timestamp)
		if t.Before(wall) {
			return t.Sub(wall).Truncate(time.Millisecond)
		}
		return max(min(t.Sub(wall), t.Sub(brokers)), 0)
	}
	return skew(oldest), skew(newest)
}
