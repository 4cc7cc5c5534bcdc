// Package server serves a Crossplane function over gRPC.
//
// It stands in place of function-sdk-go's Serve, which decodes every request in
// full and all of them at once, and has no graceful stop, no recovery from a
// panic and no reloading of certificates.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
)

// What Options left at zero mean.
const (
	// DefaultMaxRequestBytes is about four times what 1,000 machines take.
	DefaultMaxRequestBytes = 128 << 20
	// DefaultMaxConcurrentCalls keeps two cores busy while requests arrive.
	DefaultMaxConcurrentCalls = 3
	// DefaultReceiveTimeout is half of what a reconcile may take. A caller opens
	// its call before it encodes its request, which a busy one is slow to do.
	DefaultReceiveTimeout = time.Minute
	// DefaultPingInterval finds out a frozen caller within half a minute. Each of its
	// calls would otherwise hold a turn for the whole of ReceiveTimeout.
	DefaultPingInterval = 10 * time.Second
	// DefaultConnectionAge is how soon a new replica gets calls: Crossplane looks for
	// replicas only when a connection ends.
	DefaultConnectionAge = 2 * time.Minute
	// DefaultStopTimeout is inside the 30 seconds that a pod gets to stop.
	DefaultStopTimeout = 25 * time.Second
)

// A waiting call can send no more than its stream's window, which gRPC would
// grow to megabytes if it were not fixed. The connection's window holds no
// memory, and a wide one lets an admitted request cross a slow link quickly.
const (
	streamWindow     = 64 << 10
	connectionWindow = 16 << 20
	readBuffer       = 256 << 10
)

// handshakeTimeout bounds how long a connection that says nothing can delay a
// stop. gRPC would wait two minutes for it.
const handshakeTimeout = 10 * time.Second

// Options configure Serve. The zero value serves without TLS, metrics or logs.
type Options struct {
	// Log gets what an operator should know. Nil discards it.
	Log logging.Logger

	// CertsDir holds tls.crt, tls.key and ca.crt, for mutual TLS. If it is
	// empty, anyone may call, in the clear.
	CertsDir string

	// Metrics, if set, serves Prometheus metrics at /metrics.
	Metrics net.Listener

	// Health, if set, serves gRPC health and nothing else, without TLS: a
	// kubelet has no client certificate.
	Health net.Listener

	// MaxRequestBytes is the size of the largest request that is accepted.
	MaxRequestBytes int

	// MaxConcurrentCalls is how many requests are in memory at once. Further
	// calls wait their turn.
	MaxConcurrentCalls int

	// ReceiveTimeout is how long a caller has to send its request once it is
	// its turn.
	ReceiveTimeout time.Duration

	// PingInterval is how long a connection may be silent before it is pinged. It has
	// twice as long to answer.
	PingInterval time.Duration

	// ConnectionAge is when a caller is asked to connect anew. Its calls finish first.
	ConnectionAge time.Duration

	// StopTimeout is how long calls have to finish when the server stops.
	StopTimeout time.Duration
}

func (o Options) withDefaults() Options {
	if o.Log == nil {
		o.Log = logging.NewNopLogger()
	}
	o.MaxRequestBytes = cmp.Or(o.MaxRequestBytes, DefaultMaxRequestBytes)
	o.MaxConcurrentCalls = cmp.Or(o.MaxConcurrentCalls, DefaultMaxConcurrentCalls)
	o.ReceiveTimeout = cmp.Or(o.ReceiveTimeout, DefaultReceiveTimeout)
	o.PingInterval = cmp.Or(o.PingInterval, DefaultPingInterval)
	o.ConnectionAge = cmp.Or(o.ConnectionAge, DefaultConnectionAge)
	o.StopTimeout = cmp.Or(o.StopTimeout, DefaultStopTimeout)
	return o
}

// Listen opens a listener. If the address is taken, the error says which flag
// chooses another.
func Listen(ctx context.Context, network, address, flag string) (net.Listener, error) {
	l, err := (&net.ListenConfig{}).Listen(ctx, network, address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("cannot listen on %s: %w; stop what is using it, or choose another with %s", address, syscall.EADDRINUSE, flag)
	case err != nil:
		return nil, fmt.Errorf("cannot listen on %q, given by %s: %w", address, flag, err)
	}
	return l, nil
}

// Serve serves fn as FunctionRunnerService v1 and v1beta1, with gRPC health,
// until ctx is done. It then takes no new call, lets those under way finish, and
// returns nil. It closes every listener that it is given.
//
// Fn must not alter a request. It sees only the parts that package wire keeps,
// and never the step's credentials.
func Serve(ctx context.Context, listener net.Listener, fn fnv1.FunctionRunnerServiceServer, o Options) error {
	o = o.withDefaults()
	for _, l := range []net.Listener{listener, o.Metrics, o.Health} {
		if l != nil {
			defer l.Close()
		}
	}
	creds, err := transport(o)
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	metrics, health := newMetrics(), newHealth(ctx.Done())
	calls := grpc.NewServer(
		grpc.Creds(creds),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: o.PingInterval, Timeout: 2 * o.PingInterval, MaxConnectionAge: o.ConnectionAge}),
		grpc.ForceServerCodecV2(measuredCodec{metrics: metrics}),
		grpc.MaxRecvMsgSize(o.MaxRequestBytes),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.ReadBufferSize(readBuffer),
	)
	newRunner(fn, o, metrics).register(calls)
	health.register(calls)
	reflection.Register(calls)
	group.Go(func() error { return serveGRPC(calls, listener) })

	probes := grpc.NewServer(grpc.ConnectionTimeout(handshakeTimeout))
	health.register(probes)
	if o.Health != nil {
		group.Go(func() error { return serveGRPC(probes, o.Health) })
	}
	scrapes := metrics.server()
	if o.Metrics != nil {
		group.Go(func() error { return serveHTTP(scrapes, o.Metrics) })
	}
	o.Log.Info("Serving", "address", address(listener), "mtls", o.CertsDir != "", "metrics", address(o.Metrics), "health", address(o.Health))

	group.Go(func() error {
		<-ctx.Done()
		o.Log.Info("Stopping")
		health.Shutdown()
		// Probes and scrapes are answered for as long as calls are.
		defer scrapes.Close()
		defer probes.Stop()
		return drain(calls, o.StopTimeout)
	})
	return group.Wait()
}

func address(l net.Listener) string {
	if l == nil {
		return "off"
	}
	return l.Addr().String()
}

func transport(o Options) (credentials.TransportCredentials, error) {
	if o.CertsDir == "" {
		return insecure.NewCredentials(), nil
	}
	certs, err := loadCertificates(o.CertsDir, o.Log)
	if err != nil {
		return nil, err
	}
	return credentials.NewTLS(certs.serverConfig()), nil
}

func serveGRPC(s *grpc.Server, l net.Listener) error {
	if err := s.Serve(l); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
		return fmt.Errorf("cannot serve on %s: %w", l.Addr(), err)
	}
	return nil
}

// drain stops a server once its calls have finished, or cancels them.
func drain(s *grpc.Server, timeout time.Duration) error {
	force := time.AfterFunc(timeout, s.Stop)
	s.GracefulStop()
	if !force.Stop() {
		return fmt.Errorf("cancelled the calls that had not finished %s after the server began to stop", timeout)
	}
	return nil
}
