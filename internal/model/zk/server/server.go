package server

import (
	"maps"
	"slices"
	"time"

	"github.com/isrsim/isrsim/internal/sim/node"
)

// Tick is ZooKeeper's tickTime. Sessions expire only on its multiples.
const Tick = 2 * time.Second

// Observer sees what happens in the server, before any client hears of it.
type Observer interface {
	// Wrote reports a change, with the znode as it now is or, if deleted, last was.
	Wrote(Notification, Node)
	// Read reports a read that has a note.
	Read(path string, note any)
}

// SessionEnd is the note on the deletion of an ephemeral znode by the end of its session.
type SessionEnd struct {
	Expired bool // otherwise the client closed it
	Timeout time.Duration
}

// Server is the ZooKeeper ensemble.
type Server struct {
	env      node.Env
	observer Observer

	root     znode
	zxid     int64 // counts writes
	watchers map[watch][]*connection

	sessions    map[int64]*session
	lastSession int64
}

// session outlives connections: it ends only when closed, or after a whole timeout of silence.
type session struct {
	id         int64
	timeout    time.Duration
	expiry     node.Timer
	connection *connection
	ephemerals []string
}

// connection is the server's end of one. Watches belong to it and end with it.
type connection struct {
	server  *Server
	conn    node.Conn
	session *session // nil until connected, and once closed
}

// NewServer returns a server that has the given empty znodes.
func NewServer(env node.Env, observer Observer, paths ...string) *Server {
	s := &Server{
		env: env, observer: observer,
		watchers: map[watch][]*connection{}, sessions: map[int64]*session{},
	}
	for _, p := range paths {
		s.ensure(p)
	}
	return s
}

// Restart goes on in a new process. Sessions are on the disk, but not when they were last heard of, so
// each gets a whole timeout again. Watches were not on the disk: clients bring theirs back.
func (s *Server) Restart(env node.Env) {
	s.env = env
	clear(s.watchers)
	for _, id := range slices.Sorted(maps.Keys(s.sessions)) {
		s.sessions[id].connection = nil
		s.track(s.sessions[id])
	}
}

func (s *Server) track(ss *session) {
	ss.expiry = s.env.NewTimer(func() { s.end(ss, true) })
	s.touch(ss)
}

// Accept implements [node.Process].
func (s *Server) Accept(conn node.Conn) node.Handler { return &connection{server: s, conn: conn} }

func (c *connection) Receive(_ node.Conn, m node.Message) {
	s := c.server
	if hello, ok := m.(*connect); ok {
		s.connect(c, hello)
		return
	}
	if c.session == nil {
		return
	}
	s.touch(c.session)
	switch m := m.(type) {
	case *ping:
		c.conn.Send(m)
		c.conn.Idle(node.Answering{Patience: c.session.timeout, Timer: c.session.expiry})
	case *request:
		results := make([]Result, len(m.ops))
		for i, op := range m.ops {
			results[i] = s.execute(op, c)
		}
		c.conn.Send(&response{results, s.zxid})
	case *closeSession:
		s.end(c.session, false)
	}
}

func (c *connection) Closed(node.Conn) {
	if c.session != nil {
		c.session.connection, c.session = nil, nil
	}
}

func (s *Server) connect(c *connection, hello *connect) {
	ss := s.sessions[hello.session]
	if hello.session == 0 {
		s.lastSession++
		ss = &session{id: s.lastSession, timeout: hello.timeout}
		s.track(ss)
		s.sessions[ss.id] = ss
	}
	if ss == nil {
		c.conn.Send(&connected{})
		return
	}
	ss.disconnect()
	ss.connection, c.session = c, ss
	s.touch(ss)
	c.conn.Send(&connected{ss.id})
	for _, w := range hello.watches {
		s.restore(w, hello.lastZxid, c)
	}
}

// touch puts off a session's expiry to the first tick after a timeout from now.
func (s *Server) touch(ss *session) {
	// ZooKeeper grants no session under two ticks, so a shorter one implies a faster tick.
	tick := max(min(Tick, ss.timeout/2), node.MinRetry)
	now := s.env.Now()
	ss.expiry.Reset(((now+ss.timeout)/tick+1)*tick - now)
}

func (s *Server) end(ss *session, expired bool) {
	ss.expiry.Stop()
	ss.disconnect()
	delete(s.sessions, ss.id)
	s.zxid++
	for _, p := range ss.ephemerals {
		if n := s.root.find(p); n != nil && n.Owner == ss.id {
			s.remove(p, SessionEnd{expired, ss.timeout})
		}
	}
}

func (ss *session) disconnect() {
	if c := ss.connection; c != nil {
		c.conn.Close()
		c.Closed(c.conn)
	}
}
