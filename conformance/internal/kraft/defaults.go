package kraft

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/conformance/internal/jvm"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Defaults implements [release.Reporter]. A broker describes its own and a topic's, and the clients' classes print theirs.
func (d *deployment) Defaults(ctx context.Context) (all map[kafka.Scope]map[string]*string, err error) {
	const topic = "defaults"
	if err := refusal(d.admin().CreateTopic(ctx, &script.Topic{Name: topic})); err != nil {
		return nil, err
	}
	all = map[kafka.Scope]map[string]*string{}
	err = release.Await(ctx, time.Minute, "the topic's settings", func() (bool, error) {
		all[kafka.TopicScope], err = d.describeConfigs(ctx, kmsg.ConfigResourceTypeTopic, topic)
		return len(all[kafka.TopicScope]) > 0, err
	})
	if err == nil {
		all[kafka.BrokerScope], err = d.describeConfigs(ctx, kmsg.ConfigResourceTypeBroker, d.site.Brokers[0].ID.String())
	}
	if err == nil {
		all[kafka.ProducerScope], err = d.clientDefaults(ctx, "org.apache.kafka.clients.producer.ProducerConfig")
	}
	if err == nil {
		all[kafka.ConsumerScope], err = d.clientDefaults(ctx, "org.apache.kafka.clients.consumer.ConsumerConfig")
	}
	return all, err
}

func (d *deployment) describeConfigs(ctx context.Context, kind kmsg.ConfigResourceType, name string) (map[string]*string, error) {
	response, err := rpc.Ask[*kmsg.DescribeConfigsResponse](ctx, d.site.Brokers[0].Direct(), &kmsg.DescribeConfigsRequest{
		Version: 4, IncludeSynonyms: true, Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kind, ResourceName: name}},
	})
	if err != nil {
		return nil, err
	}
	values := map[string]*string{}
	for _, config := range response.Resources[0].Configs {
		if values[config.Name] = nil; config.Source == kmsg.ConfigSourceDefaultConfig {
			values[config.Name] = config.Value
			continue
		}
		for _, synonym := range config.ConfigSynonyms {
			if synonym.Name == config.Name && synonym.Source == kmsg.ConfigSourceDefaultConfig {
				values[config.Name] = synonym.Value
			}
		}
	}
	return values, nil
}

var documentedDefault = regexp.MustCompile(`(?s)<h4>.*?>([a-z0-9.]+)</a></h4>.*?<th>Default:</th><td>(.*?)</td>`)

// clientDefaults reads the page of Kafka's manual that a client's class prints.
func (d *deployment) clientDefaults(ctx context.Context, class string) (map[string]*string, error) {
	page, err := jvm.Output(ctx, d.command("off", class)...)
	values := map[string]*string{}
	for _, match := range documentedDefault.FindAllStringSubmatch(page, -1) {
		value, _, _ := strings.Cut(match[2], " (") // as in "30000 (30 seconds)"
		if values[match[1]] = &value; value == "null" {
			values[match[1]] = nil
		}
	}
	return values, err
}
