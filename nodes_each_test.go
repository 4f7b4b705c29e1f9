package isrsim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/kafka"
)

func TestTheLeaderNeedsNoLookUp(t *testing.T) {
	r := newRig(t, isrsim.Config{})
	var appendedOn []kafka.BrokerID
	_, err := r.p.Leader().Listen(func(e event.Event) {
		if appended, ok := e.(*event.Appended); ok {
			appendedOn = append(appendedOn, appended.Broker)
		}
	})
	r.must(err, r.p.Leader().Inject(kafka.Injection{Request: "produce", Err: kafka.ErrCorruptMessage}))
	assert.ErrorIs(t, errOf(r.p.Via(2).Produce(t.Context(), isrsim.Produce{})), kafka.ErrNotLeaderOrFollower)
	assert.ErrorIs(t, errOf(r.p.Produce(t.Context(), isrsim.Produce{})), kafka.ErrCorruptMessage)

	r.must(r.p.Leader().LimitDisk(1000))
	began := r.Now()
	r.must(errOf(r.p.Produce(t.Context(), isrsim.Produce{Count: 1, Size: 2000})))
	assert.Greater(t, r.Now()-began, time.Second)
	assert.Equal(t, []kafka.BrokerID{1}, appendedOn)

	assert.ErrorIs(t, r.Nodes(1, 9).FailDisk(), isrsim.ErrInvalid)
	r.must(r.p.Leader().FailDisk())
	r.until(func() bool { return r.state().Leader == 2 })
}
