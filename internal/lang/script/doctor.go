package script

import (
	"context"
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/engine"
	"github.com/isrsim/isrsim/internal/ops/doctor"
)

// OfDoctor is the subject of a check on what [isrsim.Cluster.Diagnose] finds, as in: expect doctor cause=target-down.
const OfDoctor SubjectKind = "doctor"

func init() {
	// Nothing about a simulated cluster is unknown, so nothing is undecided.
	causes := slices.DeleteFunc(slices.Clone(doctor.Causes), func(cause string) bool { return cause == doctor.Undecided })
	subjects = append(subjects, subjectRow{kind: OfDoctor, noun: "the doctor", named: true, keys: []key{
		{"cause", among(oneOf(causes...)), func(s *Session, _ Subject) (v Value, _ error) {
			for _, f := range doctor.Glance((*engine.Cluster)(s.cluster)).Findings {
				v.Texts = append(v.Texts, f.Cause)
			}
			v.Texts = slices.Compact(v.Texts)
			return v, nil
		}},
	}})
}

func showDoctor(ctx context.Context, c *isrsim.Cluster) (string, error) {
	diagnosis, err := doctor.Examine(ctx, (*engine.Cluster)(c))
	return diagnosis.Text(false), err
}
