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

// JSON returns the keys of the verdict's one object, in order.
func (v *Verdict) JSON() []Field {
	rows := []jsonRow{}
	for _, r := range v.Sorted() {
		rows = append(rows, jsonRow{r.Topic, r.Level, r.Cause, Names(r.Partitions), r.Text, r.Fix})
	}
	return slices.Concat([]Field{{"safe", v.Safe()}, {"certain", len(v.Missing) == 0}, {"verdict", v.Headline()}}, v.Fields, []Field{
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
