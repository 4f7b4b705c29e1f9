package wire

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// api is one kind of request, and the versions of it that work.
type api struct {
	key         kmsg.Key
	least, most int16
	start       func(*conn, kmsg.Request) *exchange
}

// apis is all that is advertised. It is set by init because ApiVersions reads it.
var apis []api

func init() {
	apis = []api{
		{kmsg.Produce, 0, 13, relayed((*conn).produce)},
		{kmsg.Fetch, 4, 18, relayed((*conn).fetch)},
		{kmsg.ListOffsets, 1, 11, relayed((*conn).listOffsets)},
		{kmsg.Metadata, 0, 13, query((*conn).metadata)},
		{kmsg.OffsetCommit, 2, 10, relayed((*conn).offsetCommit)},
		{kmsg.OffsetFetch, 1, 10, relayed((*conn).offsetFetch)},
		{kmsg.FindCoordinator, 0, 6, relayed((*conn).findCoordinator)},
		{kmsg.JoinGroup, 0, 9, relayed((*conn).joinGroup)},
		{kmsg.Heartbeat, 0, 4, relayed((*conn).heartbeat)},
		{kmsg.LeaveGroup, 0, 5, relayed((*conn).leaveGroup)},
		{kmsg.SyncGroup, 0, 5, relayed((*conn).syncGroup)},
		{kmsg.DescribeGroups, 0, 6, relayed((*conn).describeGroups)},
		{kmsg.ListGroups, 0, 5, relayed((*conn).listGroups)},
		{kmsg.SASLHandshake, 0, 1, relayed((*conn).saslHandshake)},
		{kmsg.ApiVersions, 0, 5, query((*conn).apiVersions)},
		{kmsg.CreateTopics, 0, 7, change((*conn).createTopics)},
		{kmsg.DeleteTopics, 0, 6, change((*conn).deleteTopics)},
		{kmsg.DeleteRecords, 0, 2, relayed((*conn).deleteRecords)},
		{kmsg.InitProducerID, 0, 5, relayed((*conn).initProducerID)},
		{kmsg.AddPartitionsToTxn, 0, 3, relayed((*conn).addPartitionsToTxn)}, // the later versions are between brokers
		{kmsg.AddOffsetsToTxn, 0, 4, relayed((*conn).addOffsetsToTxn)},
		{kmsg.EndTxn, 0, 5, relayed((*conn).endTxn)},
		{kmsg.WriteTxnMarkers, 0, 2, relayed((*conn).writeTxnMarkers)},
		{kmsg.TxnOffsetCommit, 0, 6, relayed((*conn).txnOffsetCommit)},
		{kmsg.DescribeProducers, 0, 0, relayed((*conn).describeProducers)},
		{kmsg.DescribeTransactions, 0, 0, relayed((*conn).describeTransactions)},
		{kmsg.ListTransactions, 0, 2, relayed((*conn).listTransactions)},
		{kmsg.OffsetForLeaderEpoch, 2, 4, relayed((*conn).offsetForLeaderEpoch)},
		{kmsg.DescribeACLs, 1, 3, query((*conn).describeACLs)},
		{kmsg.CreateACLs, 1, 3, change((*conn).createACLs)},
		{kmsg.DeleteACLs, 1, 3, change((*conn).deleteACLs)},
		{kmsg.DescribeConfigs, 1, 4, query((*conn).describeConfigs)},
		{kmsg.AlterConfigs, 0, 2, change((*conn).alterConfigs)},
		{kmsg.DescribeLogDirs, 1, 5, relayed((*conn).describeLogDirs)},
		{kmsg.SASLAuthenticate, 0, 2, relayed((*conn).saslAuthenticate)},
		{kmsg.CreatePartitions, 0, 3, change((*conn).createPartitions)},
		{kmsg.DeleteGroups, 0, 3, relayed((*conn).deleteGroups)},
		{kmsg.ElectLeaders, 0, 2, change((*conn).electLeaders)},
		{kmsg.IncrementalAlterConfigs, 0, 1, change((*conn).incrementalAlterConfigs)},
		{kmsg.AlterPartitionAssignments, 0, 1, change((*conn).alterReassignments)},
		{kmsg.ListPartitionReassignments, 0, 0, query((*conn).listReassignments)},
		{kmsg.OffsetDelete, 0, 0, relayed((*conn).offsetDelete)},
		{kmsg.DescribeCluster, 0, 2, query((*conn).describeCluster)},
		{kmsg.ConsumerGroupHeartbeat, 0, 1, relayed((*conn).consumerGroupHeartbeat)},
		{kmsg.ConsumerGroupDescribe, 0, 1, relayed((*conn).consumerGroupDescribe)},
		{kmsg.DescribeTopicPartitions, 0, 0, query((*conn).describeTopicPartitions)},
	}
}

