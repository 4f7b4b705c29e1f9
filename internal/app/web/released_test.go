package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/isrsim/isrsim/internal/dev/released"
)

func TestReleasedRoutes(t *testing.T) {
	catalog := httptest.NewRecorder()
	handler.ServeHTTP(catalog, httptest.NewRequest(http.MethodGet, "http://localhost/api/catalog", nil))
	show := post([]byte(`{"variants":["2.8"],"focus":"t-0","text":"topic t replicas=1,2\ncut 2\nproduce t-0 acks=1\nheal\nwait 1s"}`))
	ask, question := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "http://localhost/api/ask",
		strings.NewReader(`{"question":"stop","brokers":"1","text":"Topic: t Partition: 0 Leader: 1 Replicas: 1,2 Isr: 1,2"}`))
	question.Header.Set("Content-Type", "application/json")
	handler.ServeHTTP(ask, question)
	var keys []string
	for route, answer := range map[string]*httptest.ResponseRecorder{"GET /api/catalog": catalog, "POST /api/show": show, "POST /api/ask": ask} {
		for _, key := range released.Keys(t, answer.Body.Bytes()) {
			keys = append(keys, route+" "+key)
		}
	}
	released.Features(t, "testdata/routes.txt", keys)
}
