// Command service takes orders over HTTP and writes them to Kafka. It knows nothing
// of isrsim: its test, main_test.go, points it at a cluster and kills the leader.
//
//	isrsim serve --set default.replication.factor=3
//	go run ./examples/service -brokers 127.0.0.1:9092
//	curl -d 'two coffees' 127.0.0.1:8080/orders
package main

import (
	"flag"
	"io"
	"log"
	"net/http"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const maxOrderBytes = 1 << 16

// service answers 201 Created once Kafka has acknowledged an order.
type service struct{ kafka *kgo.Client }

func newService(brokers []string, options ...kgo.Opt) (*service, error) {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(brokers...),
		kgo.DefaultProduceTopic("orders"),
		kgo.AllowAutoTopicCreation(),
		// A customer is waiting, so look for a new leader at once.
		kgo.MetadataMinAge(20 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }),
	}, options...)...)
	return &service{client}, err
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	order, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxOrderBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if err := s.kafka.ProduceSync(r.Context(), kgo.SliceRecord(order)).FirstErr(); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusCreated)
}

func main() {
	brokers := flag.String("brokers", "127.0.0.1:9092", "Kafka's bootstrap servers")
	listen := flag.String("listen", "127.0.0.1:8080", "where to take orders")
	flag.Parse()
	s, err := newService(strings.Split(*brokers, ","))
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("POST /orders", s)
	log.Fatal(http.ListenAndServe(*listen, nil))
}
