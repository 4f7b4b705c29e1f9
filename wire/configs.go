package wire

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/settings"
)

type setting = kmsg.DescribeConfigsResponseResourceConfig

// layer is settings from one source.
type layer struct {
	source   kmsg.ConfigSource
	settings kafka.Settings
}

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
			answer.Configs = withTheRest(nil, c.defaultLayer())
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
		}
		answer.ErrorCode, answer.ErrorMessage = explain(err)
		response.Resources = append(response.Resources, answer)
	}
	return response
}

var errResourceType = refuse(kafka.ErrInvalidRequest, "isrsim has settings only for topics and brokers")

func (c *conn) defaultLayer() layer {
	return layer{kmsg.ConfigSourceDynamicDefaultBrokerConfig, c.s.engine.BrokerDefaults()}
}

func (c *conn) brokerLayers() []layer {
	broker, _ := c.s.Broker(c.broker) // it fails only once the cluster has closed
	return []layer{{kmsg.ConfigSourceDynamicBrokerConfig, broker.Settings}, c.defaultLayer(), {kmsg.ConfigSourceStaticBrokerConfig, c.s.engine.Setup().Settings}}
}

func (c *conn) topicSettings(own kafka.Settings) []setting {
	layers := append([]layer{{kmsg.ConfigSourceDynamicTopicConfig, own}}, c.brokerLayers()...)
	var all []setting
	for _, info := range c.s.catalog.Topic {
		all = append(all, resolve(info.Name, info, layers))
	}
	return withTheRest(all, layers[0])
}

func (c *conn) brokerSettings() []setting {
	layers := c.brokerLayers()
	var all []setting
	for _, info := range slices.Concat(c.s.catalog.Broker, c.s.catalog.Topic) {
		name := info.Name
		if info.Scope == kafka.TopicScope && len(info.Synonyms) > 0 {
			name = info.Synonyms[0]
		} else if info.Scope == kafka.TopicScope && name != "min.insync.replicas" && name != "unclean.leader.election.enable" {
			continue
		}
		s := resolve(name, info, layers)
		s.ReadOnly = !info.Dynamic
		all = append(all, s)
	}
	return withTheRest(withTheRest(all, layers[0]), layers[1])
}

// resolve returns a setting as the first layer that has it does, under any of its names.
func resolve(name string, info settings.Setting, layers []layer) setting {
	s := setting{Name: name, ConfigType: info.Type}
	add := func(as, value string, source kmsg.ConfigSource) {
		s.ConfigSynonyms = append(s.ConfigSynonyms, kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{Name: as, Value: new(value), Source: source})
	}
	for _, l := range layers {
		for _, as := range slices.Compact(append([]string{info.Name}, info.Synonyms...)) {
			if value := l.settings[as]; value != "" {
				add(as, settings.Shown(value), l.source)
			}
		}
	}
	add(name, info.Default, kmsg.ConfigSourceDefaultConfig)
	first := s.ConfigSynonyms[0]
	s.Value, s.Source = new(inMillis(first.Name, *first.Value)), first.Source
	return s
}

// inMillis converts a value that was given under a name such as log.retention.hours.
func inMillis(name, value string) string {
	n, err := strconv.ParseInt(value, 10, 32)
	for suffix, unit := range map[string]time.Duration{".hours": time.Hour, ".minutes": time.Minute} {
		if err == nil && n > 0 && strings.HasSuffix(name, suffix) {
			return strconv.FormatInt(n*unit.Milliseconds(), 10)
		}
	}
	return value
}

// withTheRest adds the settings that were set and are not modelled, and sorts them all.
func withTheRest(all []setting, own layer) []setting {
	for name, value := range own.settings {
		if !slices.ContainsFunc(all, func(s setting) bool { return s.Name == name }) {
			s := setting{Name: name, Source: own.source, IsSensitive: phrase.IsSecret(name)}
			if !s.IsSensitive {
				s.Value = new(value)
			}
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b setting) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
