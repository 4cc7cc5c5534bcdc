package server

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	fnv1beta1 "github.com/crossplane/function-sdk-go/proto/v1beta1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// services are the versions of the protocol. Their messages are the same on the
// wire, so v1's types serve both.
var services = []*grpc.ServiceDesc{&fnv1.FunctionRunnerService_ServiceDesc, &fnv1beta1.FunctionRunnerService_ServiceDesc}

// A runner takes each call from its arrival to its response.
type runner struct {
	fn      fnv1.FunctionRunnerServiceServer
	options Options
	metrics *metrics
	slots   chan struct{}
}

func newRunner(fn fnv1.FunctionRunnerServiceServer, o Options, m *metrics) *runner {
	return &runner{fn: fn, options: o, metrics: m, slots: make(chan struct{}, o.MaxConcurrentCalls)}
}

// register serves the unary RunFunction as a stream, which callers cannot tell
// apart. gRPC reads and decodes a whole request before a unary handler runs, so
// only a stream's handler can make a call wait before it takes up memory.
func (r *runner) register(s *grpc.Server) {
	for _, service := range services {
		s.RegisterService(&grpc.ServiceDesc{
			ServiceName: service.ServiceName,
			Metadata:    service.Metadata,
			Streams: []grpc.StreamDesc{{
				StreamName: "RunFunction",
				Handler: func(_ any, stream grpc.ServerStream) error {
					return r.metrics.measure(stream.Context(), func() error { return r.call(stream) })
				},
			}},
		}, nil)
	}
}

func (r *runner) call(stream grpc.ServerStream) (err error) {
	defer r.survive(&err)
	if err := r.admit(stream.Context()); err != nil {
		return err
	}
	defer r.release()

	req, err := r.receive(stream)
	if err != nil {
		r.logUnread(err)
		return err
	}
	// The function needs none, and what it never sees it cannot leak.
	req.Credentials = nil
	rsp, err := r.fn.RunFunction(stream.Context(), req)
	if err != nil {
		return err
	}
	// This only queues the response, so a caller that does not read holds no slot.
	return stream.SendMsg(rsp)
}

// admit waits for a slot. Calls get theirs in the order they came.
func (r *runner) admit(ctx context.Context) error {
	r.metrics.waiting.Inc()
	defer r.metrics.waiting.Dec()
	select {
	case r.slots <- struct{}{}:
		r.metrics.running.Inc()
		return nil
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	}
}

func (r *runner) release() {
	r.metrics.running.Dec()
	<-r.slots
}

func (r *runner) receive(stream grpc.ServerStream) (*fnv1.RunFunctionRequest, error) {
	req := &fnv1.RunFunctionRequest{}
	received := make(chan error, 1)
	// RecvMsg takes no deadline, but it ends when the handler returns.
	go func() {
		var err error
		defer func() { received <- err }()
		defer r.survive(&err)
		err = stream.RecvMsg(req)
	}()
	select {
	case err := <-received:
		return req, err
	case <-time.After(r.options.ReceiveTimeout):
		return nil, status.Errorf(codes.DeadlineExceeded, "the request did not arrive within %s", r.options.ReceiveTimeout)
	}
}

func (r *runner) logUnread(err error) {
	switch status.Code(err) { //nolint:exhaustive // The other codes share a message.
	case codes.Canceled:
		r.options.Log.Debug("A caller gave up while sending its request")
	case codes.ResourceExhausted:
		r.options.Log.Info("Refused a request that is too large; raise --max-recv-message-size, or split the pool", "error", err)
	default:
		r.options.Log.Info("Cannot read a request", "error", err)
	}
}

// survive, when deferred, turns a panic into the failure of one call. The cause
// goes only to the log: Crossplane shows a call's error to the composite's users.
func (r *runner) survive(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	r.metrics.panics.Inc()
	r.options.Log.Info("A call panicked; please report this", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
	*err = status.Error(codes.Internal, "the function panicked and changed nothing; its log has the cause")
}
