package script

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// Vary returns a copy in which each word holds throughout. The words are those of [Remedy.Changes]: an option of
// the cluster's line, acks, or any setting, which goes to the commands that take it and to those that would override
// it. A word with no value takes that setting away. Lines keep their numbers, and an added cluster's line has none.
func (s *Scenario) Vary(words []string) (*Scenario, error) {
	varied := &Scenario{Name: s.Name, Lines: slices.Clone(s.Lines)}
	words, err := Words(strings.Join(words, " "))
	if err != nil {
		return nil, err
	}
	for _, word := range words {
		if word == "disk" { // of "disk size=none"
			continue
		}
		key, op, value := cutOperator(word)
		if op != "=" {
			return nil, fmt.Errorf("%s is not a change: write SETTING=V", shown(word))
		}
		if err := varied.vary(strings.ToLower(key), value); err != nil {
			return nil, err
		}
	}
	return varied, nil
}

func (s *Scenario) vary(key, value string) error {
	edit, err := s.editFor(key, value)
	if err != nil {
		return err
	}
	if blank := (&Cluster{}); !slices.ContainsFunc(s.Lines, is[*Cluster]) {
		if c, _ := edit(blank); c != nil && c.form().String() != blank.form().String() {
			first := max(slices.IndexFunc(s.Lines, func(l Line) bool { return l.Command != nil }), 0)
			s.Lines = slices.Insert(s.Lines, first, Line{Command: blank})
		}
	}
	taken := value == ""
	for i, line := range s.Lines {
		if line.Command == nil || len(line.mistakes) > 0 {
			continue
		}
		command, err := edit(line.Command)
		if err != nil {
			return err
		}
		if command != nil {
			s.Lines[i].Command, taken = command, true
		}
	}
	if !taken {
		return fmt.Errorf("no line of the scenario takes %s", shown(key))
	}
	return nil
}

// An editor returns a changed copy of a command, or nil if the command is none of its business.
type editor func(Command) (Command, error)

func (s *Scenario) editFor(key, value string) (editor, error) {
	set := func(wanted func(Command) bool) editor {
		return func(c Command) (Command, error) {
			if !wanted(c) {
				return nil, nil
			}
			return withWord(c, key, value)
		}
	}
	profile, cluster := s.profile()
	switch {
	case slices.Contains((&Cluster{}).form().keys(), key):
		return set(isA[*Cluster]), nil
	case key == "acks":
		return set(func(c Command) bool { return isA[*Produce](c) || isLoading(c) }), nil
	case key == "commit":
		return set(isA[*Consume]), nil
	case key == "size" && value == "none":
		return set(func(c Command) bool { disk, ok := c.(*Disk); return ok && disk.Size != nil }), nil
	case key == "txn":
		return jobsWith(value), nil
	case key == "replication.factor" && value == "3":
		return func(c Command) (Command, error) { return moreReplicas(cluster.brokerIDs()).edit(c), nil }, nil
	case key == "replication.factor":
		return nil, errors.New("a change can only raise replication.factor to 3: for any other, edit the topic's line")
	}
	scopes, ofTopic := scopesOf(profile, key)
	return func(c Command) (Command, error) {
		switch c := c.(type) {
		case *Cluster:
			if scopes[kafka.BrokerScope] || len(scopes) == 0 { // where a check will say what is wrong with it
				return withWord(withoutRule(c, key), key, value)
			}
		case *Topic:
			if _, given := c.Settings[ofTopic]; given {
				return withWord(c, ofTopic, topicValue(key, ofTopic, value))
			}
		case *ConfigTopic:
			if _, given := c.Settings[ofTopic]; given && value != "" {
				return edited(c, func(c *ConfigTopic) {
					c.Settings = merged(c.Settings, kafka.Settings{ofTopic: unquote(topicValue(key, ofTopic, value))})
				}), nil
			}
		case *ConfigBroker:
			if _, given := c.Settings[key]; given && value != "" {
				return withWord(c, key, value)
			}
		default:
			producer := isLoading(c) || isA[*Txn](c) && c.(*Txn).configures()
			if scopes[kafka.ProducerScope] && producer || scopes[kafka.ConsumerScope] && isA[*Consume](c) {
				return withWord(c, key, value)
			}
		}
		return nil, nil
	}, nil
}

