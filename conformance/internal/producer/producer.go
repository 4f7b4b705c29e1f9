// Package producer runs a release's own Java producer, with transactions or for a load. One JVM holds all the instances,
// so that no transaction ages while a JVM starts.
package producer

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/isrsim/isrsim/conformance/internal/jvm"
	"github.com/isrsim/isrsim/conformance/internal/release"
	"github.com/isrsim/isrsim/kafka"
	"github.com/isrsim/isrsim/log"
)

//go:embed Transactor.java
var source []byte

// Host is the JVM.
type Host struct {
	*jvm.Process
	name      string // of its files
	instances int
	input     io.Writer
	ended     chan struct{}

	mu    sync.Mutex
	calls []chan Answer
}

// Answer is how a call went. Offset is that of the first record sent.
type Answer struct {
	Error  kafka.Error
	Offset int64
}

// Start starts the JVM. The names of its files begin with name.
func Start(ctx context.Context, java release.Java, name string) (*Host, error) {
	if err := java.Compile(ctx, "Transactor", source); err != nil {
		return nil, err
	}
	logFile, err := os.Create(name + ".log")
	if err != nil {
		return nil, err
	}
	args := java.Run("Transactor")
	h, cmd := &Host{name: name, ended: make(chan struct{})}, exec.Command(args[0], args[1:]...)
	output, printed := io.Pipe()
	cmd.Stdout, cmd.Stderr = printed, logFile
	if h.input, err = cmd.StdinPipe(); err == nil {
		h.Process, err = jvm.Start(cmd)
	}
	if err != nil {
		_ = logFile.Close()
		return nil, err
	}
	go h.listen(io.TeeReader(output, logFile))
	go func() {
		_ = h.Wait(context.WithoutCancel(ctx))
		_, _ = printed.Close(), logFile.Close()
		close(h.ended)
	}()
	return h, nil
}

func (h *Host) listen(output io.Reader) {
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		var call int
		var answer Answer
		if _, err := fmt.Sscanf(line, "transactor: %d %d %d", &call, &answer.Error, &answer.Offset); err == nil {
			h.mu.Lock()
			h.calls[call] <- answer
			h.mu.Unlock()
		}
	}
}

// Instance is one KafkaProducer. Its first write or end begins a transaction, and before that it takes its transactional id.
type Instance struct {
	host   *Host
	number int
}

// Open returns a new instance, which has sent no request about transactions yet.
func (h *Host) Open(ctx context.Context, settings kafka.Settings) (*Instance, error) {
	h.instances++
	p, file := &Instance{h, h.instances}, fmt.Sprintf("%s-%d.properties", h.name, h.instances)
	if err := os.WriteFile(file, release.Properties(settings), 0o644); err != nil {
		return nil, err
	}
	answer, err := p.Call(ctx, "open", file)
	if err == nil && answer.Error != kafka.NoError {
		err = fmt.Errorf("the Java producer refuses its settings: see %s.log, with --keep", h.name)
	}
	return p, err
}

// Call has the instance do one of the things that Transactor.java lists, and waits for that.
func (p *Instance) Call(ctx context.Context, verb string, args ...any) (Answer, error) {
	return p.begin(verb, args...)(ctx)
}

// begin makes a call, and returns what waits for its answer.
func (p *Instance) begin(verb string, args ...any) func(context.Context) (Answer, error) {
	h, answered := p.host, make(chan Answer, 1)
	h.mu.Lock()
	words := []string{fmt.Sprint(len(h.calls)), fmt.Sprint(p.number), verb}
	h.calls = append(h.calls, answered)
	h.mu.Unlock()
	for _, arg := range args {
		words = append(words, fmt.Sprint(arg))
	}
	_, err := io.WriteString(h.input, strings.Join(words, "\t")+"\n")
	return func(ctx context.Context) (Answer, error) {
		if err != nil {
			return Answer{}, err
		}
		select {
		case answer := <-answered:
			return answer, nil
		case <-h.ended:
			return Answer{}, fmt.Errorf("the producers' JVM ended: see %s.log, with --keep", h.name)
		case <-ctx.Done():
			return Answer{}, ctx.Err()
		}
	}
}

// Offer hands the producer a record outside any transaction, and returns what waits for its answer.
func (p *Instance) Offer(tp kafka.TopicPartition, r log.Record) func(context.Context) (Answer, error) {
	return p.begin("offer", tp.Topic, tp.Partition, field(r.Key), field(r.Value))
}

// Send sends records and flushes them. All have the timestamp of the first.
func (p *Instance) Send(ctx context.Context, tp kafka.TopicPartition, records []log.Record) (Answer, error) {
	args := []any{tp.Topic, tp.Partition, records[0].Timestamp.UnixMilli()}
	for _, r := range records {
		args = append(args, field(r.Key), field(r.Value))
	}
	return p.Call(ctx, "send", args...)
}

func field(data []byte) string {
	if data == nil {
		return "null"
	}
	return hex.EncodeToString(data)
}
