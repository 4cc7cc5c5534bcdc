package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	grpcprometheus "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
)

// metrics are the gRPC series that other Crossplane functions export, and a few
// about admission.
type metrics struct {
	registry *prometheus.Registry
	unary    grpc.UnaryServerInterceptor
	waiting  prometheus.Gauge
	running  prometheus.Gauge
	panics   prometheus.Counter
}

func newMetrics() *metrics {
	calls := grpcprometheus.NewServerMetrics(grpcprometheus.WithServerHandlingTimeHistogram())
	m := &metrics{
		registry: prometheus.NewRegistry(),
		unary:    calls.UnaryServerInterceptor(),
		waiting:  prometheus.NewGauge(prometheus.GaugeOpts{Name: "function_machines_calls_waiting", Help: "Calls that wait for their turn."}),
		running:  prometheus.NewGauge(prometheus.GaugeOpts{Name: "function_machines_calls_running", Help: "Calls that are being received or answered."}),
		panics:   prometheus.NewCounter(prometheus.CounterOpts{Name: "function_machines_panics_total", Help: "Calls that failed with a panic."}),
	}
	m.registry.MustRegister(calls, m.waiting, m.running, m.panics,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// measure counts and times a call as the unary one that it is to its caller.
func (m *metrics) measure(ctx context.Context, call func() error) error {
	method, _ := grpc.Method(ctx)
	_, err := m.unary(ctx, nil, &grpc.UnaryServerInfo{FullMethod: method}, func(context.Context, any) (any, error) { return nil, call() })
	return err
}

func (m *metrics) server() *http.Server {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	return &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
}

func serveHTTP(s *http.Server, l net.Listener) error {
	if err := s.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("cannot serve metrics on %s: %w", l.Addr(), err)
	}
	return nil
}
