package script

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnInterruptClosesOnlyADisposableClusterThatIsSlowToEnd(t *testing.T) {
	for _, c := range []struct {
		disposable, closed bool
		takes              time.Duration
	}{{true, true, 2 * patience}, {true, false, patience / 2}, {false, false, time.Hour}} {
		synctest.Test(t, func(t *testing.T) {
			ctx, interrupt := context.WithCancel(t.Context())
			s := NewSession(Options{Disposable: c.disposable, Trace: func(line Line) func(error) {
				if is[*Wait](line) {
					interrupt()
					time.Sleep(c.takes)
				}
				return func(error) {}
			}})
			defer func() { assert.NoError(t, s.Close()) }()
			require.NoError(t, s.Exec(ctx, "topic t"))
			require.ErrorIs(t, s.Exec(ctx, "wait 1s"), context.Canceled)
			time.Sleep(time.Hour)
			assert.Equal(t, c.closed, s.Closed())
		})
	}
}
