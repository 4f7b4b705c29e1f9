package zk

import (
	"github.com/isrsim/isrsim/internal/model/control"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/internal/sim/node"
	"github.com/isrsim/isrsim/kafka"
)

// Env implements [control.Surveyor].
func (a *Admin) Env() node.Env { return a.env }

// Survey implements [control.Surveyor]. It reads the plan first, so that a move which is absent from that has its final replicas.
func (a *Admin) Survey(done func(control.Layout, error)) {
	var image metadata.Draft
	layout := control.Layout{BrokerSettings: map[kafka.BrokerID]kafka.Settings{}}
	a.run(func(err error) {
		layout.Image = image.Publish()
		done(layout, err)
	}, func(t *tool) {
		t.ask(server.Get(PlanPath), func(r server.Result) { layout.Plan = value[planNode](r) })
		t.eachChild(brokersPath, brokerConfigsPath, func(_ string, r server.Result, settings kafka.Settings) {
			b := value[brokerNode](r)
			image.SetBroker(metadata.Broker{ID: b.id, Rack: b.rack})
			layout.BrokerSettings[b.id] = settings
		})
		t.eachChild(topicsPath, topicConfigsPath, func(name string, r server.Result, settings kafka.Settings) {
			assignments := value[topicNode](r)
			image.SetTopic(&metadata.Topic{Name: name, ID: r.Created, Partitions: len(assignments), Settings: settings})
			for n, a := range assignments {
				image.SetPartition(kafka.TopicPartition{Topic: name, Partition: int32(n)}, join(a, stateNode{}, 0))
			}
		})
	})
}

// eachChild reads the brokers or the topics, each with its settings.
func (t *tool) eachChild(parent, configs string, use func(name string, r server.Result, settings kafka.Settings)) {
	t.ask(server.Children(parent), func(list server.Result) {
		names := list.Children()
		t.call(append(gets(parent, names), gets(configs, names)...), func(found []server.Result) {
			for i, name := range names {
				if found[i].Err == nil {
					use(name, found[i], value[kafka.Settings](found[len(names)+i]))
				}
			}
		})
	})
}
