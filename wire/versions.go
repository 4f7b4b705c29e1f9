package wire

import (
	"math"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/base/rule"
)

// The versions of ApiVersions that changed its rules.
const (
	softwareNamedSince = 3
	levelZeroSince     = 4
)

var softwareName = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?$`)

func (c *conn) apiVersions(_ *exchange, r *kmsg.ApiVersionsRequest) kmsg.Response {
	c.librdkafka = strings.Contains(r.ClientSoftwareName+r.ClientSoftwareVersion, "rdkafka")
	response := kmsg.NewPtrApiVersionsResponse()
	switch {
	case r.Version >= softwareNamedSince && (!softwareName.MatchString(r.ClientSoftwareName) || !softwareName.MatchString(r.ClientSoftwareVersion)):
		c.s.logf("broker %v refuses a client: the name and the version of its software must be letters and digits, with dots and dashes between them", c.broker)
		response.ErrorCode = kerr.InvalidRequest.Code
	case (r.ClusterID == nil) != (r.NodeID == -1):
		response.ErrorCode = kerr.InvalidRequest.Code
	case r.ClusterID != nil && (*r.ClusterID != clusterID || r.NodeID != int32(c.broker)): // it meant to reach another broker (KIP-1242)
		response.ErrorCode = kerr.RebootstrapRequired.Code
	default:
		response.ApiKeys = c.s.versions()
		c.s.offerFeatures(response, r.Version)
	}
	return response
}

func (s *Server) versions() (all []kmsg.ApiVersionsResponseApiKey) {
	for _, a := range apis {
		least, most := max(a.least, s.oldestVersion(a.key)), min(a.most, s.newestVersion(a.key))
		if a.key == kmsg.Produce {
			least = 0 // as Kafka 4 says too, because librdkafka compresses only if it sees that
		}
		if most >= least {
			all = append(all, kmsg.ApiVersionsResponseApiKey{ApiKey: a.key.Int16(), MinVersion: least, MaxVersion: most})
		}
	}
	return all
}

// removed has the first version that KIP-896 left of a request, where older ones are served for older releases.
var removed = map[kmsg.Key]int16{kmsg.Produce: produceBatchesSince, kmsg.CreateTopics: 2, kmsg.DeleteTopics: 1, kmsg.WriteTxnMarkers: 1}

func (s *Server) oldestVersion(key kmsg.Key) int16 {
	if s.Profile().Has(rule.OldRequestsRemoved) {
		return removed[key]
	}
	return 0
}

// newestVersion returns the last version of a request that fits the release's transactions, or -1 if none does.
// A client tells from these what the coordinator can do.
func (s *Server) newestVersion(key kmsg.Key) int16 {
	has := s.Profile().Has
	switch key {
	case kmsg.InitProducerID:
		if !has(rule.ProducerEpochBump) {
			return initEpochBumpSince - 1
		}
	case kmsg.AddPartitionsToTxn, kmsg.AddOffsetsToTxn, kmsg.EndTxn, kmsg.TxnOffsetCommit,
		kmsg.WriteTxnMarkers, kmsg.DescribeProducers, kmsg.DescribeTransactions, kmsg.ListTransactions:
		switch {
		case !has(rule.Transactions):
			return -1
		case key == kmsg.TxnOffsetCommit && !has(rule.StableOffsets):
			return txnCommitMemberSince - 1
		case !has(rule.TransactionsV2):
			return v2Since - 1
		}
	}
	return math.MaxInt16
}

// offerFeatures lists those that the cluster has. A client speaks the second version of transactions only if it sees that here.
func (s *Server) offerFeatures(response *kmsg.ApiVersionsResponse, version int16) {
	for _, f := range []struct {
		name  string
		level int16
		on    bool
	}{
		{"transaction.version", 2, s.Profile().Has(rule.TransactionsV2)},
		{"group.version", 1, s.Profile().Has(rule.ConsumerProtocol)},
		{"eligible.leader.replicas.version", 1, s.Profile().Has(rule.EligibleLeaderReplicas)},
	} {
		if !f.on {
			continue
		}
		response.FinalizedFeaturesEpoch = 1
		response.FinalizedFeatures = append(response.FinalizedFeatures, kmsg.ApiVersionsResponseFinalizedFeature{Name: f.name, MinVersionLevel: f.level, MaxVersionLevel: f.level})
		if version >= levelZeroSince { // an older client fails at a range that begins with 0
			response.SupportedFeatures = append(response.SupportedFeatures, kmsg.ApiVersionsResponseSupportedFeature{Name: f.name, MaxVersion: f.level})
		}
	}
}
