package wire

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/wire/internal/acl"
	"github.com/isrsim/isrsim/wire/internal/mirror"
)

// ACL allows or denies a user some operations, on each resource that it names. A denial wins over any permission.
type ACL struct {
	// User is a name from [Options.Users], a certificate's subject such as "CN=alice", "ANONYMOUS", or "*" for all.
	User string
	// Allow and Deny list operations by Kafka's names, as in "read,write". "all" is every one.
	Allow, Deny string
	// Topic, Group and TransactionalID are each a name, a prefix followed by "*", or "*" for all.
	Topic, Group, TransactionalID string
	Cluster                       bool
}

// AddACL takes effect with the next request, on every broker. Once there has been an ACL, all that none allows is denied.
func (s *Server) AddACL(a ACL) error {
	entries, err := a.entries()
	s.authorizer.Add(entries...)
	return err
}

// RemoveACL takes back each operation on each resource that a names. It fails if there was none.
func (s *Server) RemoveACL(a ACL) error {
	entries, err := a.entries()
	if err == nil && s.authorizer.Find(func(e acl.Entry) bool { return slices.Contains(entries, e) }, true) == nil {
		return engine.Invalid("there is no such ACL to remove")
	}
	return err
}

const operationNames = "all, read, write, create, delete, alter, describe, describe-configs, alter-configs, idempotent-write and cluster-action"

func (a ACL) entries() (entries []acl.Entry, _ error) {
	resources := []acl.Entry{{Type: topicResource, Name: a.Topic}, {Type: groupResource, Name: a.Group}, {Type: txnResource, Name: a.TransactionalID}}
	if a.Cluster {
		resources = append(resources, acl.Entry{Type: clusterResource, Name: acl.Cluster})
	}
	resources = slices.DeleteFunc(resources, func(e acl.Entry) bool { return e.Name == "" })
	for _, e := range resources {
		e.Principal, e.Host, e.Pattern = "User:"+strings.TrimPrefix(a.User, "User:"), "*", kmsg.ACLResourcePatternTypeLiteral
		if prefix, ok := strings.CutSuffix(e.Name, "*"); ok && prefix != "" {
			e.Name, e.Pattern = prefix, kmsg.ACLResourcePatternTypePrefixed
		}
		if e.Name != "*" && strings.Contains(e.Name, "*") {
			return nil, engine.Invalid("an ACL can have a * only at the end of a name, and not as in %.80q", e.Name)
		}
		for i, list := range []string{a.Allow, a.Deny} {
			e.Permission = []kmsg.ACLPermissionType{kmsg.ACLPermissionTypeAllow, kmsg.ACLPermissionTypeDeny}[i]
			for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
				if e.Operation, _ = kmsg.ParseACLOperation(name); e.Operation < kmsg.ACLOperationAll {
					return nil, engine.Invalid("there is no operation %.40q: an ACL has %s", name, operationNames)
				}
				entries = append(entries, e)
			}
		}
	}
	if a.User == "" || len(entries) == 0 {
		return nil, engine.Invalid("an ACL needs a user, an operation to allow or deny, and a topic, a group, a transactional id or the cluster")
	}
	return entries, nil
}

func (c *conn) who() acl.Who {
	host, _, _ := net.SplitHostPort(c.socket.RemoteAddr().String())
	return acl.Who{User: c.user(), Host: host}
}

// operations returns a bit for each that the client may carry out on a resource.
func (c *conn) operations(kind kmsg.ACLResourceType, name string) int32 {
	return c.s.authorizer.Operations(c.who(), kind, name)
}

// clusterOperations has none for a client that may not describe the cluster.
func (c *conn) clusterOperations() int32 {
	if all := c.operations(clusterResource, acl.Cluster); all&(1<<opDescribe) != 0 {
		return all
	}
	return 0
}

var errNoAuthorizer = fmt.Errorf("the server was given no ACL and no super user: %w", kerr.SecurityDisabled)

// knows reports whether no part of an ACL in a request is 0, which means unknown. Kafka hangs up at that.
func (c *conn) knows(kind kmsg.ACLResourceType, pattern kmsg.ACLResourcePatternType, op kmsg.ACLOperation, permission kmsg.ACLPermissionType) bool {
	if kind == 0 || pattern == 0 || op == 0 || permission == 0 {
		c.s.logf("broker %v closes the connection from %v: an ACL has an unknown resource type, pattern type, operation or permission", c.broker, c.socket.RemoteAddr())
		return false
	}
	return true
}

// lastOperation is TWO_PHASE_COMMIT.
const lastOperation = 15

func isFilter(a kmsg.CreateACLsRequestCreation) bool {
	return a.ResourceType == kmsg.ACLResourceTypeAny || a.Operation == kmsg.ACLOperationAny || a.PermissionType == kmsg.ACLPermissionTypeAny ||
		a.ResourcePatternType == kmsg.ACLResourcePatternTypeAny || a.ResourcePatternType == kmsg.ACLResourcePatternTypeMatch
}

