package snippets_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim"
)

func TestCommittingATransaction(t *testing.T) {
	c, p := orders(t)
	ctx := t.Context()

	pay, err := c.StartTxnProducer(isrsim.Transactional{ID: "pay"})
	require.NoError(t, err)
	err = errors.Join(
		pay.Init(ctx),
		pay.Send(p.ID(), isrsim.Produce{Records: isrsim.Values("a", "b")}),
		pay.Commit(ctx),
	)
	require.NoError(t, err)
	read, err := p.Fetch(ctx, isrsim.Fetch{ReadCommitted: true, MaxWait: time.Second})
	require.NoError(t, err)
	assert.Len(t, read.Records, 2)
	assert.EqualValues(t, 3, read.Next, "it passes the marker")
}
