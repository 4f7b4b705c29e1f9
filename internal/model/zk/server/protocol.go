// Package server is ZooKeeper as one reliable node, and the client that keeps
// a session with it. It knows nothing of Kafka: a znode holds any immutable value.
package server

import (
	"errors"
	"time"
)

// The errors of an operation. A lost connection is not among them, because the client retries.
var (
	ErrNoNode         = errors.New("node does not exist")
	ErrNodeExists     = errors.New("node already exists")
	ErrBadVersion     = errors.New("node has another version")
	ErrCheckFailed    = errors.New("a checked node has another version")
	ErrSessionExpired = errors.New("the ZooKeeper session expired")
)

// AnyVersion makes a write unconditional.
const AnyVersion int32 = -1

type opKind uint8

const (
	opGet opKind = iota
	opChildren
	opCreate
	opCreateEphemeral
	opCreateSequential
	opSet
	opDelete
	opCheck
	opMulti
)

// Op is one operation on the tree.
type Op struct {
	kind    opKind
	watch   bool
	version int32
	path    string
	data    any
	note    any
	ops     []Op
}

// Get reads a znode.
func Get(path string) Op { return Op{kind: opGet, path: path} }

// Children lists a znode's children. Its result's data is a [Listing].
func Children(path string) Op { return Op{kind: opChildren, path: path} }

// NewChildren is [Children] without those that an earlier listing had. ZooKeeper would send them all, and
// its client would skip the old ones: that comes to the same, but makes each new topic dearer than the last.
func NewChildren(path string, earlier Listing) Op {
	return Op{kind: opChildren, path: path, data: earlier.nextZxid}
}

// Listing is a znode's children at one moment.
type Listing struct {
	Names    []string // sorted
	nextZxid int64
}

// Create makes a znode, and any parents that it lacks.
func Create(path string, data any) Op { return Op{kind: opCreate, path: path, data: data} }

// CreateEphemeral makes a znode that ends with the session.
func CreateEphemeral(path string, data any) Op {
	return Op{kind: opCreateEphemeral, path: path, data: data}
}

// CreateSequential makes a znode whose name is prefix and then a rising number.
func CreateSequential(prefix string, data any) Op {
	return Op{kind: opCreateSequential, path: prefix, data: data}
}

// Set replaces a znode's value, if it has that version.
func Set(path string, data any, version int32) Op {
	return Op{kind: opSet, path: path, data: data, version: version}
}

// Delete removes a znode and all below it.
func Delete(path string) Op { return Op{kind: opDelete, path: path} }

// Check fails a [Multi] with [ErrCheckFailed] unless a znode has that version.
func Check(path string, version int32) Op { return Op{kind: opCheck, path: path, version: version} }

// Multi does all of some writes to distinct znodes, or none. Its result is the first failure's, or else the last one's.
func Multi(ops ...Op) Op { return Op{kind: opMulti, ops: ops} }

// Watched makes a read leave a watch, which fires once. That of a [Get] also fires when a missing znode is created.
func (o Op) Watched() Op {
	o.watch = true
	return o
}

// Noted attaches a remark, which the [Observer] and the watches that fire get to see. It is not stored.
func (o Op) Noted(note any) Op {
	o.note = note
	return o
}

// Node is a znode at one moment.
type Node struct {
	Data    any
	Version int32 // 0 when created, and one more for each Set
	Created int64 // the zxid of its creation
	Owner   int64 // the session of an ephemeral, or else 0
}

// Result is the outcome of an [Op], with the znode as it then is. So a write that
// fails with [ErrNodeExists] or [ErrBadVersion] shows what was in its way.
type Result struct {
	Err error
	Node
}

// Children returns the names that a [Children] or [NewChildren] found.
func (r Result) Children() []string {
	listing, _ := r.Data.(Listing)
	return listing.Names
}

// Change is what happened to a znode.
type Change uint8

// The changes that fire a watch.
const (
	Created Change = iota
	DataChanged
	Deleted
	ChildrenChanged
)

// Notification is a watch firing.
type Notification struct {
	Path   string
	Change Change
	Note   any
}

// watch is what a client waits for: a change to a znode, or to its list of children.
type watch struct {
	path     string
	children bool
}

// heldWatch is a watch that a client brings to a new connection.
type heldWatch struct {
	watch
	existed bool
}

// The messages between a client and the server, besides [Notification].
type (
	connect struct {
		session  int64 // 0 asks for a new one
		timeout  time.Duration
		lastZxid int64
		watches  []heldWatch
	}
	connected struct{ session int64 } // 0 says that the session has expired
	request   struct{ ops []Op }
	response  struct {
		results []Result
		zxid    int64
	}
	ping         struct{}
	closeSession struct{}
)
