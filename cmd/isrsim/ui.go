package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isrsim/isrsim/internal/app/web"
	"github.com/isrsim/isrsim/internal/lang/script"
)

func init() { subcommands = append(subcommands, uiCommand) }

const defaultUIAddress = "127.0.0.1:8420"

type uiFlags struct {
	listen string
	hosts  []string
	kafka  []string
}

func uiCommand() *cobra.Command {
	var f uiFlags
	cmd := &cobra.Command{
		Use:   "ui [FILE|NAME|-]",
		Short: "Serve the teaching page: a guided tour, and a cluster to break",
		Long: `Serve a page that draws replication as it happens. It opens on a guided tour, or on
the scenario that you name. It needs no network, and runs until you press Ctrl-C.`,
		Example: `  isrsim ui
  isrsim ui kip-101-loss --kafka 0.10.2,0.11
  isrsim ui my.isr --listen 127.0.0.1:0`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeScenario,
		RunE:              f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", defaultUIAddress, "the `address` to serve on; port 0 picks a free one")
	flags.StringSliceVar(&f.hosts, "host", nil, "also answer to this host `name`, besides localhost and IP addresses")
	flags.StringSliceVar(&f.kafka, "kafka", nil, "open the scenario on this `version`, or on two side by side")
	_ = cmd.RegisterFlagCompletionFunc("kafka", completeVersion) // the flag exists
	return cmd
}

func (f *uiFlags) run(cmd *cobra.Command, args []string) error {
	start, err := f.start(cmd, args)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil && !cmd.Flags().Changed("listen") {
		listener, err = net.Listen("tcp", "127.0.0.1:0") // the usual port is taken
	}
	if err != nil {
		return fmt.Errorf("--listen takes a free address such as %s: %w", defaultUIAddress, err)
	}
	address := listener.Addr().(*net.TCPAddr)
	host := address.IP.String()
	if !address.IP.IsLoopback() {
		cmd.PrintErrf("warning: whoever can reach %v can run simulations on this machine\n", address)
	}
	if address.IP.IsUnspecified() {
		host = "localhost"
	}
	named, _, _ := net.SplitHostPort(f.listen) // Listen has read it
	server := &http.Server{
		Handler:     web.NewHandler(web.Config{Hosts: append(f.hosts, cmp.Or(named, host)), Start: start}),
		BaseContext: func(net.Listener) context.Context { return cmd.Context() },
		ReadTimeout: 30 * time.Second, WriteTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	defer context.AfterFunc(cmd.Context(), func() { _ = server.Close() })()
	fmt.Fprintf(cmd.OutOrStdout(), "Open http://%s/ in a browser. Ctrl-C ends the server.\n", net.JoinHostPort(host, strconv.Itoa(address.Port)))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// start returns the scenario to open first, or nil for the tour.
func (f *uiFlags) start(cmd *cobra.Command, args []string) (*web.Entry, error) {
	switch {
	case len(args) == 0 && len(f.kafka) > 0:
		return nil, errors.New("--kafka needs a scenario, as in isrsim ui kip-101-loss --kafka 0.10.2,0.11")
	case len(args) == 0:
		return nil, nil
	case len(f.kafka) > 2:
		return nil, fmt.Errorf("--kafka takes one version or two, not %d", len(f.kafka))
	}
	variants := f.kafka
	if len(variants) == 0 {
		variants = []string{""}
	}
	s, err := loadScenario(cmd, args[0], script.Options{Kafka: variants[0]})
	if err != nil {
		return nil, err
	}
	if err := web.CheckVariant(variants[len(variants)-1]); err != nil {
		return nil, fmt.Errorf("--kafka: %w", err)
	}
	name := strings.TrimSuffix(filepath.Base(s.Name), ".isr")
	return &web.Entry{Name: name, Title: name, Text: s.String(), Variants: variants}, nil
}
