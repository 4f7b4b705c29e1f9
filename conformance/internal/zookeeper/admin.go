package zookeeper

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

const cannot = release.Skip("the runner cannot do this to a real cluster of this version")

func (d *deployment) Administer(ctx context.Context, command script.Command) (release.Answer, error) {
	switch c := command.(type) {
	case *script.Failover:
		return release.Answer{}, d.failover(ctx, c)
	case *script.ZK:
		return d.shell(ctx, c)
	}
	if !d.hasAdminRequests() {
		return d.administerByTools(ctx, command)
	}
	store, err := d.Store(ctx)
	if err != nil {
		return release.Answer{}, err
	}
	var answer release.Answer
	controller := d.admin(store.Controller)
	switch c := command.(type) {
	case *script.Topic:
		answer.Error, err = controller.CreateTopic(ctx, c)
	case *script.AddPartitions:
		answer.Error, err = controller.AddPartitions(ctx, c, store.Count(c.Topic))
	case *script.DeleteTopic:
		answer.Error, err = controller.DeleteTopic(ctx, c.Topic)
	case *script.ConfigTopic:
		answer.Error, err = controller.Configure(ctx, kmsg.ConfigResourceTypeTopic, c.Topic, c.Settings)
	case *script.ConfigBroker:
		answer.Error, err = d.admin(c.Broker).ConfigureBroker(ctx, c)
	case *script.Elect:
		answer.Error, err = controller.Elect(ctx, c)
	default:
		return d.runTool(ctx, command)
	}
	return answer, err
}

func (d *deployment) Describe(ctx context.Context, filter string) (string, error) {
	if d.before("2.3") { // one filter is missing, and a partition without a leader is spelt otherwise
		return "", cannot
	}
	return d.tools.Describe(ctx, filter)
}

func (d *deployment) admin(id kafka.BrokerID) rpc.Admin {
	for _, broker := range d.site.Brokers {
		if broker.ID == id {
			return rpc.Admin(broker.Address())
		}
	}
	return rpc.Admin(d.site.Brokers[0].Address()) // with no controller, any broker says NOT_CONTROLLER
}

// failover deletes /controller. Who wins the election that follows is up to the brokers.
func (d *deployment) failover(ctx context.Context, c *script.Failover) error {
	if c.To != nil {
		return release.Skip("the runner cannot choose who wins an election")
	}
	return d.open(ctx, func(t *tree) { t.found("/controller", t.conn.Delete(t.chroot+"/controller", -1)) })
}

// runTool carries out show describe or a reassign command, if the release's tool has the flags for it.
func (d *deployment) runTool(ctx context.Context, command script.Command) (release.Answer, error) {
	var since string
	switch c := command.(type) {
	case *script.Reassign:
		if c.Additional {
			since = "2.6"
		} else if c.Throttle > 0 {
			since = "0.10.1"
		}
	case *script.ReassignVerify:
		if c.PreserveThrottles {
			since = "2.6"
		}
	case *script.ReassignList, *script.ReassignCancel:
		since = "2.6"
	}
	if since != "" && d.before(since) {
		return release.Answer{}, cannot
	}
	return d.tools.Run(ctx, command)
}
