package requests

import (
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/internal/dev/exchange"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/wire"
)

// play is one sequence, with a version for each request.
type play struct {
	title   string
	steps   []exchange.Step
	mutator *mutator // nil for one that is played as written
}

// sequence is a written one. Its line has its name, and then "once" or how many sequences are generated from it.
type sequence struct {
	name      string
	once      bool
	generated int
	steps     []exchange.Step
}

func plan(ctx context.Context, written *exchange.Recording, seed uint64) (plays []play, err error) {
	versions, err := served(ctx)
	if err != nil {
		return nil, err
	}
	sequences, err := split(written, versions)
	for _, s := range sequences {
		if !s.once {
			plays = append(plays, play{title: s.name + ", oldest versions", steps: versions.give(s.steps, func(least, _ int16) int16 { return least })})
		}
		plays = append(plays, play{title: s.name + ", newest versions", steps: versions.give(s.steps, func(_, most int16) int16 { return most })})
	}
	for _, s := range sequences {
		for n := range s.generated {
			// Each has its own source, so that a change to one sequence leaves the others' requests as they were.
			title := fmt.Sprint(s.name, ", generated ", n+1)
			plays = append(plays, generate(title, s.steps, versions, rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(title)))))))
		}
	}
	return plays, err
}

// split also finds the mistakes in a file, before any cluster is started for it.
func split(written *exchange.Recording, versions ranges) (all []sequence, err error) {
	for _, step := range written.Steps {
		key, isRequest := step.Key()
		switch name, option, _ := strings.Cut(step.Text, " "); {
		case step.Verb == exchange.Sequence:
			s := sequence{name: name, once: option == "once"}
			if !s.once && option != "" {
				s.generated, err = strconv.Atoi(option)
			}
			all = append(all, s)
		case isRequest && step.Version == exchange.AnyVersion && versions[key] == nil:
			err = fmt.Errorf("wire does not serve %s, so the step needs a version", step.Verb)
		case len(all) > 0:
			all[len(all)-1].steps, err = append(all[len(all)-1].steps, step), check(step)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", step.Line, err)
		}
	}
	return all, nil
}

// check returns why a step could not be carried out.
func check(step exchange.Step) (err error) {
	switch step.Text, step.Version = new(session).expand(step), max(step.Version, 0); step.Verb {
	case exchange.Comment, exchange.Receive:
	case exchange.Do:
		var line script.Line
		if line, err = script.ParseLine(step.Text); err == nil && line.Command == nil {
			err = fmt.Errorf("%q is not a command", step.Text)
		}
	default:
		_, _, err = exchange.NewPlayer(nil, nil).Frame(step, 0)
	}
	return err
}

// ranges has the versions of each request that wire serves.
type ranges map[kmsg.Key]*kmsg.ApiVersionsResponseApiKey

func served(ctx context.Context) (ranges, error) {
	server, err := wire.New(isrsim.Config{Brokers: 1}, wire.Options{})
	if err != nil {
		return nil, err
	}
	defer server.Close()
	response, err := rpc.Ask[*kmsg.ApiVersionsResponse](ctx, server.Addr(1), &kmsg.ApiVersionsRequest{})
	if err != nil {
		return nil, err
	}
	all := ranges{}
	for _, api := range response.ApiKeys {
		all[kmsg.Key(api.ApiKey)] = &api
	}
	all[kmsg.Produce].MinVersion = 3 // the older ones are advertised, and refused
	return all, nil
}

// give returns the steps with a version for each request that names none.
func (r ranges) give(steps []exchange.Step, choose func(least, most int16) int16) []exchange.Step {
	steps = slices.Clone(steps)
	for i, step := range steps {
		if key, isRequest := step.Key(); isRequest && step.Version == exchange.AnyVersion {
			steps[i].Version = choose(r[key].MinVersion, r[key].MaxVersion)
		}
	}
	return steps
}
