package zookeeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	if d.ancient {
		return d.administerAncient(ctx, command)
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
	case *script.DeleteTopic:
		answer.Error, err = controller.DeleteTopic(ctx, c.Topic)
	case *script.ConfigTopic:
		answer.Error, err = controller.Configure(ctx, kmsg.ConfigResourceTypeTopic, c.Topic, c.Settings)
	case *script.ConfigBroker:
		answer.Error, err = d.admin(c.Broker).Configure(ctx, kmsg.ConfigResourceTypeBroker, c.Broker.String(), c.Settings)
	case *script.Elect:
		answer.Error, err = controller.Elect(ctx, c)
	default:
		return d.tools.Run(ctx, command)
	}
	return answer, err
}

func (d *deployment) Describe(ctx context.Context, filter string) (string, error) {
	if d.ancient {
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

// administerAncient uses 0.8.2's tools, which print a refusal and exit with 0 all the same.
func (d *deployment) administerAncient(ctx context.Context, command script.Command) (answer release.Answer, err error) {
	d.tools.ZooKeeper = d.connectString() // its port is not known when the deployment is made
	topics := func(success string, args ...string) (string, error) {
		args = append([]string{"--zookeeper", d.tools.ZooKeeper}, args...)
		stdout, stderr, err := d.site.Tool(ctx, d.command("OFF", d.topicTools+".TopicCommand", args...))
		if err != nil || !strings.Contains(stdout, success) {
			return "", fmt.Errorf("kafka-topics failed: %s%s (%w)", stdout, stderr, cmp.Or(err, errors.New("exit status 0")))
		}
		return stdout, nil
	}
	switch c := command.(type) {
	case *script.Topic:
		if len(c.Replicas) == 0 {
			return answer, release.Skip("placement is random: give replicas=")
		}
		var lists []string
		for _, replicas := range c.Replicas {
			lists = append(lists, strings.ReplaceAll(kafka.FormatBrokers(replicas), ",", ":"))
		}
		_, err = topics("Created topic", append(configFlags(c.Settings), "--create", "--topic", c.Name, "--replica-assignment", strings.Join(lists, ","))...)
	case *script.ConfigTopic:
		_, err = topics("Updated config", append(configFlags(c.Settings), "--alter", "--topic", c.Topic)...)
	case *script.Show:
		if c.What != "describe" {
			return answer, cannot
		}
		answer.Output, err = topics("", "--describe")
	case *script.Reassign:
		if c.Throttle > 0 || c.Additional {
			return answer, cannot
		}
		return d.tools.Run(ctx, c)
	case *script.ReassignVerify:
		if c.PreserveThrottles {
			return answer, cannot
		}
		return d.tools.Run(ctx, c)
	default:
		err = cannot
	}
	return answer, err
}

func configFlags(settings kafka.Settings) (flags []string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if settings[name] == "" {
			flags = append(flags, "--delete-config", name)
		} else {
			flags = append(flags, "--config", name+"="+settings[name])
		}
	}
	return flags
}
