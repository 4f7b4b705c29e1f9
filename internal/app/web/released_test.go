package web

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/isrsim/isrsim/internal/dev/released"
)

func TestReleasedRoutes(t *testing.T) {
	catalog := httptest.NewRecorder()
	handler.ServeHTTP(catalog, httptest.NewRequest(http.MethodGet, "http://localhost/api/catalog", nil))
	show := post([]byte(`{"variants":["2.8"],"focus":"t-0","text":"topic t replicas=1,2\ncut 2\nproduce t-0 acks=1\nheal\nwait 1s"}`))
	var keys []string
	for route, answer := range map[string]*httptest.ResponseRecorder{"GET /api/catalog": catalog, "POST /api/show": show} {
		for _, key := range released.Keys(t, answer.Body.Bytes()) {
			keys = append(keys, route+" "+key)
		}
	}
	released.Features(t, "testdata/routes.txt", keys)
}
