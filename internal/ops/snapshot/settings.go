package snapshot

import (
	"cmp"
	"strconv"

	"github.com/isrsim/isrsim/kafka"
)

// The four settings of a throttle.
const (
	LeaderRate       = "leader.replication.throttled.rate"
	FollowerRate     = "follower.replication.throttled.rate"
	LeaderReplicas   = "leader.replication.throttled.replicas"
	FollowerReplicas = "follower.replication.throttled.replicas"
)

// MinISRSetting is the other setting that the doctor reads.
const MinISRSetting = "min.insync.replicas"

// ELRFeature is in [Snapshot.ServerSettings] if a live cluster has said its level.
const ELRFeature = "eligible.leader.replicas.version"

// ServerSettingNames are the settings of server.properties that bear on replication, and are kept in [Snapshot.ServerSettings].
var ServerSettingNames = []string{
	MinISRSetting, "unclean.leader.election.enable", "auto.leader.rebalance.enable", "controlled.shutdown.enable",
	"default.replication.factor", "offsets.topic.replication.factor", "transaction.state.log.replication.factor", "transaction.state.log.min.isr",
	"replica.lag.time.max.ms", "replica.lag.max.messages", "num.replica.fetchers", "replica.fetch.max.bytes", "replica.fetch.response.max.bytes",
}

// Rate returns one of a broker's two throttled rates, or nil if it has none or none is known.
func (s *Snapshot) Rate(id kafka.BrokerID, setting string) *int64 {
	if s.Throttle != nil {
		return s.Throttle
	}
	value := s.BrokerDefaults[setting]
	if b := s.Brokers[id]; b != nil {
		value = cmp.Or(b.Settings[setting], value)
	}
	if rate, err := strconv.ParseInt(value, 10, 64); err == nil && rate >= 0 && rate != kafka.Unlimited {
		return &rate
	}
	return nil
}
