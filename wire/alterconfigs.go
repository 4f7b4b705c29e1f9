package wire

import (
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/settings"
)

// alterConfigs replaces all of a resource's own settings.
func (c *conn) alterConfigs(_ *exchange, r *kmsg.AlterConfigsRequest) kmsg.Response {
	response := &kmsg.AlterConfigsResponse{}
	for _, asked := range r.Resources {
		answer := kmsg.AlterConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		answer.ErrorCode, answer.ErrorMessage = explain(c.alter(asked.ResourceType, asked.ResourceName, r.ValidateOnly, func(scope kafka.Scope, own kafka.Settings) (err error) {
			clear(own)
			for _, config := range asked.Configs {
				if config.Value == nil {
					continue
				}
				if own[config.Name], err = c.s.catalog.Check(scope, config.Name, *config.Value); err != nil {
					return err
				}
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
		answer.ErrorCode, answer.ErrorMessage = explain(c.alter(asked.ResourceType, asked.ResourceName, r.ValidateOnly, func(scope kafka.Scope, own kafka.Settings) (err error) {
			for _, config := range asked.Configs {
				if own[config.Name], err = c.s.apply(scope, config, own[config.Name]); err != nil {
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
func (s *Server) apply(scope kafka.Scope, change kmsg.IncrementalAlterConfigsRequestResourceConfig, old string) (value string, err error) {
	switch op := change.Op; {
	case op == kmsg.IncrementalAlterConfigOpDelete:
		return "", nil
	case change.Value == nil:
		err = refuse(kafka.ErrInvalidRequest, "%.100q needs a value", change.Name)
	case op == kmsg.IncrementalAlterConfigOpSet:
		value = *change.Value
	case op == kmsg.IncrementalAlterConfigOpAppend, op == kmsg.IncrementalAlterConfigOpSubtract:
		value, err = s.catalog.Edit(scope, change.Name, old, *change.Value, op == kmsg.IncrementalAlterConfigOpSubtract)
	default:
		err = refuse(kafka.ErrInvalidRequest, "there is no operation %d on a setting", int8(op))
	}
	if err != nil {
		return "", err
	}
	return s.catalog.Check(scope, change.Name, value)
}

// alter has edit change a copy of a resource's own settings, and passes on what differs.
func (c *conn) alter(kind kmsg.ConfigResourceType, name string, validateOnly bool, edit func(scope kafka.Scope, own kafka.Settings) error) error {
	var old kafka.Settings
	var configure func(kafka.Settings) error
	scope := kafka.TopicScope
	switch {
	case kind == kmsg.ConfigResourceTypeTopic:
		topic := c.s.stored().Topic(name)
		if topic == nil {
			return unknownTopic(name)
		}
		old, configure = topic.Settings, func(changes kafka.Settings) error { return c.s.Topic(name).Configure(c.ctx, changes) }
	case kind == kmsg.ConfigResourceTypeBroker && name == "":
		scope = settings.DefaultScope
		old, configure = c.s.engine.BrokerDefaults(), func(changes kafka.Settings) error { return c.s.ConfigureBroker(c.ctx, kafka.AllBrokers, changes) }
	case kind == kmsg.ConfigResourceTypeBroker:
		id, err := strconv.ParseInt(name, 10, 32)
		if err != nil {
			return refuse(kafka.ErrInvalidRequest, "name a broker by its id, or the default by no name, and not %.40q", name)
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
	if err := edit(scope, changes); err != nil {
		return err
	}
	if scope == kafka.TopicScope { // settings that are valid alone may contradict each other
		if _, err := c.s.Profile().TopicConfig(c.s.engine.Setup().Broker, changes); err != nil {
			return err
		}
	}
	for name := range old {
		changes[name] += "" // one that has gone is removed by an empty value
	}
	maps.DeleteFunc(changes, func(name, value string) bool { return old[name] == value })
	if validateOnly || len(changes) == 0 {
		return nil
	}
	c.s.warnOf(scope, changes)
	return configure(changes)
}

// warnOf logs the settings that a client has given and that have no effect, each once.
func (s *Server) warnOf(scope kafka.Scope, given kafka.Settings) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		warning, _ := s.catalog.CheckChange(scope, name, given[name])
		if warning != "" && given[name] != "" {
			s.logOnce("warning: " + warning)
		}
	}
}

func (s *Server) logOnce(text string) {
	const remembered = 10_000
	s.mu.Lock()
	told := s.warned[text]
	if len(s.warned) == remembered {
		clear(s.warned)
	}
	s.warned[text] = true
	s.mu.Unlock()
	if !told {
		s.logf("%s", text)
	}
}
