package main

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWorkThatIgnoresAnInterruptIsLeftBehind(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	exit, left := watched(ctx, time.Hour, func() int { return exitFound })
	require.NoError(t, left)
	assert.Equal(t, exitFound, exit)

	_, left = watched(ctx, 0, func() int {
		<-t.Context().Done()
		return exitOK
	})
	assert.ErrorIs(t, left, context.Canceled)
}
