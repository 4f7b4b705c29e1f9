package live

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

func (r *reading) readQuorum() {
	const what = "the quorum of controllers"
	if r.Releases.Ask(snapshot.OnZooKeeper) == snapshot.Yes {
		return
	}
	if !r.offers(kmsg.DescribeQuorum, 0) {
		r.pass("%s, which these brokers do not describe", what)
		return
	}
	shown, err := ask(r, r.describeQuorum)
	if err != nil {
		if r.miss(what, "Describe on the cluster", err); !denied(err) {
			r.warn("The controllers did not answer. If they have lost their majority, the brokers tell what they last heard, and it may be old.")
		}
		return
	}
	var leader kmsg.DescribeQuorumResponseTopicPartitionReplicaState
	for _, voter := range shown.CurrentVoters {
		if voter.ReplicaID == shown.LeaderID {
			leader = voter
		}
	}
	members := func(states []kmsg.DescribeQuorumResponseTopicPartitionReplicaState) (members []snapshot.QuorumMember) {
		for _, state := range states {
			m := snapshot.QuorumMember{ID: kafka.BrokerID(state.ReplicaID), Lag: leader.LogEndOffset - state.LogEndOffset, Measured: leader.LastFetchTimestamp > 0}
			if m.Unseen = m.Measured && state.LastFetchTimestamp < 0; m.Measured && !m.Unseen {
				m.Silence = time.Duration(max(leader.LastFetchTimestamp-state.LastFetchTimestamp, 0)) * time.Millisecond
			}
			members = append(members, m)
		}
		return members
	}
	r.Quorum = &snapshot.Quorum{Leader: kafka.BrokerID(shown.LeaderID), Voters: members(shown.CurrentVoters), Observers: members(shown.Observers)}
	r.took("the quorum of %s", phrase.Count(len(r.Quorum.Voters), "controller"))
}

func (r *reading) describeQuorum(ctx context.Context) (*kmsg.DescribeQuorumResponseTopicPartition, error) {
	request := kmsg.NewPtrDescribeQuorumRequest()
	request.Topics = []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}}}
	answer, err := request.RequestWith(ctx, r.answering())
	switch {
	case err != nil:
		return nil, err
	case answer.ErrorCode != 0:
		return nil, kerr.ErrorForCode(answer.ErrorCode)
	case len(answer.Topics) == 0 || len(answer.Topics[0].Partitions) == 0:
		return nil, errors.New("the answer is empty")
	}
	return &answer.Topics[0].Partitions[0], kerr.ErrorForCode(answer.Topics[0].Partitions[0].ErrorCode)
}
