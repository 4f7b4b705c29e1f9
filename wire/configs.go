package wire

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/settings"
)

type (
	setting = kmsg.DescribeConfigsResponseResourceConfig
	layer   = settings.Layer
)

func (c *conn) describeConfigs(x *exchange, r *kmsg.DescribeConfigsRequest) kmsg.Response {
	image := x.image
	if c.s.Profile().Metadata() == kafka.ZooKeeper { // such a broker reads them from ZooKeeper
		image = c.s.stored()
	}
	response := &kmsg.DescribeConfigsResponse{}
	for _, asked := range r.Resources {
		answer := kmsg.DescribeConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		var err error
		switch topic := image.Topic(asked.ResourceName); {
		case asked.ResourceType == kmsg.ConfigResourceTypeTopic && topic == nil:
			err = unknownTopic(asked.ResourceName)
		case asked.ResourceType == kmsg.ConfigResourceTypeTopic:
			answer.Configs = c.topicSettings(topic.Settings)
		case asked.ResourceType != kmsg.ConfigResourceTypeBroker:
			err = errResourceType
		case asked.ResourceName == c.broker.String():
			answer.Configs = c.brokerSettings()
			// Every release is served by the newest protocol, so this is how --bootstrap-server learns which it is.
			if p := c.s.Profile(); slices.Contains(asked.ConfigNames, "isrsim.release") {
				answer.Configs = append(answer.Configs, setting{Name: "isrsim.release", Value: new(p.Version().String() + " " + string(p.Metadata())), ReadOnly: true})
			}
		case asked.ResourceName == "":
			answer.Configs = c.defaultSettings()
		default:
			err = refuse(kafka.ErrInvalidRequest, "this is broker %v, and it describes only itself", c.broker)
		}
		answer.Configs = slices.DeleteFunc(answer.Configs, func(s setting) bool {
			return len(asked.ConfigNames) > 0 && !slices.Contains(asked.ConfigNames, s.Name)
		})
		for i := range answer.Configs {
			if !r.IncludeSynonyms {
				answer.Configs[i].ConfigSynonyms = nil
			}
			if !r.IncludeDocumentation {
				answer.Configs[i].Documentation = nil
			}
		}
		answer.ErrorCode, answer.ErrorMessage = explain(err)
		response.Resources = append(response.Resources, answer)
	}
	return response
}

var errResourceType = refuse(kafka.ErrInvalidRequest, "isrsim has settings only for topics and brokers")

func (c *conn) defaultLayer() layer {
	const minISR = "min.insync.replicas"
	defaults := kafka.Settings{}
	if c.s.Profile().Has(rule.EligibleLeaderReplicas) { // the controller makes its own value everybody's, since the ELR needs them to agree
		defaults[minISR] = strconv.Itoa(c.s.engine.Setup().Broker.TopicDefaults.MinInsyncReplicas)
	}
	maps.Copy(defaults, c.s.engine.BrokerDefaults())
	return layer{Source: kmsg.ConfigSourceDynamicDefaultBrokerConfig, Settings: defaults}
}

func (c *conn) brokerLayers() []layer {
	broker, _ := c.s.Broker(c.broker) // it fails only once the cluster has closed
	return []layer{
		{Source: kmsg.ConfigSourceDynamicBrokerConfig, Settings: broker.Settings}, c.defaultLayer(),
		{Source: kmsg.ConfigSourceStaticBrokerConfig, Settings: c.s.engine.Setup().Settings},
	}
}

func (c *conn) topicSettings(own kafka.Settings) (all []setting) {
	ownLayer, layers := layer{Source: kmsg.ConfigSourceDynamicTopicConfig, Settings: own}, c.brokerLayers()
	for i := range c.s.catalog.Topic {
		all = append(all, c.s.catalog.Topic[i].OfTopic(ownLayer, layers))
	}
	return withTheRest(all, ownLayer)
}

func (c *conn) brokerSettings() (all []setting) {
	layers := c.brokerLayers()
	for _, s := range slices.Concat(c.s.catalog.Broker, c.s.catalog.Topic) {
		all = append(all, s.OfBroker(layers)...)
	}
	names := []string{"broker.id"}
	if c.s.Profile().Metadata() == kafka.KRaft {
		names = append(names, "node.id")
	}
	for _, name := range names {
		all = append(all, setting{Name: name, Value: new(c.broker.String()), ReadOnly: true, Source: kmsg.ConfigSourceStaticBrokerConfig, ConfigType: kmsg.ConfigTypeInt})
	}
	return withTheRest(withTheRest(all, layers[0]), layers[1])
}

// defaultSettings has only those that have been set.
func (c *conn) defaultSettings() []setting {
	defaults := c.defaultLayer()
	all := withTheRest(nil, defaults)
	for i, s := range all {
		all[i].ConfigSynonyms = []kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{{Name: s.Name, Value: s.Value, Source: s.Source}}
		if known := c.s.catalog.Find(kafka.BrokerScope, s.Name); known != nil {
			all[i].ConfigType = known.Type
		}
	}
	return all
}

// withTheRest adds the settings that were set and are not modelled, and sorts them all.
func withTheRest(all []setting, own layer) []setting {
	for name, value := range own.Settings {
		if !slices.ContainsFunc(all, func(s setting) bool { return s.Name == name }) {
			s := setting{Name: name, Source: own.Source, IsSensitive: phrase.IsSecret(name)}
			if !s.IsSensitive {
				s.Value = new(value)
			}
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b setting) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