// relayed is a request that the simulated broker answers.
func relayed[R kmsg.Request](start func(*conn, R) *exchange) func(*conn, kmsg.Request) *exchange {
	return func(c *conn, r kmsg.Request) *exchange { return start(c, r.(R)) }
}

// query is a request that is answered here, after a visit to the broker.
func query[R kmsg.Request](respond func(*conn, *exchange, R) kmsg.Response) func(*conn, kmsg.Request) *exchange {
	return func(c *conn, r kmsg.Request) *exchange {
		return &exchange{respond: func(x *exchange) kmsg.Response { return respond(c, x, r.(R)) }}
	}
}

// change is a query that the connection's later requests must not overtake.
func change[R kmsg.Request](respond func(*conn, *exchange, R) kmsg.Response) func(*conn, kmsg.Request) *exchange {
	start := query(respond)
	return func(c *conn, r kmsg.Request) *exchange {
		x := start(c, r)
		x.done = make(chan struct{})
		return x
	}
}

// header is what comes before every request.
type header struct {
	key         kmsg.Key
	version     int16
	correlation int32
	clientID    string
	body        []byte // nil for a produce, outside a bubble
	bare        bool   // there was none: see [login]
}

// errBadRequest is answered as Kafka answers it, by closing the connection.
var errBadRequest = errors.New("bad request")

func (c *conn) parse(frame []byte) (*exchange, error) {
	if c.login.bare {
		return c.bareLogin(frame)
	}
	r, hooks := kbin.Reader{Src: frame}, c.s.currentHooks()
	key := kmsg.Key(r.Int16())
	h := header{key: key, version: r.Int16(), correlation: r.Int32()}
	if id := r.NullableString(); id != nil {
		h.clientID = *id
	}
	at := slices.IndexFunc(apis, func(a api) bool { return a.key == key })
	switch {
	case !r.Ok():
		return nil, fmt.Errorf("%w: its header is cut short", errBadRequest)
	case at < 0:
		return nil, fmt.Errorf("%w: isrsim does not serve %s (key %d)", errBadRequest, key.Name(), key)
	case h.version < c.s.oldestVersion(key) && h.version >= 0:
		return nil, fmt.Errorf("%w: Kafka %v no longer takes version %d of %s", errBadRequest, c.s.Profile().Version(), h.version, key.Name())
	case h.version > c.s.newestVersion(key) && key != kmsg.InitProducerID: // which an idempotent producer sends too
		return nil, fmt.Errorf("%w: the transactions of Kafka %v have no version %d of %s", errBadRequest, c.s.Profile().Version(), h.version, key.Name())
	case h.version >= apis[at].least && h.version <= apis[at].most:
	case key == kmsg.ApiVersions: // the client learns which version to use from the oldest
		h.version = 0
		x := answered(&kmsg.ApiVersionsResponse{
			ErrorCode: kerr.UnsupportedVersion.Code, ApiKeys: []kmsg.ApiVersionsResponseApiKey{{ApiKey: key.Int16(), MaxVersion: apis[at].most}},
		})
		x.header = h
		return x, nil
	default:
		return nil, fmt.Errorf("%w: isrsim serves versions %d to %d of %s, not %d", errBadRequest, apis[at].least, apis[at].most, key.Name(), h.version)
	}

	request := key.Request()
	if request.SetVersion(h.version); request.IsFlexible() {
		kmsg.SkipTags(&r)
	}
	// A request points into its frame, which the next one overwrites. A produce has copied its batches by then, unless it has to wait for its turn.
	if key != kmsg.Produce || c.s.lockstep != nil || len(hooks) > 0 {
		r.Src = slices.Clone(r.Src)
		h.body = r.Src
	}
	if !r.Ok() || request.ReadFrom(r.Src) != nil {
		return nil, fmt.Errorf("%w: version %d of %s is cut short or corrupt", errBadRequest, h.version, key.Name())
	}
	if c.nameTopics(request); c.s.lockstep != nil {
		sortPartitions(request)
	}
	x, err := c.admit(h, hooks, request, apis[at].start)
	if err != nil {
		return nil, err
	}
	x.header = h
	return x, nil
}
