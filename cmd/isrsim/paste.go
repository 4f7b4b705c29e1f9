package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/isrsim/isrsim/internal/app/live"
	"github.com/isrsim/isrsim/internal/base/limit"
	"github.com/isrsim/isrsim/internal/base/phrase"
	"github.com/isrsim/isrsim/internal/lang/textfile"
	"github.com/isrsim/isrsim/internal/ops/paste"
	"github.com/isrsim/isrsim/internal/ops/snapshot"
	"github.com/isrsim/isrsim/kafka"
)

const pasteHelp = `Files are recognised by content, and one may hold several outputs among prompts and log lines:
  kafka-topics --describe          kafka-configs --describe     kafka-log-dirs --describe
  a plan in JSON                   the ZooKeeper shell          kafka-broker-api-versions
  kcat -L                          kafka-metadata-quorum        kafka-consumer-groups --describe
  kafka-reassign-partitions        server.properties            brokers' logs of ISR changes
"-" is standard input. Where two lines disagree, the later stands.

--bootstrap-server reads the same from a running cluster, and changes nothing in it. Files add to that.`

// pasteFlags gives doctor, import, check and plan the flags that say what the cluster is, and its snapshot.
type pasteFlags struct{ bootstrap, commandConfig string }

func (f *pasteFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.bootstrap, "bootstrap-server", "", "read the running cluster at `HOST:PORT`")
	flags.StringVar(&f.commandConfig, "command-config", "", "Kafka's properties `FILE`, with the TLS and SASL settings for --bootstrap-server")
	flags.String("kafka", "", "the brokers' `VERSION` (default: judged by how the tools print)")
	flags.String("metadata", "", "the cluster's metadata `STORE`, zookeeper or kraft (default: judged likewise)")
	flags.String("live-brokers", "", "the `LIST` of all brokers that are up, such as 1,2,4")
	flags.String("throttle", "", "each broker's replication throttle, as a `SIZE` a second, such as 50MB")
	flags.String("write-rate", "", "what producers write to each moving partition, as a `SIZE` a second")
	flags.String("size", "", "the `SIZE` of each moving partition, such as 400GB")
	_ = cmd.RegisterFlagCompletionFunc("kafka", completeVersion) // it fails only for an unknown flag
	_ = cmd.RegisterFlagCompletionFunc("metadata", oneOf(kafka.ZooKeeper, kafka.KRaft))
}

func (f *pasteFlags) options(cmd *cobra.Command) (paste.Options, error) {
	typed := map[string]string{}
	cmd.Flags().Visit(func(flag *pflag.Flag) { typed[flag.Name] = flag.Value.String() })
	return paste.ParseOptions(typed)
}

func (f *pasteFlags) read(cmd *cobra.Command, names []string) (*snapshot.Snapshot, error) {
	connects := cmd.Flags().Changed("bootstrap-server")
	if !connects && f.commandConfig != "" {
		return nil, errors.New("--command-config is for --bootstrap-server")
	}
	if !connects && len(names) == 0 {
		return nil, fmt.Errorf(`%s needs a file, or - for standard input, or --bootstrap-server: start with the output of "kafka-topics.sh --describe"`, cmd.Name())
	}
	options, err := f.options(cmd)
	if err != nil {
		return nil, err
	}
	files, err := withinMemory(cmd.Context(), func() ([]paste.File, error) { return readPastes(names, cmd.InOrStdin()) })
	if err != nil {
		return nil, err
	}
	if connects {
		if options.Base, err = f.readLive(cmd); err != nil {
			return nil, err
		}
	}
	// Progress begins only now, or it would scribble on what is being pasted into the terminal.
	options.Lines = new(atomic.Int64)
	defer screenOf(cmd).Progress(func() string { return phrase.Count(options.Lines.Load(), "line") + " read" })()
	return withinMemory(cmd.Context(), func() (*snapshot.Snapshot, error) { return paste.Read(files, options) })
}

func (f *pasteFlags) readLive(cmd *cobra.Command) (*snapshot.Snapshot, error) {
	cluster, err := live.Open(f.bootstrap, f.commandConfig)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	defer screenOf(cmd).Progress(func() string { return "reading the cluster" })()
	return cluster.Read(cmd.Context())
}

func readPastes(names []string, stdin io.Reader) (files []paste.File, err error) {
	for i, name := range names {
		if slices.Contains(names[i+1:], name) {
			continue // twice, it would pass for two runs of a tool between which nothing grew
		}
		file, err := readPaste(name, stdin)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func readPaste(name string, source io.Reader) (paste.File, error) {
	if name == "-" {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return paste.File{}, err
		}
		defer file.Close() //nolint:errcheck // it is only read
		source = file
	}
	text, err := textfile.Read(source, limit.PasteBytes)
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return paste.File{Name: name, Text: text}, err
}
