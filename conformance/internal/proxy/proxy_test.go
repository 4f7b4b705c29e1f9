package proxy_test

import (
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/conformance/internal/proxy"
)

// rig is a network in which this process is node 1, and has a server as node 2.
type rig struct {
	*proxy.Network
	server           net.Listener
	port, advertised int
}

func newRig(t *testing.T) rig {
	r := rig{Network: proxy.New()}
	t.Cleanup(r.Close)
	r.Own(os.Getpid(), 1)
	var err error
	r.port, r.advertised, err = r.Add(2)
	require.NoError(t, err)
	r.server, err = net.Listen("tcp4", proxy.Address(r.port))
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.server.Close() })
	return r
}

func (r rig) connect(t *testing.T, port int) (near, far net.Conn) {
	near, err := net.Dial("tcp4", proxy.Address(port))
	require.NoError(t, err)
	far, err = r.server.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return near, far
}

func send(t *testing.T, conn net.Conn, text string) {
	_, err := io.WriteString(conn, text)
	require.NoError(t, err)
}

func receive(conn net.Conn, within time.Duration) (string, error) {
	_ = conn.SetReadDeadline(time.Now().Add(within))
	buffer := make([]byte, 100)
	n, err := conn.Read(buffer)
	return string(buffer[:n]), err
}

const briefly, patiently = 200 * time.Millisecond, time.Minute

func TestACutStallsItsOwnLinkUntilItHeals(t *testing.T) {
	r := newRig(t)
	near, far := r.connect(t, r.advertised)
	r.Cut(3, 2)
	send(t, near, "through")
	text, _ := receive(far, patiently)
	assert.Equal(t, "through", text)

	r.Cut(2, 1)
	send(t, near, "there")
	send(t, far, "back")
	for _, end := range []net.Conn{near, far} {
		_, err := receive(end, briefly)
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
	}

	r.Heal()
	text, _ = receive(far, patiently)
	assert.Equal(t, "there", text)
	text, _ = receive(near, patiently)
	assert.Equal(t, "back", text)
}

func TestWhatASenderGaveUpOnNeverArrives(t *testing.T) {
	r := newRig(t)
	near, far := r.connect(t, r.advertised)
	r.Cut(1, 2)
	send(t, near, "late")
	require.NoError(t, near.Close())
	_, err := receive(far, time.Second)
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	r.Heal()
	_, err = receive(far, patiently)
	assert.ErrorIs(t, err, io.EOF)
}

func TestARateHoldsDataBack(t *testing.T) {
	r := newRig(t)
	near, far := r.connect(t, r.advertised)
	r.Slow(1, 2, proxy.Fault{Rate: &proxy.Rate{Bytes: 1}})
	send(t, near, "this takes half a minute or so")
	send(t, far, "back")
	text, _ := receive(near, patiently)
	assert.Equal(t, "back", text)
	_, err := receive(far, briefly)
	assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestAConnectionPastTheProxyIsFound(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.Tight())
	r.connect(t, r.port)
	assert.ErrorContains(t, r.Tight(), "node 1 is connected to node 2 past its proxy")
}
