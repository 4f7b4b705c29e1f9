package web

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/isrsim/isrsim/internal/app/web/film"
)

// routes are what the page posts, to a server or to the worker of a static site.
var routes = map[string]route{
	"api/ask":      posted(askRequest.answer),
	"api/show":     posted(request.answer),
	"api/check":    posted(checkRequest.answer),
	"api/complete": posted(completeRequest.answer),
	"api/decode":   posted(decodeRequest.answer),
	"api/advice":   posted(adviceRequest.answer),
	"api/judge":    posted(judgeRequest.answer),
}

// A route answers a request in JSON. Its error is a request that the page would not send.
type route func(ctx context.Context, body []byte) (any, error)

// refusal is the answer to a scenario that cannot run. It is no failure of the request.
type refusal struct {
	Mistakes []film.Problem `json:"mistakes"`
}

var errTooLarge = fmt.Errorf("the page takes a text of up to %d KiB. The command isrsim takes more", maxBodyBytes>>10)

func posted[Q, A any](answer func(Q, context.Context) (A, error)) route {
	return func(ctx context.Context, body []byte) (any, error) {
		var asked Q
		if err := json.Unmarshal(body, &asked); err != nil {
			return nil, fmt.Errorf("the request is not what the page sends: %w", err)
		}
		value, err := answer(asked, ctx)
		if err != nil {
			return refusal{film.Problems(err)}, nil
		}
		return value, nil
	}
}

// Answer returns what a server would answer to a request, as a value for JSON. Whatever goes wrong is a refusal.
func Answer(ctx context.Context, name string, body []byte) any {
	var value any
	var err error
	switch answer := routes[name]; {
	case name == "api/catalog":
		value = newCatalog(nil)
	case answer == nil:
		err = fmt.Errorf("the engine has no route %q: reload the page", name)
	case len(body) > maxBodyBytes:
		err = errTooLarge
	default:
		value, err = answer(ctx, body)
	}
	if err != nil {
		return refusal{film.Problems(err)}
	}
	return value
}
