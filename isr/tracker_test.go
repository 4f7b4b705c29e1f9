package isr_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/isrsim/isrsim/internal/dev/seeded"
	"github.com/isrsim/isrsim/isr"
	"github.com/isrsim/isrsim/kafka"
)

func init() { seeded.Rapid() }

const (
	maxLag      = 10 * time.Second
	maxMessages = 4
	never       = -time.Hour
)

// release orders the reference versions. The model goes by these and not by the
// rule table, so that it checks the table too.
type release int

const (
	v082 release = iota
	v0102
	v20
	v28
	v39
	v44
)

// peer is the model's follower. Every fetch updates it, whether or not it is in a session.
type peer struct {
	leo, previousLEO              int64
	fetched, previousAt, caughtUp time.Duration
}

// machine drives a tracker as broker 1 would, beside Kafka's rules written out plainly.
type machine struct {
	release release
	tracker *isr.Tracker
	session isr.Session
	shared  map[kafka.BrokerID]bool // followers whose fetches the tracker does not see

	now                 time.Duration
	leo, hw, epochStart int64
	replicas, committed []kafka.BrokerID
	proposed            []kafka.BrokerID // nil unless pending
	peers               map[kafka.BrokerID]*peer
	fenced              map[kafka.BrokerID]bool
}

func TestTrackerFollowsModel(t *testing.T) {
	for r, version := range []string{v082: "0.8.2", v0102: "0.10.2", v20: "2.0", v28: "2.8", v39: "3.9", v44: "4.4"} {
		profile, err := kafka.NewProfile(version, "", nil)
		require.NoError(t, err)
		t.Run(version, rapid.MakeCheck(func(t *rapid.T) {
			m := &machine{
				release: release(r), now: time.Minute, leo: 3,
				shared: map[kafka.BrokerID]bool{}, peers: map[kafka.BrokerID]*peer{}, fenced: map[kafka.BrokerID]bool{},
			}
			config := &isr.Config{
				Profile: profile, MaxLag: maxLag, MaxMessages: maxMessages,
				Eligible: func(id kafka.BrokerID, _ int64) bool { return !m.fenced[id] },
			}
			m.tracker = isr.New(config, m.now, m.assign(t), m.leo)
			m.startEpoch(true)
			t.Repeat(rapid.StateMachineActions(m))
		}))
	}
}

func (m *machine) assign(t *rapid.T) *kafka.PartitionState {
	m.replicas, m.committed, m.proposed = []kafka.BrokerID{1}, []kafka.BrokerID{1}, nil
	for id := kafka.BrokerID(2); id <= 4; id++ {
		role := rapid.SampledFrom([]string{"member", "outsider", "unassigned"}).Draw(t, "role")
		if role == "unassigned" {
			delete(m.peers, id)
			continue
		}
		if m.replicas = append(m.replicas, id); role == "member" {
			m.committed = append(m.committed, id)
		}
		if m.peers[id] == nil {
			m.peers[id] = &peer{leo: -1, previousLEO: -1, fetched: never, previousAt: never, caughtUp: never}
		}
	}
	return &kafka.PartitionState{Leader: 1, Replicas: slices.Clone(m.replicas), ISR: slices.Clone(m.committed)}
}

func (m *machine) startEpoch(newLeader bool) {
	m.epochStart = m.leo
	for id, p := range m.peers {
		member := slices.Contains(m.committed, id)
		p.fetched, p.caughtUp = m.now, never
		if member {
			p.caughtUp = m.now
		}
		if newLeader || m.release == v082 {
			p.leo = -1
		}
		p.previousLEO, p.previousAt = m.leo, m.now
		if newLeader || !member && m.release >= v39 {
			p.previousAt = never
		}
	}
}

func (m *machine) follower(t *rapid.T) kafka.BrokerID {
	if len(m.replicas) == 1 {
		t.Skip("no followers")
	}
	return rapid.SampledFrom(m.replicas[1:]).Draw(t, "follower")
}

func (m *machine) fetched(id kafka.BrokerID, offset int64) {
	p := m.peers[id]
	switch {
	case offset >= m.leo:
		p.caughtUp = m.now
	case offset >= p.previousLEO:
		p.caughtUp = max(p.caughtUp, p.previousAt)
	}
	p.leo, p.fetched, p.previousLEO, p.previousAt = offset, m.now, m.leo, m.now
}

func (m *machine) Wait(t *rapid.T) {
	m.now += rapid.SampledFrom([]time.Duration{5 * time.Second, time.Millisecond, maxLag}).Draw(t, "wait")
}

func (m *machine) Append(t *rapid.T) {
	m.leo += rapid.Int64Range(1, 5).Draw(t, "records")
	for id := range m.shared {
		m.tracker.Unshare(id)
	}
	clear(m.shared)
}

func (m *machine) Fetch(t *rapid.T) {
	id := m.follower(t)
	p := m.peers[id]
	offset := rapid.SampledFrom([]int64{m.leo, max(p.previousLEO, 0), m.leo - 1, m.hw, 0}).Draw(t, "offset")
	require.Equal(t, offset != p.leo, m.tracker.RecordFetch(m.now, id, offset, m.leo, 1))
	m.fetched(id, offset)
	delete(m.shared, id)
	if offset == m.leo && rapid.Bool().Draw(t, "share") {
		m.tracker.Share(id, &m.session)
		m.shared[id] = true
	}
}

