package film

import (
	"github.com/isrsim/isrsim/internal/ops/doctor"
)

const (
	// The doctor examines the whole cluster, so above this many partitions it is asked only as a line opens.
	smallCluster = 100
	// A trial replays the run so far. So fixes are tried only where a viewer stops: at a caption, and at the end.
	maxTrials = 8
)

// diagnose returns the doctor's findings about a partition that is moving, and then about a throttle that the move has left.
func (r *recorder) diagnose(frame *Frame, followed *followed, p *Partition, before []Finding) (findings []Finding) {
	switch {
	case !p.moving() && !followed.moved:
		return nil
	case !p.moving() && !frame.Opens && !followed.shown.moving(), r.partitions > smallCluster && !frame.Opens:
		return before
	}
	defer func() { followed.moved = p.moving() || len(findings) > 0 }()
	pick := func(d doctor.Diagnosis) (findings []Finding) {
		for _, f := range d.Findings {
			if p.moving() && f.Partition == followed.id || !p.moving() && f.Cause == doctor.LeftoverThrottle {
				findings = append(findings, Finding{Cause: f.Cause, Evidence: clip(f.Evidence, maxNote), Fix: clip(f.Fix, 4*maxNote)})
			}
		}
		return findings
	}
	findings = pick(doctor.Glance(r.engine))
	if findings != nil && frame.Opens && (r.commented[frame.Line] || frame.Line == r.end) && r.partitions <= smallCluster && r.trials < maxTrials {
		r.trials++
		if tried, err := r.examine(); err == nil { // otherwise the run is ending
			return pick(tried)
		}
	}
	return findings
}
