package brokers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/internal/base/brokers"
	"github.com/isrsim/isrsim/kafka"
)

type ids = []kafka.BrokerID

func TestListsKeepTheirOrderAndAreNilWhenEmpty(t *testing.T) {
	list := ids{3, 1, 2}
	assert.Equal(t, ids{3, 2}, brokers.Without(list, 1, 4))
	assert.Equal(t, ids{3, 2}, brokers.Within(list, ids{2, 3, 4}))
	assert.Equal(t, ids{1, 2, 3, 4}, brokers.Sorted(list, ids{4, 1}))
	assert.Nil(t, brokers.Without(list, list...))
	assert.Nil(t, brokers.Sorted(ids{}))
	brokers.Without(list)[0] = 9
	assert.Equal(t, ids{3, 1, 2}, list)
}

func TestComparisonsIgnoreOrder(t *testing.T) {
	assert.True(t, brokers.Subset(ids{2, 1}, ids{1, 2, 3}))
	assert.True(t, brokers.Same(ids{2, 1}, ids{1, 2}))
	assert.False(t, brokers.Same(ids{2, 1}, ids{1, 2, 3}))
}
