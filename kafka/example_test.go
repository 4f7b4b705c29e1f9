package kafka_test

import (
	"fmt"
	"log"

	"github.com/isrsim/isrsim/internal/base/rule"
	"github.com/isrsim/isrsim/kafka"
)

func Example() {
	for _, version := range []string{"0.10", "2.8"} {
		profile, err := kafka.NewProfile(version, "", nil)
		if err != nil {
			log.Fatal(err)
		}
		broker, err := profile.BrokerConfig(kafka.Settings{"log.retention.hours": "1"})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v: leader epochs %t, lag limit %v, retention %v\n", profile.Version(),
			profile.Has(rule.LeaderEpochs), broker.ReplicaLagTimeMax, broker.TopicDefaults.Retention)
	}
	// Output:
	// 0.10.2.2: leader epochs false, lag limit 10s, retention 1h0m0s
	// 2.8.2: leader epochs true, lag limit 30s, retention 1h0m0s
}

func ExampleNewProfile_switchingRules() {
	// Without leader epochs there is nothing to fence with.
	profile, err := kafka.NewProfile("4.4", "", kafka.Settings{"rule.kip-101": "off"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(profile.Has(rule.LeaderEpochs), profile.Has(rule.Fencing))

	_, err = kafka.NewProfile("0.10", "", kafka.Settings{"rule.fencing": "on"})
	fmt.Println(err)
	// Output:
	// false false
	// INVALID_CONFIG: rule.fencing=on needs leader-epochs: add rule.leader-epochs=on
}

func ExampleProfile_CheckSetting() {
	profile, err := kafka.NewProfile("", "", nil)
	if err != nil {
		log.Fatal(err)
	}
	warning, _ := profile.CheckSetting(kafka.TopicScope, "compression.type", "lz4")
	fmt.Println(warning)
	_, err = profile.CheckSetting(kafka.TopicScope, "min.isync.replicas", "2")
	fmt.Println(err)
	// Output:
	// compression.type is a Kafka setting that isrsim does not model, so it has no effect
	// INVALID_CONFIG: there is no topic setting "min.isync.replicas": did you mean min.insync.replicas?
}
