package server

import (
	"context"

	"google.golang.org/grpc"
	grpchealth "google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
)

// health is the standard health service, with watches that end when the server
// stops. A graceful stop would otherwise wait for them.
type health struct {
	*grpchealth.Server
	stopping <-chan struct{}
}

func newHealth(stopping <-chan struct{}) *health {
	h := &health{Server: grpchealth.NewServer(), stopping: stopping}
	for _, service := range services {
		h.SetServingStatus(service.ServiceName, healthv1.HealthCheckResponse_SERVING)
	}
	return h
}

func (h *health) register(s *grpc.Server) { healthv1.RegisterHealthServer(s, h) }

// Watch streams a service's status until the caller or the server stops.
func (h *health) Watch(req *healthv1.HealthCheckRequest, stream healthv1.Health_WatchServer) error {
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	go func() {
		select {
		case <-h.stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	return h.Server.Watch(req, watch{Health_WatchServer: stream, ctx: ctx})
}

type watch struct {
	healthv1.Health_WatchServer
	ctx context.Context //nolint:containedctx // It replaces the stream's own.
}

func (w watch) Context() context.Context { return w.ctx }
