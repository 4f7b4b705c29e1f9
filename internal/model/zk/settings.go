package zk

import (
	"path"

	"github.com/isrsim/isrsim/internal/model/zk/server"
	"github.com/isrsim/isrsim/kafka"
)

// settingsListener keeps a broker's dynamic settings current. Each broker reads them
// from ZooKeeper itself, so one that is cut off keeps the old ones.
type settingsListener struct {
	thread
	agent  *agent
	primed bool
	seen   server.Listing   // of the change notifications
	loaded map[string]int64 // the id of each topic whose settings it has
}

func newSettingsListener(a *agent) *settingsListener {
	return &settingsListener{thread: thread{zk: a.zk}, agent: a, loaded: map[string]int64{}}
}

// catchUp reads the settings that new change notifications name. At startup it reads only the brokers'.
func (l *settingsListener) catchUp() {
	l.put(func() {
		l.ask(server.NewChildren(configChangesPath, l.seen).Watched(), func(list server.Result) {
			if l.primed {
				l.call(gets(configChangesPath, list.Children()), func(found []server.Result) {
					for _, r := range found {
						l.read(string(value[configChangeNode](r)))
					}
				})
			} else {
				l.read(brokerConfigPath(l.agent.id))
			}
			l.then(func() { l.primed, l.seen = true, value[server.Listing](list) })
		})
	}, nil)
}

func (l *settingsListener) read(p string) {
	switch a := l.agent; {
	case p == brokerConfigPath(a.id), p == defaultConfigPath:
		l.call([]server.Op{server.Get(brokerConfigPath(a.id)), server.Get(defaultConfigPath)}, func(r []server.Result) {
			wasUnclean := a.broker.Config().TopicDefaults.UncleanLeaderElection
			a.broker.SetBrokerSettings(a.config.Profile.WithDefaults(value[kafka.Settings](r[0]), value[kafka.Settings](r[1])))
			if !wasUnclean && a.broker.Config().TopicDefaults.UncleanLeaderElection {
				a.candidate.whileActive(func(c *controller) { c.electWhereLeaderless(c.partitions()) })
			}
		})
	case path.Dir(p) == topicConfigsPath:
		l.ask(server.Get(p), func(r server.Result) {
			name, settings := path.Base(p), value[kafka.Settings](r)
			a.broker.SetTopicSettings(name, settings)
			a.image = a.image.WithTopicSettings(name, settings)
			a.broker.SetImage(a.image)
			a.candidate.whileActive(func(c *controller) { c.onTopicSettings(name, settings) })
		})
	}
}

// load has a thread read the settings of the topics that are new to this broker, before it makes their logs.
func (l *settingsListener) load(t *thread, roles []role) {
	var names []string
	ids := map[string]int64{}
	for _, r := range roles {
		if name := r.partition.Topic; l.loaded[name] != r.topicID && ids[name] == 0 {
			names, ids[name] = append(names, name), r.topicID
		}
	}
	t.call(gets(topicConfigsPath, names), func(found []server.Result) {
		for i, name := range names {
			l.loaded[name] = ids[name]
			l.agent.broker.SetTopicSettings(name, value[kafka.Settings](found[i]))
		}
	})
}
