// Package rpc sends single Kafka requests, at the version given, to the address given, and never retries.
package rpc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const maxResponse = 64 << 20

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID("realkafka"))

// Conn is a connection for one goroutine. After an error it is of no more use.
type Conn struct {
	net.Conn
}

// Dial connects.
func Dial(ctx context.Context, address string) (Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp4", address)
	return Conn{conn}, err
}

// Open reports whether an idle connection has not been closed by the other end.
func (c Conn) Open() (open bool) {
	tcp, _ := c.Conn.(*net.TCPConn)
	raw, err := tcp.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) {
			_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
			open = errors.Is(err, syscall.EAGAIN)
		})
	}
	return err == nil && open
}

// Send writes a request, and does not wait for an answer. If ctx has a deadline and it passes, the error is its own.
func (c Conn) Send(ctx context.Context, request kmsg.Request) error {
	return c.within(ctx, func() error {
		_, err := c.Write(formatter.AppendRequest(nil, request, 0))
		return err
	})
}

// Call sends a request and reads the answer.
func (c Conn) Call(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	if err := c.Send(ctx, request); err != nil {
		return nil, err
	}
	response := request.ResponseKind()
	return response, c.within(ctx, func() error {
		var size uint32
		if err := binary.Read(c, binary.BigEndian, &size); err != nil {
			return err
		}
		if size > maxResponse {
			return fmt.Errorf("an answer of %d bytes is too large", size)
		}
		body := kbin.Reader{Src: make([]byte, size)}
		if _, err := io.ReadFull(c, body.Src); err != nil {
			return err
		}
		if body.Int32(); response.IsFlexible() && request.Key() != kmsg.ApiVersions.Int16() {
			kmsg.SkipTags(&body)
		}
		return errors.Join(body.Complete(), response.ReadFrom(body.Src))
	})
}

func (c Conn) within(ctx context.Context, f func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = c.SetDeadline(time.Unix(1, 0)) })
	if err := f(); stop() {
		return err
	}
	return ctx.Err()
}

// Ask sends one request on a connection of its own, and waits at most 30 seconds.
func Ask[Response kmsg.Response](ctx context.Context, address string, request kmsg.Request) (response Response, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	conn, err := Dial(ctx, address)
	if err != nil {
		return response, err
	}
	defer conn.Close() //nolint:errcheck // the answer is in
	if tcp, ok := conn.Conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // polling would fill the kernel's table with closed sockets
	}
	answer, err := conn.Call(ctx, request)
	if err != nil {
		return response, fmt.Errorf("%s to %s: %w", kmsg.NameForKey(request.Key()), address, err)
	}
	response, _ = answer.(Response)
	return response, nil
}

// askUpTo is [Ask], at an older version if the broker lacks the request's own. It needs Kafka 0.10 or later.
func askUpTo[Response kmsg.Response](ctx context.Context, address string, request kmsg.Request) (response Response, err error) {
	versions, err := Ask[*kmsg.ApiVersionsResponse](ctx, address, &kmsg.ApiVersionsRequest{})
	if err != nil {
		return response, err
	}
	for _, served := range versions.ApiKeys {
		if served.ApiKey == request.Key() {
			request.SetVersion(min(request.GetVersion(), served.MaxVersion))
		}
	}
	return Ask[Response](ctx, address, request)
}
