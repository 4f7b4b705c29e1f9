package kraft

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

func (d *deployment) admin() rpc.Admin { return rpc.Admin(d.site.Quorum.Address()) }

func (d *deployment) Administer(ctx context.Context, command script.Command) (answer release.Answer, err error) {
	switch c := command.(type) {
	case *script.Topic:
		answer.Error, err = d.admin().CreateTopic(ctx, c)
	case *script.AddPartitions:
		var counts map[string]int
		if counts, err = d.partitionCounts(ctx); err == nil {
			answer.Error, err = d.admin().AddPartitions(ctx, c, counts[c.Topic])
		}
	case *script.DeleteTopic:
		answer.Error, err = d.admin().DeleteTopic(ctx, c.Topic)
	case *script.ConfigTopic:
		answer.Error, err = d.admin().Configure(ctx, kmsg.ConfigResourceTypeTopic, c.Topic, c.Settings)
	case *script.ConfigBroker:
		for name := range c.Settings {
			d.dynamic[name] = ""
		}
		answer.Error, err = d.admin().ConfigureBroker(ctx, c)
	case *script.Elect:
		answer.Error, err = d.admin().Elect(ctx, c)
	case *script.Failover:
		err = release.Skip("the quorum has one controller")
	default:
		return d.tools.Run(ctx, command)
	}
	return answer, err
}

func (d *deployment) Describe(ctx context.Context, filter string) (string, error) {
	return d.tools.Describe(ctx, filter)
}

func (d *deployment) partitionCounts(ctx context.Context) (map[string]int, error) {
	store, err := d.Store(ctx)
	counts := map[string]int{}
	for tp := range store.Partitions {
		counts[tp.Topic]++
	}
	return counts, err
}

// Empty implements [release.Reusable]. Topic ids keep a new topic apart from an old one of the same name.
func (d *deployment) Empty(ctx context.Context) error {
	config, err := d.site.Profile.BrokerConfig(d.site.Cluster.Settings)
	if err != nil {
		return err
	}
	if config.AutoLeaderRebalance || config.UncleanElectionInterval < 12*time.Hour {
		return release.Skip("the controller's periodic elections depend on its age")
	}
	topics, err := d.partitionCounts(ctx)
	for topic := range topics {
		if err == nil {
			err = refusal(d.admin().DeleteTopic(ctx, topic))
		}
	}
	if d.tools.Throttled {
		d.dynamic["leader.replication.throttled.rate"], d.dynamic["follower.replication.throttled.rate"] = "", ""
	}
	for _, broker := range d.site.Brokers {
		if err == nil && len(d.dynamic) > 0 {
			err = refusal(d.admin().Configure(ctx, kmsg.ConfigResourceTypeBroker, broker.ID.String(), d.dynamic))
		}
	}
	d.tools.Plan, d.tools.Throttled = "", false
	clear(d.dynamic)
	return err
}

func refusal(code kafka.Error, err error) error {
	if err != nil {
		return err
	}
	return code.Err()
}
