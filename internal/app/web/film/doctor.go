package film

import (
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/ops/doctor"
)

// The doctor examines the whole cluster, so above this many partitions it is asked only as a line opens.
const smallCluster = 100

// diagnose returns the doctor's findings about a partition that is moving, and then about a throttle that the move has left.
func (r *recorder) diagnose(frame *Frame, followed *followed, p *Partition, before []Finding) (findings []Finding) {
	switch {
	case !p.moving() && !followed.moved:
		return nil
	case !p.moving() && !frame.Opens && !followed.shown.moving(), r.partitions > smallCluster && !frame.Opens:
		return before
	}
	defer func() { followed.moved = p.moving() || len(findings) > 0 }()
	for _, f := range doctor.Glance((*engine.Cluster)(r.cluster)).Findings {
		if p.moving() && f.Partition == followed.id || !p.moving() && f.Cause == doctor.LeftoverThrottle {
			findings = append(findings, Finding{Cause: f.Cause, Evidence: clip(f.Evidence, maxNote), Fix: clip(f.Fix, 4*maxNote)})
		}
	}
	return findings
}
