package scenario

import (
	"io"
	"io/fs"

	"github.com/isrsim/isrsim/event"
	language "github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/kafka"
)

// Options says how to run a scenario. The zero Options runs it as written, in silence.
type Options struct {
	// Kafka overrides the version of the cluster's line.
	Kafka string
	// Seed overrides its seed, unless it is nil.
	Seed *uint64
	// Settings are added to its settings, and replace those of the same name.
	Settings kafka.Settings

	// Live runs the cluster on goroutines and in real time, as [isrsim.Start] does.
	Live bool
	// Paced makes simulated time follow the wall clock, which real clients need.
	Paced bool

	// Output gets what show prints and, unless Quiet is set, each command and what it led to.
	Output io.Writer
	// Quiet leaves the commands and their story out of Output.
	Quiet bool
	// Listener hears every event, from the cluster's start.
	Listener func(event.Event)

	// Files holds the files that commands name, such as plans. Nil forbids files.
	Files fs.FS
}

func (o Options) inside() language.Options {
	options := language.Options{
		Kafka: o.Kafka, Seed: o.Seed, Settings: o.Settings, Live: o.Live, Paced: o.Paced,
		Output: o.Output, Quiet: o.Quiet, Listener: o.Listener,
	}
	if o.Files != nil {
		options.ReadFile = language.FilesIn(o.Files)
	}
	return options
}
