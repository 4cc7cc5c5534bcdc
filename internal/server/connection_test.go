package server

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/function-machines/function-machines/internal/server/servertest"
)

// A line counts a client's connections, and can hold back all that it writes.
type line struct {
	dialled atomic.Int32
	frozen  sync.Mutex
}

type lineConn struct {
	net.Conn
	line *line
}

func (c lineConn) Write(p []byte) (int, error) {
	c.line.frozen.Lock()
	defer c.line.frozen.Unlock()
	return c.Conn.Write(p)
}

func (l *line) dial(t *testing.T, address string) servertest.Client {
	t.Helper()
	return servertest.Dial(t, address, insecure.NewCredentials(), grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
		l.dialled.Add(1)
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
		return lineConn{conn, l}, err
	}))
}

func TestFrozenCallerLosesAllItsTurns(t *testing.T) {
	s := start(t, function{}, Options{MaxConcurrentCalls: 1, ReceiveTimeout: time.Hour, PingInterval: time.Second})
	var l line
	caller := l.dial(t, s.address)
	for range 3 {
		caller.Open()
	}
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_waiting 2")

	l.frozen.Lock()
	defer l.frozen.Unlock()
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_waiting 0")
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_running 0")
	s.mustAnswer(t)
}

func TestCallersConnectAnewAndLoseNoCall(t *testing.T) {
	s := start(t, function{}, Options{ConnectionAge: 500 * time.Millisecond})
	var l line
	caller := l.dial(t, s.address)
	send := caller.Open()
	servertest.Eventually(t, "a second connection", func() bool {
		if _, err := caller.Run(servertest.Tagged("next")); err != nil {
			t.Fatal(err)
		}
		return l.dialled.Load() > 1
	})
	if rsp, err := send(servertest.Tagged("slow")); err != nil || rsp.GetMeta().GetTag() != "slow" {
		t.Errorf("a call that began on the old connection: got %v, %v; want an answer", rsp, err)
	}
}
