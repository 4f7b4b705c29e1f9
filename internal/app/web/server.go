package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"strings"

	"github.com/isrsim/isrsim/internal/app/origin"
	"github.com/isrsim/isrsim/internal/app/web/film"
)

//go:embed static
var embedded embed.FS

var static, _ = fs.Sub(embedded, "static") // the name is valid

const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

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
	mux.HandleFunc("POST /api/show", posted(s, request.answer))
	mux.HandleFunc("POST /api/check", posted(s, checkRequest.answer))
	mux.HandleFunc("POST /api/complete", posted(s, completeRequest.answer))
	mux.HandleFunc("POST /api/decode", posted(s, decodeRequest.answer))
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

// refusal is the answer to a scenario that cannot run. It is no failure of the request, so its status is 200.
type refusal struct {
	Mistakes []film.Problem `json:"mistakes"`
}

// posted returns the handler of a route that takes JSON and answers with JSON, within the page's limits.
func posted[Q, A any](s *server, answer func(Q, context.Context) (A, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var asked Q
		if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
			http.Error(w, "the request must be application/json", http.StatusUnsupportedMediaType)
			return
		}
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(&asked); err != nil {
			if _, large := errors.AsType[*http.MaxBytesError](err); large {
				http.Error(w, fmt.Sprintf("the page takes a scenario of up to %d KiB", maxBodyBytes>>10), http.StatusRequestEntityTooLarge)
			} else {
				http.Error(w, "the request is not what the page sends: "+err.Error(), http.StatusBadRequest)
			}
			return
		}
		select {
		case s.running <- struct{}{}:
			defer func() { <-s.running }()
		case <-r.Context().Done():
			return
		}
		ctx, cancel := context.WithTimeoutCause(r.Context(), maxRunTime,
			fmt.Errorf("it has taken %v. isrsim run --html has no such limit", maxRunTime))
		defer cancel()
		if value, err := answer(asked, ctx); err != nil {
			reply(w, refusal{film.Problems(err)})
		} else {
			reply(w, value)
		}
	}
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only if the browser has gone
}
