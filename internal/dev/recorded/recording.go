// Package recorded holds what real Kafka did in a scenario, and compares the model with it.
//
// conformance/cmd/realkafka writes the recordings in testdata, and nothing else may. Replaying them needs no Java.
package recorded

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/isrsim/isrsim/kafka"
)

// Recording is one run of one scenario on real brokers.
type Recording struct {
	Name     string             `json:"name"`
	Kafka    string             `json:"kafka"`
	Metadata kafka.MetadataMode `json:"metadata"`
	Java     string             `json:"java"`
	// Reused says that the cluster had run another scenario, and was healed and emptied for this one.
	Reused bool `json:"reused,omitempty"`
	// Files has those that the scenario names, such as plans.
	Files map[string]string `json:"files,omitempty"`
	Steps []Step            `json:"steps"`
}

// Step is one command, and what came of it.
type Step struct {
	Line string `json:"line"`
	// Millis is how long the command took.
	Millis int64 `json:"ms"`
	// Skipped says why the command could not be carried out.
	Skipped string `json:"skipped,omitempty"`
	// Failed is the message of a check that did not hold.
	Failed string `json:"failed,omitempty"`
	// Error is Kafka's answer to a produce or an admin command.
	Error string `json:"error,omitempty"`
	// Output is what one of Kafka's tools printed, a line each.
	Output []string `json:"output,omitempty"`
	// Facts is the whole cluster at an expect: see [State.Facts].
	Facts map[string]string `json:"facts,omitempty"`
	// Changes stands for Facts in a file, after the first. It has those that differ from the last, and "" for one that is gone.
	Changes map[string]string `json:"changes,omitzero"`
}

// Release names the version and its metadata store, as in "4.4.0-kraft".
func (r *Recording) Release() string { return r.Kafka + "-" + string(r.Metadata) }

// Millis returns how long the real cluster took, without starting it.
func (r *Recording) Millis() (sum int64) {
	for _, step := range r.Steps[min(1, len(r.Steps)):] {
		sum += step.Millis
	}
	return sum
}

// Save writes the recording to its place under dir.
func (r *Recording) Save(dir string) error {
	short := *r
	short.Steps = slices.Clone(r.Steps)
	var last map[string]string
	for i, step := range r.Steps {
		if step.Facts != nil && last != nil {
			short.Steps[i].Facts, short.Steps[i].Changes = nil, changes(last, step.Facts)
		}
		if step.Facts != nil {
			last = step.Facts
		}
	}
	return save(filepath.Join(dir, r.Release(), r.Name+".json"), short)
}

func changes(from, to map[string]string) map[string]string {
	changed := map[string]string{}
	for _, facts := range []map[string]string{from, to} {
		for subject := range facts {
			if from[subject] != to[subject] {
				changed[subject] = to[subject]
			}
		}
	}
	return changed
}

// LoadAll reads every recording under dir, by release and name.
func LoadAll(dir string) ([]*Recording, error) { return Load(filepath.Join(dir, "*", "*.json")) }

// Load reads the recordings whose files match a pattern.
func Load(pattern string) ([]*Recording, error) {
	all, err := loadAll[Recording](pattern)
	for _, r := range all {
		last := map[string]string{}
		for i := range r.Steps {
			step := &r.Steps[i]
			if step.Changes != nil {
				step.Facts = maps.Clone(last)
				maps.Copy(step.Facts, step.Changes)
				maps.DeleteFunc(step.Facts, func(_, fact string) bool { return fact == "" })
			}
			if step.Changes = nil; step.Facts != nil {
				last = step.Facts
			}
		}
	}
	return all, err
}

// Lines splits a tool's output for [Step.Output].
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func save(path string, value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

func loadAll[T any](pattern string) (all []*T, err error) {
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		value := new(T)
		if err := json.Unmarshal(text, value); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, value)
	}
	return all, nil
}
