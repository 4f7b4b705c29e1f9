package film

import "github.com/isrsim/isrsim/kafka"

// The doctor examines the whole cluster, so above this many partitions it is asked only as a line opens.
const smallCluster = 100

// diagnose returns the doctor's findings about a partition that is moving.
func (r *recorder) diagnose(frame *Frame, tp kafka.TopicPartition, p *Partition, before []Finding) (findings []Finding) {
	if !p.moving() {
		return nil
	}
	if r.partitions > smallCluster && !frame.Opens {
		return before
	}
	for _, f := range r.cluster.Diagnose() {
		if f.Partition == tp {
			findings = append(findings, Finding{Cause: f.Cause, Evidence: clip(f.Evidence, maxNote), Fix: clip(f.Fix, 4*maxNote)})
		}
	}
	return findings
}
