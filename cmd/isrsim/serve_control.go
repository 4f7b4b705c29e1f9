package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/isrsim/isrsim/internal/app/origin"
	"github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/lang/textfile"
)

// maxControlBytes is the most that one request may send.
const maxControlBytes = 512 << 10

// listenForControl returns nil without --control.
func (f *serveFlags) listenForControl() (net.Listener, error) {
	if f.control == "" {
		if f.exposeControl || len(f.controlHosts) > 0 {
			return nil, errors.New("--expose-control and --control-host need --control HOST:PORT")
		}
		return nil, nil
	}
	const example = "--control takes a free address such as 127.0.0.1:0: %w"
	host, port, err := net.SplitHostPort(f.control)
	if err != nil {
		return nil, fmt.Errorf(example, err)
	}
	if ip := net.ParseIP(host); host != "" && !strings.EqualFold(host, "localhost") && !ip.IsLoopback() && !f.exposeControl {
		return nil, fmt.Errorf("--control %s is not on loopback, and whoever reaches it can break the cluster and read its records: "+
			"use 127.0.0.1, or add --expose-control in a container", f.control)
	}
	f.controlHosts = append(f.controlHosts, host)
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf(example, err)
	}
	return listener, nil
}

// controlURL returns where a program on this machine finds a listener.
func controlURL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// serveControl answers over HTTP until stop is called. Commands run under ctx and not their request's, as one that is interrupted ends the cluster.
func (s *served) serveControl(ctx context.Context, listener net.Listener, hosts []string) (stop func()) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /commands", func(w http.ResponseWriter, r *http.Request) { s.postCommands(ctx, w, r) })
	mux.HandleFunc("GET /state", func(w http.ResponseWriter, _ *http.Request) { replyJSON(w, http.StatusOK, s.state()) })
	mux.HandleFunc("GET /scenario", s.getScenario)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusNotFound
		if _, known := map[string]bool{"/commands": true, "/state": true, "/scenario": true}[r.URL.Path]; known {
			status = http.StatusMethodNotAllowed
		}
		answer(w, status, "", errors.New("isrsim serve answers POST /commands, GET /state and GET /scenario"))
	})
	server := &http.Server{ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		switch err := origin.Check(r, hosts); {
		case errors.Is(err, origin.ErrHost):
			answer(w, http.StatusForbidden, "", errors.New("isrsim serve does not answer to this host name: use localhost or an IP address, or name it with --control-host"))
		case err != nil:
			answer(w, http.StatusForbidden, "", errors.New("isrsim serve does not answer a web page"))
		default:
			mux.ServeHTTP(w, r)
		}
	})}
	go server.Serve(listener) //nolint:errcheck // it ends with ErrServerClosed
	return func() {
		// The answer to a quit is still on its way.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = server.Shutdown(ctx), server.Close()
	}
}

func replyJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = writeJSON(w, v) // it fails only if the client has gone
}

type jsonAnswer struct {
	OK     bool   `json:"ok"`
	Output string `json:"output"`
	Error  string `json:"error"`
}

func answer(w http.ResponseWriter, status int, output string, err error) {
	a := jsonAnswer{OK: err == nil, Output: output}
	if err != nil {
		a.Error = strings.TrimSpace(err.Error())
	}
	replyJSON(w, status, a)
}

// postCommands has the status 200 for a command that fails, which is no failure of the request.
func (s *served) postCommands(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxControlBytes))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		answer(w, http.StatusRequestEntityTooLarge, "", fmt.Errorf("a request may have up to %d KiB of commands", maxControlBytes>>10))
		return
	}
	text, undecoded := textfile.Decode(body)
	switch err, trimmed := cmp.Or(err, undecoded), strings.TrimSpace(text); {
	case err != nil:
		answer(w, http.StatusBadRequest, "", err)
	case trimmed == "" || strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, `"`):
		answer(w, http.StatusBadRequest, "", errors.New("the body must be commands as plain text, one to a line, and not empty or JSON"))
	default:
		var output strings.Builder
		err = s.execRemote(ctx, textfile.Lines(text), &output)
		answer(w, http.StatusOK, output.String(), err)
	}
}

// execRemote runs lines up to the first that fails, and none if one cannot be read.
func (s *served) execRemote(ctx context.Context, lines []string, output io.Writer) error {
	at := func(i int, err error) error {
		if len(lines) == 1 {
			return err
		}
		return fmt.Errorf("line %d: %w", i+1, err)
	}
	for i, line := range lines {
		if own, _ := s.ownCommand(line); own == nil {
			if _, err := script.ParseLine(line); err != nil {
				return at(i, err)
			}
		}
	}
	s.busy.Lock()
	defer s.busy.Unlock()
	s.remote = true
	s.out.divert(output)
	defer func() {
		s.remote = false
		s.out.divert(nil)
	}()
	for i, line := range lines {
		if err := s.exec(ctx, line); err != nil {
			return at(i, err)
		}
	}
	return nil
}

func (s *served) getScenario(w http.ResponseWriter, r *http.Request) {
	saved, err := s.server.Scenario(r.Context())
	if saved == nil {
		answer(w, http.StatusOK, "", err)
		return
	}
	answer(w, http.StatusOK, saved.String(), err)
}
