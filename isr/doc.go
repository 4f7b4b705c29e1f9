// Package isr is a leader's view of its followers: how far each has come, where
// that lets the high watermark go, and who belongs in the in-sync replica set.
//
// A leader never sees a follower's log. It knows only the offset of the follower's
// last fetch, and takes that as the follower's log end offset (LEO). From those:
//
//   - The high watermark (HW) is the smallest LEO in the ISR: see [Tracker.HighWatermark].
//   - A follower that lags leaves the ISR: see [Tracker.OutOfSync].
//   - A follower that has reached the HW joins it: see [Tracker.MayJoin].
//
// The leader cannot change the ISR alone. It proposes, and the metadata store decides.
// That is what keeps a deposed leader from shrinking the ISR to itself and committing.
//
// A [Tracker] is a plain data structure: it is handed the time, and is not safe for concurrent use.
package isr
