package driver

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/sim/node"
)

func TestClosingAbandonsOnlyALongStep(t *testing.T) {
	for _, c := range []struct{ events, want int }{{longStep - 1, longStep - 1}, {100 * longStep, longStep}} {
		for _, onTimer := range []bool{false, true} {
			var d *Driver
			observed, full := 0, errors.New("it is full")
			d = NewManual(Config{Observe: func(event.Event) {
				observed++
				d.Guard(func() error { return full })
			}})
			err := d.Do(func(w *World) {
				w.Start(1, func(env node.Env) node.Process {
					step := func() {
						for range c.events {
							env.Emit(&event.BrokerExited{})
						}
					}
					if onTimer {
						node.After(env, time.Second, step)
					} else {
						step()
					}
					return nil
				})
			})
			require.ErrorIs(t, errors.Join(err, d.Wait(t.Context(), time.Minute)), full)
			assert.Equal(t, c.want, observed)
			d.Close()
		}
	}
}
