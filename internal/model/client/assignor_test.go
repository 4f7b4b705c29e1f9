package client

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

func reading(id string, topics ...string) *subscriber {
	return &subscriber{id: id, Subscription: protocol.Subscription{Topics: topics}}
}

// The cases are those in the documentation of Kafka's two classes.
func TestRangeAndRoundRobin(t *testing.T) {
	for a, want := range map[Assignor]string{
		Range:      "[t-0 t-1 u-0 u-1] [t-2 u-2]",
		RoundRobin: "[t-0 t-2 u-1] [t-1 u-0 u-2]",
	} {
		members := []*subscriber{reading("a", "t", "u"), reading("b", "t", "u")}
		a.assign(members, map[string]int{"t": 3, "u": 3})
		assert.Equal(t, want, fmt.Sprint(members[0].gets, members[1].gets), a)
	}
	members := []*subscriber{reading("a", "t"), reading("b", "t", "u"), reading("c", "t", "u", "v")}
	RoundRobin.assign(members, map[string]int{"t": 1, "u": 2, "v": 3})
	assert.Equal(t, "[t-0] [u-0] [u-1 v-0 v-1 v-2]", fmt.Sprint(members[0].gets, members[1].gets, members[2].gets))
}

func TestStaticMembersComeFirst(t *testing.T) {
	var order []string
	for _, m := range subscribers([]protocol.JoinedMember{{MemberID: "1"}, {MemberID: "2", InstanceID: "y"}, {MemberID: "3", InstanceID: "x"}}) {
		order = append(order, m.id)
	}
	assert.Equal(t, []string{"3", "2", "1"}, order)
}

func TestCooperativeStickyMovesLittleAndNeverSharesAPartition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		sizes := map[string]int{"t": 1 + r.IntN(20)}
		var members []*subscriber
		rebalance := func() (given int) {
			CooperativeSticky.assign(members, sizes)
			for _, m := range members {
				for _, other := range members {
					require.False(t, other != m && slices.ContainsFunc(m.gets, func(tp kafka.TopicPartition) bool { return slices.Contains(other.Owned, tp) }))
				}
			}
			for _, m := range members {
				given += len(m.gets)
				m.Owned, m.gets = m.gets, nil
			}
			return given
		}
		for n := range 1 + r.IntN(6) {
			members = append(members, reading(fmt.Sprint(n), "t"))
			if kept := rebalance(); n > 0 {
				assert.Equal(t, sizes["t"]/(n+1), sizes["t"]-kept, "only the newcomer's share is withheld")
			}
			require.Equal(t, sizes["t"], rebalance())
			for _, m := range members {
				assert.InDelta(t, float64(sizes["t"])/float64(n+1), len(m.Owned), 0.99)
			}
		}
	}
}