// FetchInSession tells the tracker nothing, and the model everything.
func (m *machine) FetchInSession(t *rapid.T) {
	m.Wait(t)
	m.session.LastFetch = m.now
	for id := range m.shared {
		m.fetched(id, m.leo)
	}
}

func (m *machine) FailFetch(t *rapid.T) {
	id := m.follower(t)
	delete(m.shared, id)
	if m.release >= v28 {
		m.tracker.Unshare(id)
		return
	}
	m.tracker.RecordFetch(m.now, id, isr.Unknown, m.leo, 1)
	p := m.peers[id]
	p.leo, p.fetched, p.previousAt = -1, m.now, never
}

func (m *machine) Fence(t *rapid.T) {
	id := m.follower(t)
	m.fenced[id] = !m.fenced[id]
}

func (m *machine) NewState(t *rapid.T) {
	m.tracker.SetState(m.assign(t))
	clear(m.shared)
	if m.release < v39 || rapid.Bool().Draw(t, "new epoch") {
		m.tracker.StartEpoch(m.now, m.leo)
		m.startEpoch(false)
	}
}

func (m *machine) eligible(id kafka.BrokerID) bool { return m.release < v39 || !m.fenced[id] }

func (m *machine) mayJoin(id kafka.BrokerID) bool {
	leo := m.peers[id].leo
	return m.proposed == nil && !slices.Contains(m.committed, id) && leo >= m.hw &&
		(m.release < v20 || leo >= m.epochStart) && m.eligible(id)
}

func (m *machine) lags(id kafka.BrokerID) bool {
	p := m.peers[id]
	switch {
	case m.proposed != nil || !slices.Contains(m.committed, id):
		return false
	case m.release == v082:
		return m.now-p.fetched > maxLag || p.leo >= 0 && m.leo-p.leo > maxMessages
	}
	return m.now-p.caughtUp > maxLag && (m.release < v28 || p.leo != m.leo)
}

func (m *machine) Expand(t *rapid.T) {
	id := m.follower(t)
	if !m.mayJoin(id) {
		t.Skip("may not join")
	}
	m.proposed = append(slices.Clone(m.committed), id)
	require.Equal(t, m.proposed, m.tracker.ProposeExpand(id))
	m.answerAtOnceOrLater(t)
}

func (m *machine) Shrink(t *rapid.T) {
	want := slices.DeleteFunc(slices.Clone(m.committed), func(id kafka.BrokerID) bool { return id != 1 && m.lags(id) })
	evictions := m.tracker.OutOfSync(m.now, m.leo)
	require.Len(t, evictions, len(m.committed)-len(want))
	for _, e := range evictions {
		p := m.peers[e.Follower]
		if p.leo >= 0 {
			require.Equal(t, m.leo-p.leo, e.Behind)
		}
		if m.release == v082 || p.previousAt != never {
			require.Equal(t, m.now-p.fetched > maxLag, e.Kind == kafka.Stuck, "stuck means silent")
		}
	}
	if len(evictions) > 0 {
		m.proposed = want
		require.Equal(t, want, m.tracker.ProposeShrink(evictions))
		m.answerAtOnceOrLater(t)
	}
}

// answerAtOnceOrLater ends a proposal now in the releases whose leaders write ZooKeeper themselves.
func (m *machine) answerAtOnceOrLater(t *rapid.T) {
	if m.release < v28 {
		m.Answer(t)
	}
}

func (m *machine) Answer(t *rapid.T) {
	if m.proposed == nil {
		t.Skip("nothing is pending")
	}
	if rapid.Bool().Draw(t, "refused") {
		m.tracker.Withdraw()
	} else {
		m.committed = m.proposed
		m.tracker.Confirm(slices.Clone(m.proposed))
	}
	m.proposed = nil
}

func (m *machine) MoveHW(t *rapid.T) {
	minISR, lowest := rapid.IntRange(1, 3).Draw(t, "min ISR"), m.leo
	for id, p := range m.peers {
		recent := m.release >= v0102 && m.now-p.caughtUp <= maxLag && m.eligible(id)
		if recent || slices.Contains(m.committed, id) || slices.Contains(m.proposed, id) {
			lowest = min(lowest, p.leo)
		}
	}
	got := m.tracker.HighWatermark(m.now, m.hw, m.leo, minISR)
	if m.release < v39 || len(m.committed) >= minISR {
		m.hw = max(m.hw, lowest)
	}
	require.Equal(t, m.hw, got)
}

// Look is an action and not part of Check, because looking takes in a follower's shared times.
func (m *machine) Look(t *rapid.T) {
	all := m.tracker.Followers()
	require.Len(t, all, len(m.peers))
	for _, got := range all {
		want := m.peers[got.Follower]
		require.Equal(t, want.leo, got.LEO)
		if m.release == v082 {
			require.Equal(t, want.fetched, got.LastFetch)
		} else {
			require.Equal(t, want.caughtUp, max(got.LastCaughtUp, never))
		}
	}
}

func (m *machine) Check(t *rapid.T) {
	require.Equal(t, m.committed, m.tracker.Committed())
	require.Equal(t, m.proposed != nil, m.tracker.Pending())
	reached := 1
	for _, id := range m.replicas[1:] {
		member := slices.Contains(m.committed, id)
		require.Equal(t, m.mayJoin(id), m.tracker.MayJoin(id, m.hw))
		require.Equal(t, member || slices.Contains(m.proposed, id), slices.Contains(m.tracker.Maximal(), id))
		if member && m.peers[id].leo >= m.leo {
			reached++
		}
	}
	require.Equal(t, reached, m.tracker.Reached(m.leo))
}
