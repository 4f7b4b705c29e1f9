package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/acl"
	"github.com/isrsim/isrsim/wire/internal/mirror"
)

const (
	topicResource   = kmsg.ACLResourceTypeTopic
	groupResource   = kmsg.ACLResourceTypeGroup
	txnResource     = kmsg.ACLResourceTypeTransactionalId
	clusterResource = kmsg.ACLResourceTypeCluster

	opRead     = kmsg.ACLOperationRead
	opWrite    = kmsg.ACLOperationWrite
	opCreate   = kmsg.ACLOperationCreate
	opDelete   = kmsg.ACLOperationDelete
	opAlter    = kmsg.ACLOperationAlter
	opDescribe = kmsg.ACLOperationDescribe
)

// need is the operation that a request needs on each resource that it names, or 0. cluster is for the request as a whole.
type need struct {
	cluster, txn, group, topic kmsg.ACLOperation
	// lists means that the answer may have items that were not asked for. It leaves out those that the user may not see.
	lists bool
}

// needs has a row for every request that is served. What a row cannot say is in [permit.whole] and [permit.item].
var needs = map[kmsg.Key]need{
	kmsg.ApiVersions: {}, kmsg.SASLHandshake: {}, kmsg.SASLAuthenticate: {}, kmsg.DescribeCluster: {},

	kmsg.Produce:                 {txn: opWrite, topic: opWrite},
	kmsg.Fetch:                   {topic: opRead},
	kmsg.ListOffsets:             {topic: opDescribe},
	kmsg.OffsetForLeaderEpoch:    {topic: opDescribe},
	kmsg.Metadata:                {topic: opDescribe, lists: true},
	kmsg.DescribeTopicPartitions: {topic: opDescribe, lists: true},
	kmsg.DeleteRecords:           {topic: opDelete},

	kmsg.FindCoordinator:        {group: opDescribe},
	kmsg.JoinGroup:              {group: opRead},
	kmsg.SyncGroup:              {group: opRead},
	kmsg.Heartbeat:              {group: opRead},
	kmsg.LeaveGroup:             {group: opRead},
	kmsg.ConsumerGroupHeartbeat: {group: opRead},
	kmsg.OffsetCommit:           {group: opRead, topic: opRead},
	kmsg.OffsetFetch:            {group: opDescribe, topic: opDescribe, lists: true},
	kmsg.OffsetDelete:           {group: opDelete, topic: opRead},
	kmsg.DescribeGroups:         {group: opDescribe},
	kmsg.ConsumerGroupDescribe:  {group: opDescribe},
	kmsg.ListGroups:             {group: opDescribe, lists: true},
	kmsg.DeleteGroups:           {group: opDelete},

	kmsg.InitProducerID:       {txn: opWrite},
	kmsg.AddPartitionsToTxn:   {txn: opWrite, topic: opWrite},
	kmsg.AddOffsetsToTxn:      {txn: opWrite, group: opRead},
	kmsg.TxnOffsetCommit:      {txn: opWrite, group: opRead, topic: opRead},
	kmsg.EndTxn:               {txn: opWrite},
	kmsg.WriteTxnMarkers:      {cluster: opAlter},
	kmsg.DescribeProducers:    {topic: opRead},
	kmsg.DescribeTransactions: {txn: opDescribe},
	kmsg.ListTransactions:     {txn: opDescribe, lists: true},

	kmsg.CreateTopics:               {topic: opCreate},
	kmsg.DeleteTopics:               {topic: opDelete},
	kmsg.CreatePartitions:           {topic: opAlter},
	kmsg.DescribeConfigs:            {topic: kmsg.ACLOperationDescribeConfigs},
	kmsg.AlterConfigs:               {topic: kmsg.ACLOperationAlterConfigs},
	kmsg.IncrementalAlterConfigs:    {topic: kmsg.ACLOperationAlterConfigs},
	kmsg.DescribeLogDirs:            {cluster: opDescribe},
	kmsg.ElectLeaders:               {cluster: opAlter},
	kmsg.AlterPartitionAssignments:  {cluster: opAlter},
	kmsg.ListPartitionReassignments: {cluster: opDescribe},
	kmsg.DescribeACLs:               {cluster: opDescribe},
	kmsg.CreateACLs:                 {cluster: opAlter},
	kmsg.DeleteACLs:                 {cluster: opAlter},
}

