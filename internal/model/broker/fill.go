package broker

import "github.com/isrsim/isrsim/kafka"

// Filling comes before [replica.Partition.Fill] changes one of the broker's replicas.
func (b *Broker) Filling(tp kafka.TopicPartition) {
	p := b.partitions.Get(tp)
	b.touch(p)
	if f := p.fetcher; f != nil {
		f.thread.WakeConn()
		f.stopRepeating()
		f.reconsider(f.slots.Get(tp))
	}
}

// Filled comes after it.
func (b *Broker) Filled(tp kafka.TopicPartition) {
	p := b.partitions.Get(tp)
	b.wakeFetches(p)
	if dir := b.disk.logs.Get(tp).dir; !dir.fits(0) {
		b.giveUp(dir)
	}
}
