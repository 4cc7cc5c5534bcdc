package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	grpcprometheus "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"

	"github.com/function-machines/function-machines/internal/wire"
)

// metrics are the gRPC series that other Crossplane functions export, and a few
// about admission and sizes.
type metrics struct {
	registry *prometheus.Registry
	unary    grpc.UnaryServerInterceptor
	waiting  prometheus.Gauge
	running  prometheus.Gauge
	panics   prometheus.Counter

	request, response highWater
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
		m.request.gauge("function_machines_largest_request_bytes", "The largest request since the server started."),
		m.response.gauge("function_machines_largest_response_bytes", "The largest response since the server started. Crossplane accepts 4 MiB."),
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

// A highWater is the largest size seen.
type highWater struct {
	mu   sync.Mutex
	size int
}

func (h *highWater) raise(size int) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.size = max(h.size, size)
	return h.size
}

func (h *highWater) gauge(name, help string) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(h.raise(0)) })
}

// A measuredCodec notes the sizes of requests and responses.
type measuredCodec struct {
	wire.Codec
	metrics *metrics
}

func (c measuredCodec) Unmarshal(data mem.BufferSlice, v any) error {
	if _, ok := v.(*fnv1.RunFunctionRequest); ok {
		c.metrics.request.raise(data.Len())
	}
	return c.Codec.Unmarshal(data, v)
}

func (c measuredCodec) Marshal(v any) (mem.BufferSlice, error) {
	data, err := c.Codec.Marshal(v)
	if _, ok := v.(*fnv1.RunFunctionResponse); ok {
		c.metrics.response.raise(data.Len())
	}
	return data, err
}