var denials = map[kmsg.ACLResourceType]kafka.Error{
	topicResource: kafka.ErrTopicAuthorizationFailed, groupResource: kafka.ErrGroupAuthorizationFailed,
	txnResource: kafka.ErrTransactionalIDAuthorizationFailed, clusterResource: kafka.ErrClusterAuthorizationFailed,
}

// permit checks one request.
type permit struct {
	need
	c       *conn
	who     acl.Who
	request kmsg.Request
	// quiet means that the items are an answer's. The client did not ask for them, so a denial is no news.
	quiet bool
}

// authorized starts what the client may do of a request, and has the rest refused.
func (c *conn) authorized(request kmsg.Request, start func(*conn, kmsg.Request) *exchange) *exchange {
	if r, ok := request.(*kmsg.MetadataRequest); !c.s.authorizer.On() || ok && checkMetadata(r) != kafka.NoError { // which is refused for anybody
		return c.started(request, start)
	}
	p := &permit{need: needs[kmsg.Key(request.Key())], c: c, who: c.who(), request: request}
	if r, ok := request.(*kmsg.FindCoordinatorRequest); ok && r.CoordinatorType == 1 {
		p.need = need{txn: opDescribe}
	}
	if code := p.whole(); code != 0 {
		return refused(request, mirror.Refuse(request, code))
	}
	withheld := mirror.Withhold(request, p.item)
	_, listsBrokers := request.(*kmsg.MetadataRequest)
	switch _, allOrNone := request.(*kmsg.AddPartitionsToTxnRequest); {
	case withheld.Count > 0 && allOrNone:
		response := mirror.Refuse(request, int16(kafka.ErrOperationNotAttempted))
		withheld.AddTo(response)
		return refused(request, response)
	case withheld.Count > 0 && withheld.Left == 0 && !listsBrokers:
		return refused(request, p.nameVisible(withheld.Answer()))
	}
	asked := mirror.Items(request)
	x := c.started(request, start)
	if x == nil {
		return nil
	}
	if withheld.Count > 0 && x.oneWay {
		x.last = errUntold
	}
	x.amend = func(response kmsg.Response) {
		p.hide(response, asked)
		withheld.AddTo(response)
		p.nameVisible(response)
	}
	return x
}

func (p *permit) mayDescribe(topic string) bool {
	return p.c.s.authorizer.Allows(p.who, opDescribe, topicResource, topic)
}

// hide takes out of an answer what the user may not see.
func (p *permit) hide(response kmsg.Response, asked []mirror.Item) {
	if p.lists {
		named := countEach(asked, func(item mirror.Item) mirror.Item { return item })
		mirror.Remove(response, func(item mirror.Item) int16 {
			if p.quiet = true; named[item] > 0 {
				return 0
			}
			return p.item(item)
		})
	}
	switch r := response.(type) {
	case *kmsg.OffsetFetchResponse:
		p.quiet = false
		mirror.Overwrite(response, p.item)
	case *kmsg.DescribeTransactionsResponse:
		for i, state := range r.TransactionStates {
			r.TransactionStates[i].Topics = slices.DeleteFunc(state.Topics, func(t kmsg.DescribeTransactionsResponseTransactionStateTopic) bool { return !p.mayDescribe(t.Topic) })
		}
	}
}

// nameVisible tells a user who may not delete a topic, and may see it, which name its id stands for.
func (p *permit) nameVisible(response kmsg.Response) kmsg.Response {
	if r, ok := response.(*kmsg.DeleteTopicsResponse); ok {
		for i, t := range r.Topics {
			if name := p.c.topicName(p.c.s.stored(), t.Topic, t.TopicID); name != "" && p.mayDescribe(name) {
				r.Topics[i].Topic = &name
			}
		}
	}
	return response
}

var errUntold = fmt.Errorf("%w: a produce with acks=0 is refused, and cannot be told so", errBadRequest)

