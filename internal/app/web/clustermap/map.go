// Package clustermap is the input of static/map.js, which draws brokers and racks against
// partitions for the teaching page and for the operator's report. The script judges
// nothing: all that it shows is in a [Map], which [Look] reads from the engine.
package clustermap

import "github.com/isrsim/isrsim/kafka"

// Map is a cluster at one moment. The script puts trouble first, and otherwise keeps the order of the lists.
type Map struct {
	Brokers    []Broker    `json:"brokers"`
	Partitions []Partition `json:"partitions"`
	Groups     []Group     `json:"groups,omitempty"`
}

// Broker is one broker.
type Broker struct {
	ID   kafka.BrokerID `json:"id"`
	Rack string         `json:"rack,omitempty"`
	// Trouble is a word or two, such as "down", or empty for a broker that is well.
	Trouble string `json:"trouble,omitempty"`
}

// Health is the worst that can be said of a partition's ISR.
type Health int

// The grades of health, from the best to the worst.
const (
	Healthy Health = iota
	UnderReplicated
	UnderMinISR
	Offline
)

// Partition is one partition, as the metadata store has it.
type Partition struct {
	Name     string           `json:"name"`
	Health   Health           `json:"health"`
	Leader   kafka.BrokerID   `json:"leader"`
	Replicas []kafka.BrokerID `json:"replicas"`
	ISR      []kafka.BrokerID `json:"isr"`
	// Lost counts the acknowledged records that are lost.
	Lost     int64            `json:"lost,omitempty"`
	Adding   []kafka.BrokerID `json:"adding,omitempty"`
	Removing []kafka.BrokerID `json:"removing,omitempty"`
	// Copied is the percentage of the leader's log that the slowest of Adding has, or nil if that is not known.
	Copied *int `json:"copied,omitempty"`
	// Note is shown beside the health, and puts the partition before those that are healthy. A report's verdict goes here.
	Note string `json:"note,omitempty"`
}

// Group is one consumer group.
type Group struct {
	Name string `json:"name"`
	// Coordinator is [kafka.NoBroker] if it has none. If it has a State all the same, it is kept in ZooKeeper.
	Coordinator kafka.BrokerID `json:"coordinator"`
	// State is empty if no coordinator can say, and Members is then 0.
	State   string `json:"state,omitempty"`
	Members int    `json:"members"`
}
