package wire

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/isrsim/isrsim"
	"github.com/isrsim/isrsim/internal/engine"
	language "github.com/isrsim/isrsim/internal/lang/script"
	"github.com/isrsim/isrsim/internal/model/metadata"
	"github.com/isrsim/isrsim/internal/sim/driver"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/scenario"
	"github.com/isrsim/isrsim/wire/internal/ledger"
	"github.com/isrsim/isrsim/wire/internal/settings"
	"github.com/isrsim/isrsim/wire/internal/socket"
	"github.com/isrsim/isrsim/wire/internal/transcript"
)

// Options says where to serve. The zero Options is free ports on 127.0.0.1.
type Options struct {
	// Listen is the first broker's HOST:PORT, and the others take the ports that follow. Port 0 picks free ones.
	Listen string
	// Advertise is where clients are told to connect, if that is not Listen: a HOST, the first broker's
	// HOST:PORT with the others on the ports that follow, or a HOST:PORT for each broker with commas between them.
	Advertise string
	// InMemory opens no socket, so clients must connect with [Server.Dial]. It works in [testing/synctest].
	InMemory bool
	// DistinctRecords promises that clients never write the same keys and values twice on purpose. The report
	// then also knows the retries of a client that gives each attempt new timestamps, as kafka-go does.
	DistinctRecords bool

	// TLS, if set, is all that the ports speak. [NewCA] makes certificates for it.
	TLS *tls.Config
	// Users, unless empty, has passwords by name. Every client must then log in, by SASL's PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
	Users map[string]string
	// ACLs say who may do what, and SuperUsers may do anything. With neither, everybody may.
	ACLs       []ACL
	SuperUsers []string

	// Logf, if set, is told why a connection was closed or a port could not open, and of each
	// setting from a client that has no effect. It must not call the cluster.
	Logf func(format string, args ...any)
}

// Server is a cluster that real clients can reach. It is safe for concurrent use.
type Server struct {
	*isrsim.Cluster
	front

	engine  *engine.Cluster
	options Options
	catalog *settings.Catalog
	host    string
	base    int       // the first broker's port, or 0
	started time.Time // the wall time at which the cluster's clock showed 0
	// firstUse returns the cluster's time when it was first called, which is when a client first looked for a coordinator.
	// firstTransaction is the same for the coordinator of a transaction.
	firstUse, firstTransaction func() time.Duration
	lockstep                   *lockstep // nil outside a synctest bubble

	// These are used only while the world is stopped.
	ledger     *ledger.Ledger
	readers    *ledger.Readers
	transcript *transcript.Transcript
	topicIDs   topicIDs
	described  map[string]engine.Group // for the fetch that is being sent, which asks once for each partition

	mu      sync.Mutex // never held while calling the cluster
	warned  map[string]bool
	ports   map[kafka.BrokerID]*socket.Port
	conns   map[*conn]struct{}
	closed  bool
	running sync.WaitGroup
	stop    func() // runs shutDown once
}

// New starts a paced cluster, and serves it.
func New(config isrsim.Config, options Options) (*Server, error) {
	config.Paced = true
	cluster, err := isrsim.New(config)
	if err != nil {
		return nil, err
	}
	s, err := Serve(cluster, options)
	if err != nil {
		cluster.Close()
	}
	return s, err
}

// Serve serves a cluster that was made with Paced set, until either of them is closed. Serve a cluster only once.
func Serve(cluster *isrsim.Cluster, options Options) (*Server, error) {
	if cluster == nil || !(*engine.Cluster)(cluster).Paced() {
		return nil, fmt.Errorf("%w: real clients need a cluster that follows the wall clock: set Config.Paced", isrsim.ErrInvalid)
	}
	s := &Server{
		Cluster: cluster, engine: (*engine.Cluster)(cluster), options: options, started: time.Now().Add(-cluster.Now()),
		catalog: settings.New(cluster.Profile(), cluster.Settings()), ports: map[kafka.BrokerID]*socket.Port{}, conns: map[*conn]struct{}{}, warned: map[string]bool{},
	}
	s.firstUse, s.firstTransaction, s.stop = sync.OnceValue(s.Now), sync.OnceValue(s.Now), sync.OnceFunc(s.shutDown)
	if options.InMemory {
		s.lockstep = newLockstep(s)
	}
	brokers := cluster.Brokers()
	err := s.bind(brokers)
	if err == nil {
		err = s.do(func(w *driver.World) {
			s.ledger = ledger.New(s.engine.Clients(), s.Profile())
			s.ledger.Distinct = options.DistinctRecords
			s.readers, s.described = ledger.NewReaders(s.engine.Clients().Env(), s.memberReading), map[string]engine.Group{}
			s.transcript = transcript.Start(s.engine, brokers)
			s.followBrokers(w, brokers)
		})
	}
	if err != nil {
		s.stop()
		return nil, err
	}
	if s.lockstep != nil {
		go s.lockstep.pump()
		s.engine.Driver().BeforeJump(s.lockstep.takeIn)
	} else {
		s.engine.Driver().BeforeJump(s.takeIn)
	}
	go func() {
		<-s.engine.Driver().Done()
		s.stop()
	}()
	return s, nil
}

