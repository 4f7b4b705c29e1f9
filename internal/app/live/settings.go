package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

// readTopicSettings keeps each topic's own settings, and the min.insync.replicas that holds for it.
// It does without kadm, which gives up on all topics when one is not allowed.
func (r *reading) readTopicSettings() {
	const what, permission, most = "the settings of", "DescribeConfigs on each", 1000
	if !r.offers(kmsg.DescribeConfigs, 0) {
		r.pass("all settings, which brokers tell only from Kafka 0.11")
		return
	}
	minISR, failed := map[string]int{}, map[int16][]string{}
	for names := range slices.Chunk(slices.Sorted(maps.Keys(r.Topics)), most) {
		request := kmsg.NewPtrDescribeConfigsRequest()
		for _, name := range names {
			request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name})
		}
		answer, err := ask(r, func(ctx context.Context) (*kmsg.DescribeConfigsResponse, error) {
			return request.RequestWith(ctx, r.answering())
		})
		if err != nil {
			r.miss(what+" topics from "+names[0]+" on", permission, err)
			break
		}
		for _, shown := range answer.Resources {
			t := r.Topics[shown.ResourceName]
			if t == nil || shown.ErrorCode != 0 {
				failed[shown.ErrorCode] = append(failed[shown.ErrorCode], shown.ResourceName)
				continue
			}
			t.Settings, minISR[shown.ResourceName] = kafka.Settings{}, 0
			for _, c := range shown.Configs {
				if c.Value == nil || c.IsSensitive || phrase.IsSecret(c.Name) {
					continue
				}
				if c.Source == kmsg.ConfigSourceDynamicTopicConfig || answer.Version == 0 && !c.IsDefault {
					t.Settings[c.Name] = *c.Value
				}
				if c.Name == snapshot.MinISRSetting {
					minISR[shown.ResourceName], _ = strconv.Atoi(*c.Value) // 0 is unknown
				}
			}
		}
	}
	for _, p := range r.Partitions {
		p.MinISR = minISR[p.ID.Topic]
	}
	for _, code := range slices.Sorted(maps.Keys(failed)) {
		r.miss(fmt.Sprintf("%s %s (%s)", what, phrase.Count(len(failed[code]), "topic"), phrase.Few(failed[code])), permission,
			cmp.Or(kerr.ErrorForCode(code), errors.New("they were not asked for")))
	}
	if unknown := len(r.Topics) - len(minISR); unknown > 0 {
		r.warn("The min.insync.replicas of %s is not known, so what is said of writes with acks=all may be wrong.", phrase.Count(unknown, "topic"))
	}
	if len(minISR) > 0 {
		r.took("%s %s", what, phrase.Count(len(minISR), "topic"))
	}
}

// readBrokerSettings sorts each broker's settings into its own, the cluster's defaults and server.properties.
func (r *reading) readBrokerSettings() {
	if !r.offers(kmsg.DescribeConfigs, 0) {
		return
	}
	var first kafka.Settings
	answers := askEach(r, "the brokers' settings, with their throttles", "DescribeConfigs on the cluster", func(ctx context.Context, id int32) ([]kadm.Config, error) {
		shown, err := r.admin.DescribeBrokerConfigs(ctx, id)
		if err != nil || len(shown) == 0 {
			return nil, cmp.Or(err, errors.New("the answer is empty"))
		}
		return shown[0].Configs, shown[0].Err
	}, func(id kafka.BrokerID, configs []kadm.Config) {
		own, static := kafka.Settings{}, kafka.Settings{}
		if r.Brokers[id].Settings = own; r.BrokerDefaults == nil {
			r.BrokerDefaults = kafka.Settings{}
		}
		for _, c := range configs {
			if c.Key == "inter.broker.protocol.version" && c.Source == kmsg.ConfigSourceStaticBrokerConfig && first == nil && r.Releases.Ask(snapshot.OnZooKeeper) == snapshot.Yes {
				r.warn("The brokers have inter.broker.protocol.version=%.20s. If that is older than their release, they replicate as the older one does: give it with --kafka.", c.MaybeValue())
			}
			for _, layer := range append(c.Synonyms, kadm.ConfigSynonym{Key: c.Key, Value: c.Value, Source: c.Source}) {
				value, keep := r.valueOf(c, layer)
				switch {
				case !keep:
				case layer.Source == kmsg.ConfigSourceDynamicBrokerConfig:
					own[c.Key] = value
				case layer.Source == kmsg.ConfigSourceDynamicDefaultBrokerConfig:
					r.BrokerDefaults[c.Key] = value
				case layer.Source != kmsg.ConfigSourceDefaultConfig && slices.Contains(snapshot.ServerSettingNames, c.Key):
					static[c.Key] = value
				}
			}
		}
		if first == nil {
			first = static
		}
		for _, name := range snapshot.ServerSettingNames {
			if static[name] != first[name] {
				r.warn("The server.properties of broker %v has %s=%s, unlike that of the first broker, which is taken for all.", id, name, cmp.Or(static[name], "its default"))
			}
		}
	})
	if answers > 0 {
		maps.Copy(first, r.ServerSettings)
		r.ServerSettings = first
		r.DefaultMinISR, _ = strconv.Atoi(cmp.Or(first[snapshot.MinISRSetting], "1")) // 0 is unknown
		r.took("the settings of %s", phrase.Count(answers, "broker"))
	}
}

// valueOf leaves out secrets. Some releases take a throttle's rate for one: it is then "null", as kafka-configs prints it.
func (r *reading) valueOf(c kadm.Config, layer kadm.ConfigSynonym) (value string, keep bool) {
	switch {
	case layer.Key != c.Key:
	case layer.Value == nil && (c.Key == snapshot.LeaderRate || c.Key == snapshot.FollowerRate):
		r.pass("the rate of the throttle, which this release keeps secret: give it with --throttle")
		return "null", true
	case layer.Value != nil && !c.Sensitive && !phrase.IsSecret(c.Key):
		return *layer.Value, true
	}
	return "", false
}
