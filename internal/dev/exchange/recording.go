package exchange

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim/kafka"
)

// The steps that are not a client's.
const (
	Cluster  = "cluster"  // the first line of a scenario
	Users    = "users"    // who may log in. The first is a super user
	Sequence = "sequence" // every connection closes
	Do       = "do"       // a scenario's command
	Comment  = "#"
)

// What a client can do besides sending a request.
const (
	Receive = "receive" // go on waiting for the answer to the last request
	Bytes   = "bytes"   // send what is given in hexadecimal
)

// The outcomes that are not an answer.
const (
	Silent  = "silent"
	Closed  = "closed"
	Refused = "refused"
)

// AnyVersion is that of a request whose line names none.
const AnyVersion = -1

// Step is one line, such as "a@1 Heartbeat v4 {Group: g}".
type Step struct {
	// Client names a connection to Broker, and is its client id. It is empty if Verb is not a client's.
	Client string
	Broker kafka.BrokerID
	// Verb is one of the constants, or kmsg's name for a request.
	Verb    string
	Version int16
	// Text is the rest. For a request it has the fields that differ from kmsg's defaults, in YAML.
	Text string
	// Answer is from the next line.
	Answer string
	// Line is where a step that was read stood.
	Line int
}

// Recording is all that one cluster was asked, and answered.
type Recording struct {
	Name  string
	Steps []Step
}

const answerMark = "  = "

var clientStep = regexp.MustCompile(`^(\w+)@(\d+) (\w+)(?: v(\d+))? ?(.*)$`)

// Load reads a recording, or a file of the same form that has no answers yet.
func Load(file string) (*Recording, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	r := &Recording{Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))}
	for i, line := range strings.Split(string(text), "\n") {
		if answer, ok := strings.CutPrefix(line, answerMark); ok && len(r.Steps) > 0 {
			r.Steps[len(r.Steps)-1].Answer = answer
		} else if line = strings.TrimSpace(line); line != "" {
			step, err := parseStep(line)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
			}
			step.Line = i + 1
			r.Steps = append(r.Steps, step)
		}
	}
	return r, nil
}

func parseStep(line string) (Step, error) {
	switch verb, rest, _ := strings.Cut(line, " "); verb {
	case Cluster, Users, Sequence, Do, Comment:
		return Step{Verb: verb, Text: rest}, nil
	}
	match := clientStep.FindStringSubmatch(line)
	if match == nil {
		return Step{}, fmt.Errorf("%.40q is not a step such as a@1 Metadata {}", line)
	}
	broker, err := strconv.ParseInt(match[2], 10, 32)
	version := int64(AnyVersion)
	if match[4] != "" && err == nil {
		version, err = strconv.ParseInt(match[4], 10, 16)
	}
	step := Step{Client: match[1], Broker: kafka.BrokerID(broker), Verb: match[3], Version: int16(version), Text: match[5]}
	if _, isRequest := step.Key(); !isRequest && step.Verb != Receive && step.Verb != Bytes {
		return step, fmt.Errorf("kmsg has no request %q", step.Verb)
	}
	return step, err
}

var keys = func() map[string]kmsg.Key {
	all := map[string]kmsg.Key{}
	for key := range kmsg.Key(kmsg.MaxKey + 1) {
		if key.Request() != nil {
			all[key.Name()] = key
		}
	}
	return all
}()

// Key returns the kind of the step's request, if it is one.
func (s Step) Key() (kmsg.Key, bool) {
	key, ok := keys[s.Verb]
	return key, ok
}

// String leaves out the answer.
func (s Step) String() string {
	line := s.Verb
	if s.Client != "" {
		line = fmt.Sprintf("%s@%v %s", s.Client, s.Broker, s.Verb)
	}
	if _, isRequest := s.Key(); isRequest && s.Version != AnyVersion {
		line += fmt.Sprint(" v", s.Version)
	}
	return strings.TrimSpace(line + " " + s.Text)
}

// Header returns the text of the first step with a verb, such as [Cluster].
func (r *Recording) Header(verb string) string {
	for _, step := range r.Steps {
		if step.Verb == verb {
			return step.Text
		}
	}
	return ""
}

// Password returns that of one of the [Users].
func Password(user string) string { return user + "-password" }

// Save writes the recording into a directory.
func (r *Recording) Save(dir string) error {
	var text strings.Builder
	for _, step := range r.Steps {
		if step.Verb == Sequence {
			text.WriteByte('\n')
		}
		if fmt.Fprintln(&text, step); step.Answer != "" {
			fmt.Fprintln(&text, answerMark+step.Answer)
		}
	}
	return os.WriteFile(filepath.Join(dir, r.Name+".wire"), []byte(text.String()), 0o644)
}
