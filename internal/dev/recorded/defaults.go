package recorded

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// Defaults is every setting that a real release reports. One without a default, or that the runner had to set, is nil.
type Defaults struct {
	Kafka    string                             `json:"kafka"`
	Metadata kafka.MetadataMode                 `json:"metadata"`
	Values   map[kafka.Scope]map[string]*string `json:"values"`
}

// Save writes the defaults to their place under dir.
func (d *Defaults) Save(dir string) error {
	return save(filepath.Join(dir, fmt.Sprintf("defaults-%s-%s.json", d.Kafka, d.Metadata)), d)
}

// LoadDefaults reads all the defaults under dir.
func LoadDefaults(dir string) ([]*Defaults, error) {
	return loadAll[Defaults](filepath.Join(dir, "defaults-*.json"))
}

// Compare holds each default of the model to Kafka's, and finds Kafka's settings that the model takes for misspelt.
// The result's Skipped has the names of the model's settings that Kafka does not report.
func (d *Defaults) Compare() (Result, error) {
	var r Result
	profile, err := kafka.NewProfile(d.Kafka, d.Metadata, nil)
	if err != nil {
		return r, err
	}
	modelled := map[string]bool{}
	for _, s := range profile.Settings() {
		for _, name := range append(s.Synonyms, s.Name) {
			modelled[name] = true
		}
		actual := d.Values[s.Scope][s.Name]
		if actual == nil {
			r.Skipped = append(r.Skipped, s.Name)
		} else if r.Facts++; strings.ReplaceAll(*actual, "class ", "") != s.Default && *actual != unlimited[s.Default] {
			r.Differences = append(r.Differences, fmt.Sprintf("the %s's %s is %q in Kafka and %q in the model", s.Scope, s.Name, *actual, s.Default))
		}
	}
	for _, scope := range slices.Sorted(maps.Keys(d.Values)) {
		for _, name := range slices.Sorted(maps.Keys(d.Values[scope])) {
			if _, err := profile.CheckSetting(scope, name, *cmp.Or(d.Values[scope][name], new("1"))); err != nil && !modelled[name] {
				r.Differences = append(r.Differences, fmt.Sprintf("the model refuses Kafka's %s: %v", name, err))
			}
		}
	}
	return r, nil
}

// unlimited has Kafka's spelling of what the model puts in words, or leaves empty.
var unlimited = map[string]string{"(no limit)": strconv.FormatInt(math.MaxInt64, 10), "": `""`}