func (c *conn) createACLs(_ *exchange, r *kmsg.CreateACLsRequest) kmsg.Response {
	for _, a := range r.Creations {
		if !c.knows(a.ResourceType, a.ResourcePatternType, a.Operation, a.PermissionType) {
			return nil
		}
	}
	if c.s.authorizer.On() && slices.ContainsFunc(r.Creations, isFilter) {
		c.s.logf("broker %v refuses CreateAcls: an ACL needs a definite resource type, pattern type, operation and permission", c.broker)
		return mirror.Refuse(r, kerr.UnknownServerError.Code)
	}
	response := &kmsg.CreateACLsResponse{Results: make([]kmsg.CreateACLsResponseResult, len(r.Creations))}
	for i, asked := range r.Creations {
		e := acl.Entry{
			Principal: asked.Principal, Host: asked.Host, Operation: asked.Operation, Permission: asked.PermissionType,
			Type: asked.ResourceType, Name: asked.ResourceName, Pattern: asked.ResourcePatternType,
		}
		var err error
		switch {
		case !c.s.authorizer.On():
			err = errNoAuthorizer
		case min(int8(e.Type), int8(e.Pattern), int8(e.Operation), int8(e.Permission)) < 0 || e.Type > kmsg.ACLResourceTypeUser ||
			e.Pattern > kmsg.ACLResourcePatternTypePrefixed || e.Operation > lastOperation || e.Permission > kmsg.ACLPermissionTypeAllow:
			err = engine.Invalid("Kafka has no such resource type, pattern type, operation or permission")
		case e.Name == "" || e.Type == clusterResource && e.Name != acl.Cluster || !strings.Contains(e.Principal, ":"):
			err = engine.Invalid("an ACL needs a principal such as User:alice, and a resource's name, which for the cluster is %s", acl.Cluster)
		default:
			c.s.authorizer.Add(e)
		}
		response.Results[i].ErrorCode, response.Results[i].ErrorMessage = explain(err)
	}
	return response
}

// filter returns the test by which DescribeAcls and DeleteAcls pick entries.
func filter(f kmsg.DeleteACLsRequestFilter) func(acl.Entry) bool {
	same := func(want *string, got string) bool { return want == nil || *want == got }
	return func(e acl.Entry) bool {
		named := same(f.ResourceName, e.Name) && (f.ResourcePatternType == kmsg.ACLResourcePatternTypeAny || f.ResourcePatternType == e.Pattern)
		if f.ResourcePatternType == kmsg.ACLResourcePatternTypeMatch {
			named = f.ResourceName == nil || e.Covers(*f.ResourceName)
		}
		return named && same(f.Principal, e.Principal) && same(f.Host, e.Host) &&
			(f.ResourceType == kmsg.ACLResourceTypeAny || f.ResourceType == e.Type) &&
			(f.Operation == kmsg.ACLOperationAny || f.Operation == e.Operation) &&
			(f.PermissionType == kmsg.ACLPermissionTypeAny || f.PermissionType == e.Permission)
	}
}

func (c *conn) describeACLs(_ *exchange, r *kmsg.DescribeACLsRequest) kmsg.Response {
	if !c.knows(r.ResourceType, r.ResourcePatternType, r.Operation, r.PermissionType) {
		return nil
	}
	response := &kmsg.DescribeACLsResponse{}
	if !c.s.authorizer.On() {
		response.ErrorCode, response.ErrorMessage = explain(errNoAuthorizer)
	}
	places := map[acl.Entry]int{}
	for _, e := range c.s.authorizer.Find(filter(kmsg.DeleteACLsRequestFilter{
		ResourceType: r.ResourceType, ResourceName: r.ResourceName, ResourcePatternType: r.ResourcePatternType,
		Principal: r.Principal, Host: r.Host, Operation: r.Operation, PermissionType: r.PermissionType,
	}), false) {
		key := acl.Entry{Type: e.Type, Name: e.Name, Pattern: e.Pattern}
		if _, listed := places[key]; !listed {
			places[key] = len(response.Resources)
			response.Resources = append(response.Resources, kmsg.DescribeACLsResponseResource{ResourceType: e.Type, ResourceName: e.Name, ResourcePatternType: e.Pattern})
		}
		resource := &response.Resources[places[key]]
		resource.ACLs = append(resource.ACLs, kmsg.DescribeACLsResponseResourceACL{Principal: e.Principal, Host: e.Host, Operation: e.Operation, PermissionType: e.Permission})
	}
	return response
}

func (c *conn) deleteACLs(_ *exchange, r *kmsg.DeleteACLsRequest) kmsg.Response {
	for _, f := range r.Filters {
		if !c.knows(f.ResourceType, f.ResourcePatternType, f.Operation, f.PermissionType) {
			return nil
		}
	}
	response := &kmsg.DeleteACLsResponse{Results: make([]kmsg.DeleteACLsResponseResult, len(r.Filters))}
	gone := map[acl.Entry]bool{}
	for i, f := range r.Filters { // each sees the entries as they were before any was deleted
		result := &response.Results[i]
		if !c.s.authorizer.On() {
			result.ErrorCode, result.ErrorMessage = explain(errNoAuthorizer)
		}
		for _, e := range c.s.authorizer.Find(filter(f), false) {
			gone[e] = true
			result.MatchingACLs = append(result.MatchingACLs, kmsg.DeleteACLsResponseResultMatchingACL{
				ResourceType: e.Type, ResourceName: e.Name, ResourcePatternType: e.Pattern,
				Principal: e.Principal, Host: e.Host, Operation: e.Operation, PermissionType: e.Permission,
			})
		}
	}
	c.s.authorizer.Find(func(e acl.Entry) bool { return gone[e] }, true)
	return response
}
