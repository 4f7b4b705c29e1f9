package txn_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/internal/model/protocol"
	"github.com/isrsim/isrsim/kafka"
)

var nobody = protocol.Member{Group: "g", Generation: protocol.NoGeneration}

func commitOf(from protocol.Member, offset int64) protocol.OffsetCommit {
	return protocol.OffsetCommit{Member: from, Offsets: []protocol.Offset{{Partition: orders, Offset: offset, LeaderEpoch: kafka.NoEpoch}}}
}

func (p *producer) sendOffset(from protocol.Member, offset int64) kafka.Error {
	p.t.Helper()
	if p.wait(time.Second); !p.V2 {
		require.Equal(p.t, kafka.NoError, ask(p.rig, states, &protocol.AddOffsetsToTxn{Transactor: p.Transactor, Group: "g"}).Err)
	}
	return ask(p.rig, offsets, &protocol.TxnOffsetCommit{Transactor: p.Transactor, OffsetCommit: commitOf(from, offset)}).Err
}

func (r *rig) committed(stable bool) protocol.Offset {
	r.t.Helper()
	r.wait(time.Second)
	answer := ask(r, offsets, &protocol.OffsetFetch{Member: nobody, Offsets: []protocol.Offset{{Partition: orders}}, RequireStable: stable})
	require.Equal(r.t, kafka.NoError, answer.Err)
	return answer.Offsets[0]
}

func TestOffsetsCountFromTheirMarker(t *testing.T) {
	onEach(t, releases, func(t *testing.T, r *rig) {
		p := r.newProducer()
		require.Equal(t, kafka.NoError, p.sendOffset(nobody, 5))
		assert.EqualValues(t, -1, r.committed(false).Offset)
		assert.Equal(t, r.Profile().Has(rule.StableOffsets), r.committed(true).Err == kafka.ErrUnstableOffsetCommit)
		p.mustEnd(commit)
		assert.EqualValues(t, 5, r.committed(true).Offset)

		require.Equal(t, kafka.NoError, p.sendOffset(nobody, 9))
		p.mustEnd(abort)
		assert.EqualValues(t, 5, r.committed(true).Offset)

		require.Equal(t, kafka.NoError, p.sendOffset(nobody, 12))
		r.crash(2)
		assert.EqualValues(t, 5, r.committed(false).Offset, "the next coordinator has loaded all three")
		p.mustEnd(commit)
		assert.EqualValues(t, 12, r.committed(true).Offset)
	})
}

func TestALaterPlainCommitWins(t *testing.T) {
	onEach(t, []string{"2.8", "4.4"}, func(t *testing.T, r *rig) {
		p := r.newProducer()
		require.Equal(t, kafka.NoError, p.sendOffset(nobody, 5))
		require.Equal(t, kafka.NoError, ask(r, offsets, new(commitOf(nobody, 3))).Err)
		p.mustEnd(commit)
		assert.EqualValues(t, 3, r.committed(true).Offset)
		r.crash(2)
		assert.EqualValues(t, 3, r.committed(true).Offset)
	})
}

func TestAGroupFencesAMemberThatItHasDropped(t *testing.T) {
	for version, want := range map[string]kafka.Error{"2.4": kafka.NoError, "2.8": kafka.ErrUnknownMemberID, "4.4": kafka.ErrUnknownMemberID} {
		r := newRig(t, version)
		joined := ask(r, offsets, &protocol.JoinGroup{
			Member: nobody, SessionTimeout: 30 * time.Second, RebalanceTimeout: time.Minute, ProtocolType: "job", Protocols: []protocol.Protocol{{Name: "any"}},
		})
		p := r.newProducer()
		assert.Equal(t, kafka.NoError, p.sendOffset(joined.Member, 1), version)
		assert.Equal(t, kafka.NoError, p.sendOffset(nobody, 1), version)
		r.wait(90 * time.Second)
		assert.Equal(t, want, p.sendOffset(joined.Member, 2), version)
	}
}

func TestOffsetsAreVerified(t *testing.T) {
	for version, want := range map[string]kafka.Error{"3.6": kafka.NoError, "3.7": kafka.ErrInvalidTxnState} {
		r := newRig(t, version)
		request := &protocol.TxnOffsetCommit{Transactor: r.newProducer().Transactor, OffsetCommit: commitOf(nobody, 1)}
		assert.Equal(t, want, ask(r, offsets, request).Offsets[0].Err, version)
	}
}
