package wire

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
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
		case asked.ResourceName != "": // that is the default of all brokers, which has none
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

func (c *conn) brokerLayers() []layer {
	broker, _ := c.s.Broker(c.broker) // it fails only once the cluster has closed
	return []layer{{kmsg.ConfigSourceDynamicBrokerConfig, broker.Settings}, {kmsg.ConfigSourceStaticBrokerConfig, c.s.engine.Setup().Settings}}
}

func (c *conn) topicSettings(own kafka.Settings) []setting {
	layers := append([]layer{{kmsg.ConfigSourceDynamicTopicConfig, own}}, c.brokerLayers()...)
	var settings []setting
	for _, info := range c.s.Profile().Settings() {
		if info.Scope == kafka.TopicScope {
			settings = append(settings, resolve(info.Name, info, layers))
		}
	}
	return withTheRest(settings, layers[0])
}

func (c *conn) brokerSettings() []setting {
	layers := c.brokerLayers()
	var settings []setting
	for _, info := range c.s.Profile().Settings() {
		name := info.Name
		if info.Scope == kafka.TopicScope && len(info.Synonyms) > 0 {
			name = info.Synonyms[0]
		} else if info.Scope != kafka.BrokerScope {
			continue
		}
		s := resolve(name, info, layers)
		s.ReadOnly = !info.Dynamic
		settings = append(settings, s)
	}
	return withTheRest(settings, layers[0])
}

// resolve returns a setting as the first layer that has it does, under any of its names.
func resolve(name string, info kafka.SettingInfo, layers []layer) setting {
	s := setting{Name: name}
	add := func(as, value string, source kmsg.ConfigSource) {
		s.ConfigSynonyms = append(s.ConfigSynonyms, kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{Name: as, Value: new(value), Source: source})
	}
	for _, l := range layers {
		for _, as := range slices.Compact(append([]string{info.Name}, info.Synonyms...)) {
			if value := l.settings[as]; value != "" {
				add(as, value, l.source)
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
func withTheRest(settings []setting, own layer) []setting {
	for name, value := range own.settings {
		if !slices.ContainsFunc(settings, func(s setting) bool { return s.Name == name }) {
			settings = append(settings, setting{Name: name, Value: new(value), Source: own.source})
		}
	}
	slices.SortFunc(settings, func(a, b setting) int { return cmp.Compare(a.Name, b.Name) })
	return settings
}

// alterConfigs replaces all of a resource's own settings.
func (c *conn) alterConfigs(_ *exchange, r *kmsg.AlterConfigsRequest) kmsg.Response {
	response := &kmsg.AlterConfigsResponse{}
	for _, asked := range r.Resources {
		answer := kmsg.AlterConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		answer.ErrorCode, answer.ErrorMessage = explain(c.alter(asked.ResourceType, asked.ResourceName, r.ValidateOnly, func(own kafka.Settings) error {
			clear(own)
			for _, config := range asked.Configs {
				own[config.Name] = *cmp.Or(config.Value, new(""))
			}
			return nil
		}))
		response.Resources = append(response.Resources, answer)
	}
	return response
}

func (c *conn) incrementalAlterConfigs(_ *exchange, r *kmsg.IncrementalAlterConfigsRequest) kmsg.Response {
	response := &kmsg.IncrementalAlterConfigsResponse{}
	for _, asked := range r.Resources {
		answer := kmsg.IncrementalAlterConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		answer.ErrorCode, answer.ErrorMessage = explain(c.alter(asked.ResourceType, asked.ResourceName, r.ValidateOnly, func(own kafka.Settings) (err error) {
			for _, config := range asked.Configs {
				if own[config.Name], err = apply(config, own[config.Name]); err != nil {
					return err
				}
			}
			return nil
		}))
		response.Resources = append(response.Resources, answer)
	}
	return response
}

// apply returns a setting's value after one change. Empty is none.
func apply(change kmsg.IncrementalAlterConfigsRequestResourceConfig, old string) (string, error) {
	if change.Op == kmsg.IncrementalAlterConfigOpDelete {
		return "", nil
	}
	if change.Value == nil {
		return "", refuse(kafka.ErrInvalidRequest, "%.100q needs a value", change.Name)
	}
	items := func(list string) []string {
		return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	}
	given := map[string]bool{}
	for _, item := range items(*change.Value) {
		given[item] = true
	}
	others := slices.DeleteFunc(items(old), func(item string) bool { return given[item] })
	switch change.Op {
	case kmsg.IncrementalAlterConfigOpSet:
		return *change.Value, nil
	case kmsg.IncrementalAlterConfigOpAppend:
		return strings.Join(append(others, items(*change.Value)...), ","), nil
	case kmsg.IncrementalAlterConfigOpSubtract:
		return strings.Join(others, ","), nil
	}
	return "", refuse(kafka.ErrInvalidRequest, "there is no operation %d on a setting", int8(change.Op))
}

// alter has edit change a copy of a resource's own settings, and passes on what differs.
func (c *conn) alter(kind kmsg.ConfigResourceType, name string, validateOnly bool, edit func(own kafka.Settings) error) error {
	var old kafka.Settings
	var configure func(kafka.Settings) error
	scope := kafka.TopicScope
	switch kind {
	case kmsg.ConfigResourceTypeTopic:
		topic := c.s.stored().Topic(name)
		if topic == nil {
			return unknownTopic(name)
		}
		old, configure = topic.Settings, func(changes kafka.Settings) error { return c.s.Topic(name).Configure(c.ctx, changes) }
	case kmsg.ConfigResourceTypeBroker:
		id, err := strconv.ParseInt(name, 10, 32)
		if err != nil {
			return refuse(kafka.ErrInvalidRequest, "name a broker by its id, not %.40q: isrsim has no default for all brokers", name)
		}
		broker, err := c.s.Broker(kafka.BrokerID(id))
		if err != nil {
			return err
		}
		scope = kafka.BrokerScope
		old, configure = broker.Settings, func(changes kafka.Settings) error { return c.s.ConfigureBroker(c.ctx, broker.ID, changes) }
	default:
		return errResourceType
	}

	changes := kafka.Settings{}
	maps.Copy(changes, old)
	if err := edit(changes); err != nil {
		return err
	}
	for name := range old {
		changes[name] += "" // one that has gone is removed by an empty value
	}
	maps.DeleteFunc(changes, func(name, value string) bool { return old[name] == value })
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if _, err := c.s.Profile().CheckChange(scope, name, changes[name]); err != nil {
			return err
		}
	}
	if validateOnly || len(changes) == 0 {
		return nil
	}
	return configure(changes)
}
