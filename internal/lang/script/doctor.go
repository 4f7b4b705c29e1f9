package script

import (
	"slices"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/ops/doctor"
)

// OfDoctor is the subject of a check on what [isrsim.Cluster.Diagnose] finds, as in: expect doctor cause=target-down.
const OfDoctor SubjectKind = "doctor"

func init() {
	// Nothing about a simulated cluster is unknown, so nothing is undecided.
	causes := slices.DeleteFunc(slices.Clone(doctor.Causes), func(cause string) bool { return cause == doctor.Undecided })
	subjects = append(subjects, subjectRow{kind: OfDoctor, noun: "the doctor", named: true, keys: []key{
		{"cause", among(oneOf(causes...)), func(s *Session, _ Subject) (v Value, _ error) {
			for _, f := range s.cluster.Diagnose() {
				v.Texts = append(v.Texts, f.Cause)
			}
			v.Texts = slices.Compact(v.Texts)
			return v, nil
		}},
	}})
}

func showDoctor(c *isrsim.Cluster) string {
	var d doctor.Diagnosis
	for _, f := range c.Diagnose() {
		d.Findings = append(d.Findings, doctor.Finding{
			Cause: f.Cause, Partition: f.Partition, Brokers: f.Brokers, Evidence: f.Evidence, Fix: f.Fix, LastResort: f.LastResort, TimeLeft: f.TimeLeft,
		})
	}
	return d.Text(false)
}
