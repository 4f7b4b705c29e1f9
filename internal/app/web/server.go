//go:build !isrsim_worker

package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/isrsim/isrsim/internal/app/origin"
)

const pagePolicy = policy + "; script-src 'self'; frame-ancestors 'none'"

// Config is what a server needs.
type Config struct {
	// Hosts are the names by which it may be reached, besides localhost and any IP address.
	Hosts []string
	// Start is what the page opens in place of the tour, or nil.
	Start *Entry
}

type server struct {
	Config
	running chan struct{}
}

// NewHandler returns the page and its API. It reads no file, and keeps nothing between requests.
func NewHandler(config Config) http.Handler {
	s := &server{Config: config, running: make(chan struct{}, maxRunning)}
	catalog := newCatalog(config.Start)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", serveStatic)
	mux.HandleFunc("GET /api/catalog", func(w http.ResponseWriter, _ *http.Request) { reply(w, catalog) })
	for name, route := range routes {
		mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) { s.post(w, r, route) })
	}
	return s.guard(mux)
}

// guard keeps out other sites' pages: by Origin those that call it, and by Host those whose name was pointed at it.
func (s *server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", pagePolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-cache")
		switch err := origin.Check(r, s.Hosts); {
		case errors.Is(err, origin.ErrHost):
			http.Error(w, "isrsim ui does not answer to this host name: use localhost or an IP address, or name it with --host", http.StatusForbidden)
		case err != nil:
			http.Error(w, "isrsim ui answers only its own page", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	// The system's table of types may call a script text/plain, which a browser refuses as a module.
	if strings.HasSuffix(r.URL.Path, ".js") {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	}
	http.FileServerFS(static).ServeHTTP(w, r)
}

// post answers a route within the page's limits.
func (s *server) post(w http.ResponseWriter, r *http.Request, answer route) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		http.Error(w, "the request must be application/json", http.StatusUnsupportedMediaType)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		http.Error(w, errTooLarge.Error(), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	case <-r.Context().Done():
		return
	}
	ctx, cancel := context.WithTimeoutCause(r.Context(), maxRunTime,
		fmt.Errorf("it has taken %v. The command isrsim has no such limit", maxRunTime))
	defer cancel()
	if value, err := answer(ctx, body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else {
		reply(w, value)
	}
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only if the browser has gone
}
