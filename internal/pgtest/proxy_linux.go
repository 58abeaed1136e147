package pgtest

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Mode says what a [Proxy] does with connections.
type Mode int32

// The modes.
const (
	Pass   Mode = iota // forward everything
	Cut                // close each connection when it is next used
	Silent             // leave each connection open, and forward nothing more on it
)

// A Proxy forwards connections to a server, and breaks them on request.
type Proxy struct {
	// Addr is the proxy's host and port.
	Addr string

	mode atomic.Int32
	// lose, unless it is nil, breaks the next commit of a write transaction.
	lose atomic.Pointer[loss]
}

type loss struct {
	marker  string
	reaches bool
}

// NewProxy starts a proxy, which is stopped when the test ends.
func (s *Server) NewProxy(t testing.TB) *Proxy {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &Proxy{Addr: l.Addr().String()}
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	t.Cleanup(func() {
		l.Close()
		cancel()
		wg.Wait()
	})
	wg.Go(func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			wg.Go(func() { p.serve(ctx, client, s.Addr) })
		}
	})
	return p
}

// Set changes the mode. Connections that were broken stay broken.
func (p *Proxy) Set(m Mode) { p.mode.Store(int32(m)) }

// LoseCommit cuts the next connection that sends marker, at the COMMIT that
// follows. If reaches is true, the server gets the COMMIT and only its answer is
// lost. The returned function reports whether that has happened.
func (p *Proxy) LoseCommit(marker string, reaches bool) (happened func() bool) {
	p.lose.Store(&loss{marker, reaches})
	return func() bool { return p.lose.Load() == nil }
}

func (p *Proxy) serve(ctx context.Context, client net.Conn, addr string) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { client.Close() })()
	var silent atomic.Bool
	forward := func(from, to net.Conn, inspect func([]byte) bool) {
		buf := make([]byte, 32<<10)
		for {
			n, err := from.Read(buf)
			mode := Mode(p.mode.Load())
			if mode == Silent {
				silent.Store(true)
			}
			if err != nil || mode == Cut || !inspect(buf[:n]) {
				return
			}
			if !silent.Load() {
				_, _ = to.Write(buf[:n]) // A failure shows in the other direction.
			}
		}
	}
	go func() {
		forward(server, client, func([]byte) bool { return true })
		if !silent.Load() {
			client.Close()
		}
	}()
	var armed *loss
	forward(client, server, func(message []byte) bool {
		if l := p.lose.Load(); l != nil && bytes.Contains(message, []byte(l.marker)) {
			armed = l
		}
		if armed == nil || !bytes.Contains(message, []byte("COMMIT\x00")) || !p.lose.CompareAndSwap(armed, nil) {
			return true
		}
		client.Close()
		if armed.reaches {
			_, _ = server.Write(message)
		}
		return false
	})
}
