package server

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/network"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

const timeout = 6 * time.Second

type rig struct {
	*testing.T
	driver  *driver.Driver
	server  *Server
	deleted time.Duration // when a znode last was
}

// user is a client, with what it has been told.
type user struct {
	*Client
	notified              []Notification
	disconnected, expired time.Duration
}

func (*user) Accept(node.Conn) node.Handler { return nil }

func (*rig) Read(string, any) {}

func (r *rig) Wrote(what Notification, _ Node) {
	if what.Change == Deleted {
		r.deleted = r.driver.Now()
	}
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, driver: driver.NewManual(driver.Config{Latency: time.Millisecond})}
	t.Cleanup(r.driver.Close)
	r.world(func(w *driver.World) {
		w.Start(kafka.Quorum, func(env node.Env) node.Process {
			r.server = NewServer(env, r)
			return r.server
		})
	})
	return r
}

func (r *rig) world(f func(*driver.World)) { require.NoError(r, r.driver.Do(f)) }
func (r *rig) wait(d time.Duration)        { require.NoError(r, r.driver.Wait(r.Context(), d)) }
func (r *rig) cut(id kafka.BrokerID)       { r.world(func(w *driver.World) { w.Cut(id) }) }
func (r *rig) heal()                       { r.world(func(w *driver.World) { w.Heal() }) }

func (r *rig) user(id kafka.BrokerID, timeout time.Duration, retry bool) *user {
	u := &user{}
	r.world(func(w *driver.World) {
		w.Start(id, func(env node.Env) node.Process {
			u.Client = NewClient(env, ClientConfig{
				SessionTimeout: timeout, RetryAcrossSessions: retry,
				Notified:     func(n Notification) { u.notified = append(u.notified, n) },
				Disconnected: func(bool) { u.disconnected = env.Now() },
				Expired:      func() { u.expired = env.Now() },
			})
			return u
		})
	})
	return u
}

// do sends an operation and waits a moment. The result is filled in whenever the answer comes.
func (r *rig) do(u *user, op Op) *Result {
	result := &Result{}
	r.world(func(*driver.World) {
		u.Do([]Op{op}, func(results []Result, err error) {
			if result.Err = err; err == nil {
				*result = results[0]
			}
		})
	})
	r.wait(10 * time.Millisecond)
	return result
}

func TestWrites(t *testing.T) {
	r := newRig(t)
	u := r.user(1, timeout, false)
	require.NoError(t, r.do(u, Create("/a/b", 1)).Err)
	require.ErrorIs(t, r.do(u, Create("/a/b", 2)).Err, ErrNodeExists)
	require.EqualValues(t, 1, r.do(u, Set("/a/b", 3, 0)).Version)
	require.ErrorIs(t, r.do(u, Set("/a/b", 4, 0)).Err, ErrBadVersion)
	require.ErrorIs(t, r.do(u, Multi(Create("/c", 0), Check("/a/b", 0))).Err, ErrCheckFailed)
	require.ErrorIs(t, r.do(u, Get("/c")).Err, ErrNoNode)
	require.Equal(t, 3, r.do(u, Get("/a/b")).Data)

	before := r.do(u, Children("/a")).Children()
	require.Greater(t, r.do(u, CreateSequential("/a/a", 0)).Created, r.do(u, Get("/a/b")).Created)
	r.do(u, CreateSequential("/a/a", 0))
	require.Equal(t, []string{"a0000000000", "a0000000001", "b"}, r.do(u, Children("/a")).Children())
	r.do(u, Delete("/a"))
	require.ErrorIs(t, r.do(u, Get("/a/b")).Err, ErrNoNode)
	require.Equal(t, []string{"b"}, before, "a result never changes")
}

func TestAWatchFiresOnce(t *testing.T) {
	r := newRig(t)
	u := r.user(1, timeout, false)
	r.do(u, Get("/a").Watched())
	r.do(u, Get("/a").Watched())
	r.do(u, Create("/a", 0))
	r.do(u, Delete("/a"))
	require.Equal(t, []Notification{{Path: "/a", Change: Created}}, u.notified)
}

func TestWatchesSurviveAReconnection(t *testing.T) {
	r := newRig(t)
	u, other := r.user(1, 30*time.Second, false), r.user(2, timeout, false)
	for _, p := range []string{"/changed", "/gone", "/quiet"} {
		r.do(u, Create(p, 0))
		r.do(u, Get(p).Watched())
	}
	r.do(u, Get("/new").Watched())
	r.do(u, Children("/").Watched())
	r.cut(1)
	r.wait(21 * time.Second)
	r.do(other, Multi(Set("/changed", 1, 0), Delete("/gone"), Create("/new", 0)))
	r.heal()
	r.wait(5 * time.Second)
	r.do(other, Set("/quiet", 1, 0))
	require.Zero(t, u.expired)
	require.Equal(t, []Notification{
		{Path: "/", Change: ChildrenChanged}, {Path: "/changed", Change: DataChanged},
		{Path: "/gone", Change: Deleted}, {Path: "/new", Change: Created}, {Path: "/quiet", Change: DataChanged},
	}, u.notified)
}

func TestExpiry(t *testing.T) {
	for _, retry := range []bool{false, true} {
		r := newRig(t)
		u := r.user(1, timeout, retry)
		first := r.do(u, CreateEphemeral("/e", 0)).Owner
		r.wait(time.Minute + 500*time.Millisecond)
		require.Zero(t, r.deleted, "pings keep the session")

		r.cut(1)
		pending := r.do(u, CreateEphemeral("/f", 0))
		r.wait(time.Minute)
		require.InDelta(t, 64, u.disconnected.Seconds(), 0.1, "two thirds after the last ping")
		require.Equal(t, 68*time.Second, r.deleted, "the first tick after a whole timeout")
		require.Zero(t, u.expired, "only the server can say so")

		r.heal()
		r.wait(10 * time.Second)
		require.NotZero(t, u.expired)
		require.Greater(t, u.Session(), first)
		if retry {
			require.Equal(t, u.Session(), pending.Owner)
		} else {
			require.ErrorIs(t, pending.Err, ErrSessionExpired)
		}
	}
}

func TestAWriteWhoseAnswerIsLostMeetsItself(t *testing.T) {
	r := newRig(t)
	u := r.user(1, timeout, false)
	r.do(u, Create("/a", 0))
	r.world(func(w *driver.World) { w.Link(kafka.Quorum, nil, network.Fault{Loss: 1, OneWay: true}) })
	result := r.do(u, Set("/a", 1, 0))
	r.wait(4500 * time.Millisecond)
	r.heal()
	r.wait(3 * time.Second)
	require.ErrorIs(t, result.Err, ErrBadVersion)
	require.Equal(t, 1, result.Data)
}

func TestCloseRemovesEphemeralsAtOnce(t *testing.T) {
	r := newRig(t)
	u, closed := r.user(1, timeout, false), 0
	r.do(u, CreateEphemeral("/e", 0))
	r.world(func(*driver.World) { u.Close(func() { closed++ }) })
	r.wait(time.Minute)
	require.Equal(t, 1, closed)
	require.InDelta(t, 0.011, r.deleted.Seconds(), 0.001)
}
