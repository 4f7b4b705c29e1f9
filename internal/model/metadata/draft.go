package metadata

import (
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

// Draft is metadata that its one owner changes in place. It copies a part only the first time
// that it changes it after [Draft.Publish], so a thousand changes in a row cost little more than
// their states. The zero Draft is empty.
type Draft struct {
	next      Image
	edition   *edition // marks the parts of next that no published image shares
	published *Image   // nil if next has changed since
}

// edition is told apart by its address, for which it needs a size.
type edition struct{ _ byte }

// Publish returns the metadata as it is now, for others to keep.
func (d *Draft) Publish() *Image {
	if d.published == nil {
		d.published, d.edition = new(d.next), nil
	}
	return d.published
}

// Broker is [Image.Broker].
func (d *Draft) Broker(id kafka.BrokerID) (Broker, bool) { return d.next.Broker(id) }

// Brokers is [Image.Brokers]. Later changes leave the list as it is.
func (d *Draft) Brokers() []Broker { return d.next.brokers }

// Topic is [Image.Topic].
func (d *Draft) Topic(name string) *Topic { return d.next.Topic(name) }

// Partition is [Image.Partition].
func (d *Draft) Partition(tp kafka.TopicPartition) *kafka.PartitionState { return d.next.Partition(tp) }

// SetBroker adds or replaces a broker.
func (d *Draft) SetBroker(b Broker) {
	at, known := d.next.findBroker(b.ID)
	before, after := d.next.brokers[:at], d.next.brokers[at:]
	if known {
		after = after[1:]
	}
	d.next.brokers, d.published = slices.Concat(before, []Broker{b}, after), nil
}

// RemoveBroker removes a broker.
func (d *Draft) RemoveBroker(id kafka.BrokerID) {
	d.next.brokers, d.published = slices.DeleteFunc(slices.Clone(d.next.brokers), func(b Broker) bool { return b.ID == id }), nil
}

// SetTopic adds or replaces a topic, and leaves its partitions' states as they are.
func (d *Draft) SetTopic(t *Topic) { d.edit(t.Name).topic = t }

// SetTopicSettings replaces a topic's settings, if it is there.
func (d *Draft) SetTopicSettings(name string, settings kafka.Settings) {
	if t := d.Topic(name); t != nil {
		changed := *t
		changed.Settings = settings
		d.SetTopic(&changed)
	}
}

// RemoveTopic removes a topic and its partitions.
func (d *Draft) RemoveTopic(name string) {
	if d.Topic(name) != nil {
		leaf := d.ownLeaf(name)
		leaf.entries = slices.DeleteFunc(leaf.entries, func(e entry) bool { return e.name == name })
	}
}

// SetPartition replaces a partition's state. Its topic must count the partition.
func (d *Draft) SetPartition(tp kafka.TopicPartition, state *kafka.PartitionState) {
	d.edit(tp.Topic).states.set(d.edition, tp.Partition, state)
}

// edit returns a topic's entry, which it adds if need be, for changing.
func (d *Draft) edit(name string) *entry {
	leaf := d.ownLeaf(name)
	at := slices.IndexFunc(leaf.entries, func(e entry) bool { return e.name == name })
	if at < 0 {
		at, leaf.entries = len(leaf.entries), append(leaf.entries, entry{name: name})
	}
	return &leaf.entries[at]
}

func (d *Draft) ownLeaf(name string) *trie {
	if d.published = nil; d.edition == nil {
		d.edition = new(edition)
	}
	return ownLeaf(&d.next.topics, d.edition, hashOf(name))
}
