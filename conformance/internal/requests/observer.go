package requests

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/dev/exchange"
)

// observer waits for the cluster to come to rest after a change, so that no answer depends on a race. What it asks is not recorded.
type observer struct {
	addresses, users []string
}

func ask[R kmsg.Response](ctx context.Context, o *observer, address string, request kmsg.Request) (response R, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	conn, err := rpc.Dial(ctx, address)
	if err != nil {
		return response, err
	}
	defer conn.Close() //nolint:errcheck // the answer is in
	requests := []kmsg.Request{request}
	if len(o.users) > 0 {
		login := []byte("\x00" + o.users[0] + "\x00" + exchange.Password(o.users[0]))
		requests = []kmsg.Request{&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"}, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: login}, request}
	}
	var answer kmsg.Response
	for i := 0; i < len(requests) && err == nil; i++ {
		answer, err = conn.Call(ctx, requests[i])
	}
	response, _ = answer.(R)
	return response, err
}

// warmUp has each broker fetch its first block of producer ids, which it refuses a producer for. It also uses up id 0, which an answer could not tell from none.
func (o *observer) warmUp(ctx context.Context) (err error) {
	for i := 0; i < len(o.addresses) && err == nil; i++ {
		err = release.Await(ctx, time.Minute, "a producer id", func() (bool, error) {
			response, err := ask[*kmsg.InitProducerIDResponse](ctx, o, o.addresses[i], &kmsg.InitProducerIDRequest{})
			return err == nil && response.ErrorCode == 0, err
		})
	}
	return err
}

func (o *observer) settle(ctx context.Context, step exchange.Step) error {
	var rested func(context.Context) bool
	switch key, _ := step.Key(); key {
	case kmsg.DeleteTopics: // nothing tells when the coordinator has dropped its offsets
		rested = func(ctx context.Context) bool {
			return o.metadataSpread(ctx) && release.Sleep(ctx, 3*exchange.Pause) == nil
		}
	case kmsg.CreateTopics, kmsg.CreatePartitions, kmsg.AlterConfigs, kmsg.IncrementalAlterConfigs, kmsg.ElectLeaders,
		kmsg.AlterPartitionAssignments, kmsg.CreateACLs, kmsg.DeleteACLs, kmsg.Metadata, kmsg.FindCoordinator:
		rested = o.metadataSpread
	case kmsg.InitProducerID, kmsg.EndTxn:
		rested = o.markersWritten
	default:
		return release.Sleep(ctx, exchange.Pause/10)
	}
	// A broker does some of the work after it has answered, and some after it has taken in the new metadata.
	if err := release.Sleep(ctx, exchange.Pause/2); err != nil {
		return err
	}
	if err := release.Await(ctx, time.Minute, "the cluster to rest", func() (bool, error) { return rested(ctx), nil }); err != nil {
		return err
	}
	return release.Sleep(ctx, exchange.Pause/2)
}

// metadataSpread reports whether every broker that is up has all of the metadata log. The epoch of its features is its offset there.
func (o *observer) metadataSpread(ctx context.Context) bool {
	for _, address := range o.addresses {
		quorum, err := ask[*kmsg.DescribeQuorumResponse](ctx, o, address, &kmsg.DescribeQuorumRequest{
			Topics: []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: make([]kmsg.DescribeQuorumRequestTopicPartition, 1)}},
		})
		if err != nil {
			continue
		}
		broker, err := ask[*kmsg.ApiVersionsResponse](ctx, o, address, &kmsg.ApiVersionsRequest{Version: 3, ClientSoftwareName: "a", ClientSoftwareVersion: "1"})
		if err != nil || len(quorum.Topics) == 0 || broker.FinalizedFeaturesEpoch < quorum.Topics[0].Partitions[0].HighWatermark-1 {
			return false
		}
	}
	return true
}

func (o *observer) markersWritten(ctx context.Context) bool {
	for _, address := range o.addresses {
		ending, err := ask[*kmsg.ListTransactionsResponse](ctx, o, address, &kmsg.ListTransactionsRequest{
			StateFilters: []string{"PrepareCommit", "PrepareAbort", "PrepareEpochFence"},
		})
		if err == nil && len(ending.TransactionStates) > 0 {
			return false
		}
	}
	return true
}
