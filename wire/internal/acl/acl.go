// Package acl decides what a user may do, by the rules of Kafka's own authorizer.
package acl

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Cluster is the name of the one resource of that type.
const Cluster = "kafka-cluster"

// Entry allows or denies one operation. Its Principal, Host and Name may be the wildcard.
type Entry struct {
	Principal  string // such as User:alice
	Host       string
	Operation  kmsg.ACLOperation
	Permission kmsg.ACLPermissionType
	Type       kmsg.ACLResourceType
	Name       string
	Pattern    kmsg.ACLResourcePatternType // literal or prefixed
}

// Covers reports whether the entry is about a resource of that name.
func (e Entry) Covers(name string) bool {
	if e.Pattern == kmsg.ACLResourcePatternTypePrefixed {
		return strings.HasPrefix(name, e.Name)
	}
	return e.Name == "*" || e.Name == name
}

// Who is a client.
type Who struct{ User, Host string }

// grants has the operations whose permission brings another with it. A denial brings none.
var grants = map[kmsg.ACLOperation][]kmsg.ACLOperation{
	kmsg.ACLOperationDescribe:        {kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLOperationDelete, kmsg.ACLOperationAlter},
	kmsg.ACLOperationDescribeConfigs: {kmsg.ACLOperationAlterConfigs},
}

func (e Entry) allows() bool { return e.Permission == kmsg.ACLPermissionTypeAllow }

func (e Entry) applies(who Who, op kmsg.ACLOperation, kind kmsg.ACLResourceType) bool {
	user, isUser := strings.CutPrefix(e.Principal, "User:")
	return e.Type == kind && isUser && (user == "*" || user == who.User) && (e.Host == "*" || e.Host == who.Host) &&
		(e.Operation == op || e.Operation == kmsg.ACLOperationAll || e.allows() && slices.Contains(grants[op], e.Operation))
}

// Authorizer is safe for concurrent use. The zero Authorizer is off, and allows everything.
type Authorizer struct {
	on      atomic.Bool
	mu      sync.Mutex
	super   []string
	entries []Entry
}

// On reports whether it has ever had an entry or a super user.
func (a *Authorizer) On() bool { return a.on.Load() }

// AddSuperUsers names users who may do anything.
func (a *Authorizer) AddSuperUsers(users ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.super = append(a.super, users...); len(users) > 0 {
		a.on.Store(true)
	}
}

// Add takes no entry twice.
func (a *Authorizer) Add(entries ...Entry) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range entries {
		if a.on.Store(true); !slices.Contains(a.entries, e) {
			a.entries = append(a.entries, e)
		}
	}
}

// Find returns the entries that match, oldest first, and removes them if asked to.
func (a *Authorizer) Find(matches func(Entry) bool, remove bool) (found []Entry) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.entries = slices.DeleteFunc(a.entries, func(e Entry) bool {
		match := matches(e)
		if match {
			found = append(found, e)
		}
		return match && remove
	})
	return found
}

// Allows reports whether some entry allows an operation, and none denies it.
func (a *Authorizer) Allows(who Who, op kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.On() || slices.Contains(a.super, who.User) {
		return true
	}
	allowed := false
	for _, e := range a.entries {
		if e.applies(who, op, kind) && e.Covers(name) {
			if allowed = e.allows(); !allowed {
				break
			}
		}
	}
	return allowed
}

// AllowsAny reports whether there is a resource of some type for which [Authorizer.Allows].
func (a *Authorizer) AllowsAny(who Who, op kmsg.ACLOperation, kind kmsg.ACLResourceType) bool {
	return slices.ContainsFunc(a.Find(func(e Entry) bool { return e.allows() && e.applies(who, op, kind) }, false), func(e Entry) bool {
		if e.Pattern == kmsg.ACLResourcePatternTypePrefixed {
			return a.Allows(who, op, kind, e.Name+"\x00") // which no literal entry names
		}
		return a.Allows(who, op, kind, e.Name)
	})
}

// operations has those that each type of resource has, besides the three that all do.
var operations = map[kmsg.ACLResourceType][]kmsg.ACLOperation{
	kmsg.ACLResourceTypeTopic:   {kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLOperationCreate, kmsg.ACLOperationDelete, kmsg.ACLOperationAlter},
	kmsg.ACLResourceTypeGroup:   {kmsg.ACLOperationRead, kmsg.ACLOperationDelete},
	kmsg.ACLResourceTypeCluster: {kmsg.ACLOperationCreate, kmsg.ACLOperationAlter, kmsg.ACLOperationClusterAction, kmsg.ACLOperationIdempotentWrite},
}

// Operations returns a bit for each operation on a topic, a group or the cluster that [Authorizer.Allows].
func (a *Authorizer) Operations(who Who, kind kmsg.ACLResourceType, name string) (bits int32) {
	for _, op := range append([]kmsg.ACLOperation{kmsg.ACLOperationDescribe, kmsg.ACLOperationDescribeConfigs, kmsg.ACLOperationAlterConfigs}, operations[kind]...) {
		if a.Allows(who, op, kind, name) {
			bits |= 1 << op
		}
	}
	return bits
}