func isOneWay(request kmsg.Request) bool {
	r, ok := request.(*kmsg.ProduceRequest)
	return ok && r.Acks == 0
}

// refused returns the exchange for a request that gets no further than its refusal.
func refused(request kmsg.Request, refusal kmsg.Response) *exchange {
	if isOneWay(request) {
		return &exchange{last: errUntold}
	}
	return answered(refusal)
}

// whole returns the error for a request of which nothing may be done, or 0.
func (p *permit) whole() int16 {
	txn, group := mirror.Text(p.request, "TransactionalID", "TransactionID"), mirror.Text(p.request, "Group")
	switch r := p.request.(type) {
	case *kmsg.FindCoordinatorRequest:
		if r.Version < manyCoordinatorsSince {
			return p.item(mirror.Item{Key: r.CoordinatorKey})
		}
	case *kmsg.OffsetFetchRequest:
		if r.Version >= manyGroupsSince {
			group = nil
		}
	case *kmsg.ProduceRequest:
		if !hasTransactionalBatch(r) {
			txn = nil
		}
	case *kmsg.InitProducerIDRequest:
		if txn == nil && !p.c.s.authorizer.AllowsAny(p.who, opWrite, topicResource) {
			return p.check(kmsg.ACLOperationIdempotentWrite, clusterResource, acl.Cluster)
		}
	}
	code := p.check(p.cluster, clusterResource, acl.Cluster)
	if code == 0 && txn != nil {
		code = p.check(p.txn, txnResource, *txn)
	}
	if code == 0 && group != nil {
		code = p.check(p.group, groupResource, *group)
	}
	if r, ok := p.request.(*kmsg.ConsumerGroupHeartbeatRequest); ok {
		for i := 0; code == 0 && i < len(r.SubscribedTopicNames); i++ {
			code = p.check(opDescribe, topicResource, r.SubscribedTopicNames[i])
		}
	}
	return code
}

// item returns the error for one topic, group, transactional id or broker, or 0.
func (p *permit) item(item mirror.Item) int16 {
	onCluster := func(op kmsg.ACLOperation) bool {
		return p.c.s.authorizer.Allows(p.who, op, clusterResource, acl.Cluster)
	}
	switch _, listsGroups := p.request.(*kmsg.ListGroupsRequest); {
	case item.Broker:
		return p.check(p.topic, clusterResource, acl.Cluster)
	case listsGroups && onCluster(opDescribe), p.topic == opCreate && onCluster(opCreate):
		return 0
	case !item.IsTopic() && p.group != 0:
		return p.check(p.group, groupResource, item.Key)
	case !item.IsTopic():
		return p.check(p.txn, txnResource, item.Key)
	}
	image := p.c.s.stored()
	name := p.c.topicName(image, &item.Topic, item.TopicID)
	if name == "" && item.TopicID != [16]byte{} {
		return 0 // the broker says that it does not know the id
	}
	if _, deletes := p.request.(*kmsg.DeleteTopicsRequest); deletes && (onCluster(opDelete) || image.Topic(name) == nil && p.mayDescribe(name)) {
		return 0
	}
	code := p.check(p.topic, topicResource, name)
	if r, ok := p.request.(*kmsg.MetadataRequest); ok && code == 0 && image.Topic(name) == nil && !p.quiet && !onCluster(opCreate) &&
		p.c.s.engine.Setup().Broker.AutoCreateTopics && (r.AllowAutoTopicCreation || r.Version < autoCreationOptionalSince) {
		return p.check(opCreate, topicResource, name)
	}
	return code
}

// check logs each denial once, as a client's own error seldom says what was lacking.
func (p *permit) check(op kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) int16 {
	if op == 0 || p.c.s.authorizer.Allows(p.who, op, kind, name) {
		return 0
	}
	if words := strings.NewReplacer("_", "-"); !p.quiet {
		p.c.s.logOnce(fmt.Sprintf("the ACLs deny user %.200q the operation %s on %s %.260q",
			p.who.User, words.Replace(strings.ToLower(op.String())), words.Replace(strings.ToLower(kind.String())), name))
	}
	return int16(denials[kind])
}
