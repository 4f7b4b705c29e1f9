package server

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Lookup returns a znode as it is now. It is for the user looking in; clients send a [Get].
func (s *Server) Lookup(p string) Result {
	n := s.root.find(p)
	if n == nil {
		return Result{Err: ErrNoNode}
	}
	return Result{Node: n.Node}
}

// List returns the names of a znode's children, if it exists. It too is for the user looking in.
func (s *Server) List(p string) []string {
	if n := s.root.find(p); n != nil {
		return n.list(0)
	}
	return nil
}

// execute does one operation for a client.
func (s *Server) execute(op Op, from *connection) Result {
	if op.kind == opGet || op.kind == opChildren {
		if op.watch {
			s.watch(watch{op.path, op.kind == opChildren}, from)
		}
		if op.note != nil {
			s.observer.Read(op.path, op.note)
		}
		r := s.Lookup(op.path)
		if op.kind == opChildren && r.Err == nil {
			since, _ := op.data.(int64)
			r.Data = Listing{s.root.find(op.path).list(since), s.zxid + 1}
		}
		return r
	}
	writes := op.ops
	if op.kind != opMulti {
		writes = []Op{op}
	}
	var result Result
	for _, write := range writes {
		if result = s.test(write); result.Err != nil {
			return result
		}
	}
	s.zxid++
	for _, write := range writes {
		result = s.write(write, from.session)
	}
	return result
}

// test says whether a write would succeed.
func (s *Server) test(op Op) Result {
	r := s.Lookup(op.path)
	exists := r.Err == nil
	switch op.kind {
	case opCreate, opCreateEphemeral, opCreateSequential:
		r.Err = nil
		if exists {
			r.Err = ErrNodeExists
		}
	case opSet:
		if exists && op.version != AnyVersion && op.version != r.Version {
			r.Err = ErrBadVersion
		}
	case opCheck:
		if !exists || op.version != r.Version {
			r.Err = ErrCheckFailed
		}
	}
	return r
}

func (s *Server) write(op Op, by *session) Result {
	switch op.kind {
	case opCreate:
		s.create(op.path, Node{Data: op.data}, op.note)
	case opCreateEphemeral:
		by.ephemerals = append(by.ephemerals, op.path)
		s.create(op.path, Node{Data: op.data, Owner: by.id}, op.note)
	case opCreateSequential:
		parent := s.ensure(parentOf(op.path))
		op.path += fmt.Sprintf("%010d", parent.sequence)
		parent.sequence++
		s.create(op.path, Node{Data: op.data}, op.note)
	case opSet:
		n := s.root.find(op.path)
		n.Data, n.modified = op.data, s.zxid
		n.Version++
		s.changed(Notification{op.path, DataChanged, op.note}, n)
	case opDelete:
		s.remove(op.path, op.note)
		return Result{}
	}
	return s.Lookup(op.path)
}

// ensure returns a znode, which it creates empty if need be.
func (s *Server) ensure(p string) *znode {
	if n := s.root.find(p); n != nil {
		return n
	}
	return s.create(p, Node{}, nil)
}

func (s *Server) create(p string, node Node, note any) *znode {
	node.Created = s.zxid
	n := &znode{Node: node, name: strings.Clone(path.Base(p)), modified: s.zxid, reparent: s.zxid}
	parent := s.ensure(parentOf(p))
	parent.add(n)
	parent.reparent = s.zxid

	s.changed(Notification{p, Created, note}, n)
	s.fire(Notification{Path: parentOf(p), Change: ChildrenChanged})
	return n
}

func (s *Server) remove(p string, note any) {
	parent := s.root.find(parentOf(p))
	n := parent.child(path.Base(p))
	for _, child := range slices.Backward(n.list(0)) {
		s.remove(p+"/"+child, note)
	}
	parent.drop(n)
	parent.reparent = s.zxid

	s.changed(Notification{p, Deleted, note}, n)
	s.fire(Notification{Path: parentOf(p), Change: ChildrenChanged})
}

// parentOf is [path.Dir] for a path that is known to be clean.
func parentOf(p string) string { return p[:max(strings.LastIndexByte(p, '/'), 1)] }

func (s *Server) changed(what Notification, n *znode) {
	s.observer.Wrote(what, n.Node)
	s.fire(what)
}

func (s *Server) watch(w watch, c *connection) {
	watchers := slices.DeleteFunc(s.watchers[w], func(old *connection) bool { return old == c || old.session == nil })
	s.watchers[w] = append(watchers, c)
}

// fire tells those who watch for a change, and forgets them.
func (s *Server) fire(what Notification) {
	w := watch{what.Path, what.Change == ChildrenChanged}
	for _, c := range s.watchers[w] {
		if c.session != nil {
			c.conn.Send(new(what))
		}
	}
	delete(s.watchers, w)
}

// restore sets a reconnected client's watch again, or fires it if the client missed the change.
func (s *Server) restore(w heldWatch, lastZxid int64, c *connection) {
	missed := Notification{Path: w.path}
	switch n := s.root.find(w.path); {
	case n != nil && w.children && n.reparent > lastZxid:
		missed.Change = ChildrenChanged
	case n != nil && !w.children && !w.existed:
		missed.Change = Created
	case n != nil && !w.children && n.modified > lastZxid:
		missed.Change = DataChanged
	case n == nil && !w.children && w.existed:
		missed.Change = Deleted
	default:
		s.watch(w.watch, c)
		return
	}
	c.conn.Send(&missed)
}