// Addrs returns the HOST:PORT of every broker, by id, for a client's bootstrap list.
func (s *Server) Addrs() (addrs []string) {
	for _, id := range s.brokerIDs() {
		addrs = append(addrs, s.Addr(id))
	}
	return addrs
}

// Addr returns a broker's HOST:PORT, which a restart does not change, or "" if there is no such broker.
func (s *Server) Addr(id kafka.BrokerID) string {
	if host, port := s.endpoint(id); port >= 0 {
		return net.JoinHostPort(host, strconv.Itoa(int(port)))
	}
	return ""
}

// Dial connects to one of [Server.Addrs], and to nothing else. It has the
// shape that franz-go's Dialer option and kafka-go's Dial and DialFunc take.
func (s *Server) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	for _, id := range s.brokerIDs() {
		if s.Addr(id) == address {
			return s.port(id).Dial(ctx)
		}
	}
	return nil, fmt.Errorf("dial %s: the brokers are at %v", address, s.Addrs())
}

// Scenario returns the run so far as a scenario: its topics, produces, faults and
// operators' calls, each at its time, and at the end a check of how many records were lost.
//
// It replays the scenario to see that the very same records are lost. If they are not,
// as when a race was closer than the network's jitter, it returns the scenario and an
// error. There is none for a run of over 50,000 steps or 64 MiB.
func (s *Server) Scenario(ctx context.Context) (*scenario.Scenario, error) {
	var run transcript.Run
	s.engine.Inspect(func() { run = s.transcript.Run() })
	saved, err := run.Scenario(ctx, s.Report())
	if saved == nil {
		return nil, err
	}
	return (*scenario.Scenario)(language.Seal(saved)), err
}

// Close closes every port and connection, and the cluster. A batch that failed and was
// never retried now counts as given up in the report. The error is always nil.
func (s *Server) Close() error {
	// A listener may be running on a connection's goroutine, which stop waits for. The rest then follows the cluster's end.
	if !s.engine.Driver().InListener() {
		s.stop()
	}
	return s.Cluster.Close()
}

func (s *Server) shutDown() {
	s.mu.Lock()
	s.closed = true
	for c := range s.conns {
		c.hangUp()
	}
	s.mu.Unlock()
	for _, p := range s.allPorts() {
		p.Close()
	}
	s.running.Wait()
	if s.lockstep != nil {
		s.lockstep.close()
	}
	if s.ledger != nil {
		_ = s.do(func(*driver.World) { s.ledger.Close() }) // a cluster that has closed takes no more events
	}
}

// do calls f with the world stopped, unless the cluster has closed.
func (s *Server) do(f func(*driver.World)) error { return s.engine.Driver().Do(f) }

// stored returns the metadata as the store has it. If the cluster has closed it is empty.
func (s *Server) stored() *metadata.Image {
	image := &metadata.Image{}
	_ = s.do(func(*driver.World) { image = s.engine.Store().Image() })
	return image
}

func (s *Server) logf(format string, args ...any) {
	if s.options.Logf != nil {
		s.options.Logf(format, args...)
	}
}

// takeIn returns once the requests that have reached this machine are in the simulated network, so that a jump comes after them.
func (s *Server) takeIn() {
	const patience = 2 * time.Second
	giveUp := time.NewTimer(patience)
	defer giveUp.Stop()
	wait := func(all []<-chan struct{}) bool {
		for _, drained := range all {
			select {
			case <-drained:
			case <-giveUp.C:
				return false
			}
		}
		return true
	}
	var ports, conns []<-chan struct{}
	for _, p := range s.allPorts() {
		ports = append(ports, p.Drained())
	}
	if !wait(ports) {
		return
	}
	s.mu.Lock()
	for c := range s.conns {
		conns = append(conns, c.frames.Drained())
	}
	s.mu.Unlock()
	wait(conns)
}
