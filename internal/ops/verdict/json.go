package verdict

import (
	"slices"

	"github.com/isrsim/isrsim/kafka"
)

type jsonRow struct {
	Topic      string   `json:"topic"`
	Level      Level    `json:"level"`
	Cause      string   `json:"cause"`
	Partitions []string `json:"partitions"`
	Text       string   `json:"text"`
	Fix        string   `json:"fix"`
}

type jsonRisk struct {
	Topic      string   `json:"topic"`
	Cause      string   `json:"cause"`
	Partitions []string `json:"partitions"`
	Text       string   `json:"text"`
	Fix        string   `json:"fix"`
	Scenario   string   `json:"scenario"`
}

func (v *Verdict) risks(level Level) []jsonRisk {
	risks := []jsonRisk{}
	for _, r := range v.Rows {
		if r.Level == level {
			risk := jsonRisk{r.Topic, r.Cause, Names(r.Partitions), r.Text, r.Fix, ""}
			if r.Scenario != nil {
				risk.Scenario = r.Scenario.String()
			}
			risks = append(risks, risk)
		}
	}
	return risks
}

// JSON returns the keys of the verdict's one object, in order.
func (v *Verdict) JSON() []Field {
	rows := []jsonRow{}
	for _, r := range v.Sorted() {
		rows = append(rows, jsonRow{r.Topic, r.Level, r.Cause, Names(r.Partitions), r.Text, r.Fix})
	}
	var risks []Field
	if v.Audited {
		risks = []Field{{"risks", v.risks(Unsafe)}, {"allowed_risks", v.risks(Allowed)}, {"lesser_risks", v.risks(Warning)}}
	}
	return slices.Concat([]Field{{"safe", v.Safe()}, {"certain", len(v.Missing) == 0}, {"verdict", v.Headline()}}, v.Fields, risks, []Field{
		{"topics", rows},
		{"notes", append([]string{}, v.Notes...)},
		{"missing", append([]Gap{}, v.Missing...)},
		{"assumed", append([]string{}, v.Assumed...)},
	})
}

// Names returns partitions as JSON has them. The list is never nil.
func Names(partitions []kafka.TopicPartition) []string {
	names := make([]string, len(partitions))
	for i, id := range partitions {
		names[i] = id.String()
	}
	return names
}
