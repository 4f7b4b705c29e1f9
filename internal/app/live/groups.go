package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// readGroups asks only of groups that are listed, because to look for a coordinator creates the offsets topic if there is none.
func (r *reading) readGroups() {
	const what, permission = "the consumer groups", "Describe on the groups and their topics"
	if !r.offers(kmsg.Metadata, 4) {
		r.pass("%s: before Kafka 0.11, to ask of their topics could create one", what)
		return
	}
	var names []string
	answers := askEach(r, what, permission, func(ctx context.Context, id int32) (*kmsg.ListGroupsResponse, error) {
		answer, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, r.client.Broker(int(id)))
		if err == nil {
			err = kerr.ErrorForCode(answer.ErrorCode)
		}
		return answer, err
	}, func(_ kafka.BrokerID, answer *kmsg.ListGroupsResponse) {
		for _, g := range answer.Groups {
			if g.ProtocolType == "consumer" || g.ProtocolType == "" {
				names = append(names, g.Group)
			} else {
				r.pass("groups of the protocol %.40q", g.ProtocolType)
			}
		}
	})
	var lags kadm.DescribedGroupLags
	var err error
	if slices.Sort(names); names != nil {
		lags, err = ask(r, func(ctx context.Context) (kadm.DescribedGroupLags, error) {
			return r.admin.Lag(ctx, slices.Compact(names)...)
		})
	}
	if err != nil {
		r.miss(what, permission, err)
		return
	}
	for _, lag := range lags.Sorted() {
		if err := lag.Error(); err != nil {
			r.miss(fmt.Sprintf("group %.80q", lag.Group), permission, err)
		} else {
			r.ConsumerGroups = append(r.ConsumerGroups, groupOf(lag))
		}
	}
	if answers > 0 {
		r.took("%s that this user may see", phrase.Count(len(r.ConsumerGroups), "consumer group"))
	}
}

func groupOf(lag kadm.DescribedGroupLag) snapshot.Group {
	g := snapshot.Group{Name: lag.Group, State: lag.State}
	for _, at := range lag.Lag.Sorted() {
		p := snapshot.Position{Partition: kafka.TopicPartition{Topic: at.Topic, Partition: at.Partition}, Committed: at.Commit.At, End: at.End.Offset}
		if cmp.Or(at.Err, at.End.Err) != nil {
			p.End = -1
		}
		if at.Member != nil {
			p.Member = at.Member.MemberID
		}
		g.Positions = append(g.Positions, p)
	}
	return g
}
