package wire

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/wire/internal/settings"
)

// resource is a topic or a broker whose settings are to change.
type resource struct {
	kind kmsg.ConfigResourceType
	name string
}

type edit = kmsg.IncrementalAlterConfigsRequestResourceConfig

var errResourceTwice = refuse(kafka.ErrInvalidRequest, "the request names the resource more than once")

// alterConfigs replaces all of a resource's own settings.
func (c *conn) alterConfigs(_ *exchange, r *kmsg.AlterConfigsRequest) kmsg.Response {
	response := &kmsg.AlterConfigsResponse{}
	named := countEach(r.Resources, func(r kmsg.AlterConfigsRequestResource) resource { return resource{r.ResourceType, r.ResourceName} })
	for _, asked := range r.Resources {
		var edits []edit
		for _, config := range asked.Configs {
			edits = append(edits, edit{Name: config.Name, Op: kmsg.IncrementalAlterConfigOpSet, Value: config.Value})
		}
		of, err := resource{asked.ResourceType, asked.ResourceName}, errResourceTwice
		if named[of] == 1 {
			err = c.alter(alteration{resource: of, edits: edits, replaces: true, validateOnly: r.ValidateOnly})
		}
		answer := kmsg.AlterConfigsResponseResource{ResourceType: of.kind, ResourceName: of.name}
		answer.ErrorCode, answer.ErrorMessage = explain(err)
		response.Resources = append(response.Resources, answer)
	}
	return response
}

func (c *conn) incrementalAlterConfigs(_ *exchange, r *kmsg.IncrementalAlterConfigsRequest) kmsg.Response {
	response := &kmsg.IncrementalAlterConfigsResponse{}
	named := countEach(r.Resources, func(r kmsg.IncrementalAlterConfigsRequestResource) resource {
		return resource{r.ResourceType, r.ResourceName}
	})
	for _, asked := range r.Resources {
		of, err := resource{asked.ResourceType, asked.ResourceName}, errResourceTwice
		if named[of] == 1 {
			err = c.alter(alteration{resource: of, edits: asked.Configs, validateOnly: r.ValidateOnly})
		}
		answer := kmsg.IncrementalAlterConfigsResponseResource{ResourceType: of.kind, ResourceName: of.name}
		answer.ErrorCode, answer.ErrorMessage = explain(err)
		response.Resources = append(response.Resources, answer)
	}
	return response
}

// apply returns a setting's value after one change. Empty is none.
func (s *Server) apply(scope kafka.Scope, change edit, old string) (value string, err error) {
	switch op := change.Op; op {
	case kmsg.IncrementalAlterConfigOpDelete:
		return "", nil
	case kmsg.IncrementalAlterConfigOpSet:
		value = *change.Value
	case kmsg.IncrementalAlterConfigOpAppend, kmsg.IncrementalAlterConfigOpSubtract:
		value, err = s.catalog.Edit(scope, change.Name, old, *change.Value, op == kmsg.IncrementalAlterConfigOpSubtract)
	default:
		err = refuse(kafka.ErrInvalidRequest, "there is no operation %d on a setting", int8(op))
	}
	if err != nil {
		return "", err
	}
	return s.catalog.Check(scope, change.Name, value)
}

// alteration is what a request asks of one resource.
type alteration struct {
	resource
	edits                  []edit
	replaces, validateOnly bool
}

func (a *alteration) check() error {
	named := countEach(a.edits, func(e edit) string { return e.Name })
	for _, e := range a.edits {
		if named[e.Name] > 1 {
			return refuse(kafka.ErrInvalidRequest, "the request names %.100q more than once", e.Name)
		}
		if e.Value == nil && e.Op != kmsg.IncrementalAlterConfigOpDelete {
			return refuse(kafka.ErrInvalidRequest, "%.100q needs a value", e.Name)
		}
	}
	return nil
}

// ownSettings returns those that a resource has been given. A topic that does not exist has none.
func (c *conn) ownSettings(of resource) (kafka.Scope, kafka.Settings, error) {
	switch {
	case of.kind == kmsg.ConfigResourceTypeTopic && of.name == "":
		return "", nil, refuse(kafka.ErrInvalidRequest, "only brokers have a default, so name a topic")
	case of.kind == kmsg.ConfigResourceTypeTopic:
		return kafka.TopicScope, cmp.Or(c.s.stored().Topic(of.name), &metadata.Topic{}).Settings, kafka.CheckTopicName(of.name)
	case of.kind != kmsg.ConfigResourceTypeBroker:
		return "", nil, errResourceType
	case of.name == "":
		return settings.DefaultScope, c.defaultLayer().Settings, nil
	case of.name != c.broker.String():
		return "", nil, refuse(kafka.ErrInvalidRequest, "this is broker %v, and it changes only its own settings and the default, not those of %.40q", c.broker, of.name)
	}
	broker, err := c.s.Broker(c.broker)
	return kafka.BrokerScope, broker.Settings, err
}

// changes returns the settings that differ once the edits are made. One that has gone has an empty value.
func (s *Server) changes(a *alteration, scope kafka.Scope, old kafka.Settings) (changes kafka.Settings, err error) {
	if changes = (kafka.Settings{}); !a.replaces {
		maps.Copy(changes, old)
	}
	for _, e := range a.edits {
		if changes[e.Name], err = s.apply(scope, e, changes[e.Name]); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(changes, func(_, value string) bool { return value == "" })
	if scope == kafka.TopicScope { // settings that are valid alone may contradict each other
		_, err = s.Profile().TopicConfig(s.engine.Setup().Broker, changes)
	}
	for name := range old {
		changes[name] += ""
	}
	maps.DeleteFunc(changes, func(name, value string) bool { return old[name] == value })
	return changes, err
}

func (c *conn) alter(a alteration) error {
	scope, old, err := c.ownSettings(a.resource)
	if err = cmp.Or(a.check(), err); err != nil {
		return err
	}
	switch changes, err := c.s.changes(&a, scope, old); {
	case err != nil:
		return err
	case scope == kafka.TopicScope && c.s.stored().Topic(a.name) == nil:
		return unknownTopic(a.name)
	case a.validateOnly || len(changes) == 0:
		return nil
	default:
		if c.s.warnOf(scope, changes); scope == kafka.TopicScope {
			return c.s.Topic(a.name).Configure(c.ctx, changes)
		} else if scope == settings.DefaultScope {
			return c.s.ConfigureBroker(c.ctx, kafka.AllBrokers, changes)
		}
		return c.s.ConfigureBroker(c.ctx, c.broker, changes)
	}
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