// topicValue is what a topic says once a word holds. Under another name the unit may differ, so it leaves that to the brokers.
func topicValue(key, ofTopic, value string) string {
	if key != ofTopic {
		return ""
	}
	return value
}

func isA[T Command](c Command) bool { return is[T](Line{Command: c}) }

func isLoading(c Command) bool {
	load, ok := c.(*Load)
	return ok && load.Rate > 0
}

// profile returns the scenario's cluster's line and its version's settings, or the default version's if that is wrong.
func (s *Scenario) profile() (*kafka.Profile, *Cluster) {
	cluster := &Cluster{}
	if at := slices.IndexFunc(s.Lines, is[*Cluster]); at >= 0 {
		cluster = s.Lines[at].Command.(*Cluster)
	}
	profile, err := kafka.NewProfile(cluster.Kafka, cluster.Metadata, nil)
	if err != nil {
		profile, _ = kafka.NewProfile("", "", nil) // the default is valid
	}
	return profile, cluster
}

// scopesOf returns who takes a setting by that name, and the name of the topic's setting that would override it.
func scopesOf(profile *kafka.Profile, name string) (scopes map[kafka.Scope]bool, ofTopic string) {
	scopes = map[kafka.Scope]bool{}
	for _, setting := range profile.Settings() {
		switch {
		case setting.Name != name && !slices.Contains(setting.Synonyms, name):
		case setting.Scope == kafka.TopicScope: // brokers have the default of each
			scopes[kafka.BrokerScope], ofTopic = true, setting.Name
		default:
			scopes[setting.Scope] = true
		}
	}
	return scopes, cmp.Or(ofTopic, name)
}

// withoutRule drops any other spelling of the rule that key switches.
func withoutRule(c *Cluster, key string) *Cluster {
	for _, row := range kafka.Rules() {
		if key == "rule."+row.Name {
			return edited(c, func(c *Cluster) { c.Settings = withoutSwitchesOf(row, c.Settings) })
		}
	}
	return c
}

// jobsWith gives a transactional id to the jobs that it is named after, as a remedy names them.
func jobsWith(id string) editor {
	return func(command Command) (Command, error) {
		c, ok := command.(*Consume)
		if !ok || c.To == "" {
			return nil, nil
		}
		if group := cmp.Or(c.Group, defaultGroup); unquote(id) != group && unquote(id) != group+"-"+c.Member {
			return nil, nil
		}
		return withWord(c, "txn", id)
	}
}

// withWord returns a command that has key=value in place of what it had, or lacks the key if value is empty.
func withWord(c Command, key, value string) (Command, error) {
	words, _, _ := splitWords(c.form().String()) // what is printed can be read
	words = slices.DeleteFunc(words, func(word string) bool { return strings.HasPrefix(word, key+"=") })
	if value != "" {
		words = append(words, key+"="+value)
	}
	line, err := ParseLine(strings.Join(words, " "))
	return line.Command, err
}

// Settings returns the settings that hold from the start: the cluster's, unless a topic has its own, and those on which all topics agree.
func (s *Scenario) Settings() kafka.Settings {
	profile, cluster := s.profile()
	var topics []kafka.Settings
	for _, line := range s.Lines {
		if topic, ok := line.Command.(*Topic); ok && line.Guard.Allows(profile.Version()) {
			topics = append(topics, topic.Settings)
		}
	}
	all := kafka.Settings{}
	for _, settings := range slices.Concat([]kafka.Settings{cluster.Settings}, topics) {
		maps.Copy(all, settings)
	}
	maps.DeleteFunc(all, func(name, value string) bool {
		_, ofTopic := scopesOf(profile, name)
		return slices.ContainsFunc(topics, func(own kafka.Settings) bool {
			if given, ok := own[ofTopic]; ok {
				return ofTopic != name || given != value
			}
			return cluster.Settings[name] != value
		})
	})
	return all
}

// Overriding returns the first topic's line that has its own value for a broker's setting, or nil.
func (s *Scenario) Overriding(name, value string) *Line {
	profile, _ := s.profile()
	_, ofTopic := scopesOf(profile, name)
	for _, line := range s.Lines {
		if topic, ok := line.Command.(*Topic); ok && topic.Settings[ofTopic] != "" && topic.Settings[ofTopic] != value {
			return &line
		}
	}
	return nil
}
