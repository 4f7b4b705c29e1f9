package bench

import (
	"cmp"
	"context"
	"time"

	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// echo is a node that sends back whatever it gets.
type echo struct{}

func (e *echo) Accept(node.Conn) node.Handler        { return e }
func (*echo) Receive(conn node.Conn, m node.Message) { conn.Send(m) }
func (*echo) Closed(node.Conn)                       {}

// echoes keeps 30 messages in flight among three nodes, which shows the cost of an event apart from any broker's work.
func echoes(ctx context.Context, scale Scale) (Sample, error) {
	d := driver.NewManual(driver.Config{Latency: 500 * time.Microsecond})
	defer d.Close()
	err := d.Do(func(w *driver.World) {
		for id := range kafka.BrokerID(3) {
			w.Start(id, func(env node.Env) node.Process {
				e := &echo{}
				for range 10 {
					env.Dial((id+1)%3, e).Send(e)
				}
				return e
			})
		}
	})
	if err != nil {
		return Sample{}, err
	}
	sample, err := timed(0, func() error { return d.Wait(ctx, scale.span(30*time.Second)) })
	closed := d.Do(func(w *driver.World) { sample.Units = float64(w.Delivered()) })
	return sample, cmp.Or(err, closed)
}
