package isrsim

import (
	"reflect"
	"slices"

	"github.com/isrsim/isrsim/event"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/kafka"
)

// brokers returns the members, which must all be brokers of the cluster.
func (n *Nodes) brokers() ([]kafka.BrokerID, error) {
	ids, err := n.IDs()
	if err == nil && len(ids) == 0 {
		err = engine.Invalid("no broker is named")
	}
	for i := 0; err == nil && i < len(ids); i++ {
		_, err = (*Cluster)(n.cluster).Broker(ids[i])
	}
	return ids, err
}

func (n *Nodes) each(do func(*Cluster, kafka.BrokerID) error) error {
	ids, err := n.brokers()
	for i := 0; err == nil && i < len(ids); i++ {
		err = do((*Cluster)(n.cluster), ids[i])
	}
	return err
}

// LimitDisk is [Cluster.LimitDisk] for each.
func (n *Nodes) LimitDisk(bytesPerSecond int64) error {
	return n.each(func(c *Cluster, id kafka.BrokerID) error { return c.LimitDisk(id, bytesPerSecond) })
}

// FailDisk is [Cluster.FailDisk] for each.
func (n *Nodes) FailDisk() error { return n.each((*Cluster).FailDisk) }

// Inject is [Cluster.Inject] for the requests that reach these brokers, in place of the injection's own Brokers.
func (n *Nodes) Inject(injection kafka.Injection) (err error) {
	if injection.Brokers, err = n.brokers(); err != nil {
		return err
	}
	return n.cluster.Inject(injection)
}

// Listen is [Cluster.Listen] for the events whose field Broker names one of these brokers.
func (n *Nodes) Listen(f func(event.Event)) (stop func(), err error) {
	ids, err := n.brokers()
	if err != nil || f == nil {
		return func() {}, err
	}
	return n.cluster.Listen(func(e event.Event) {
		if broker := reflect.ValueOf(e).Elem().FieldByName("Broker"); broker.CanInt() && slices.Contains(ids, kafka.BrokerID(broker.Int())) {
			f(e)
		}
	}), nil
}
