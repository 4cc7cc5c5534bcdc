package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	fnv1beta1 "github.com/crossplane/function-sdk-go/proto/v1beta1"
	"github.com/go-logr/logr/funcr"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/server/servertest"
)

// A function is a stand-in that echoes a request, after its hook has seen it.
type function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
	hook func(context.Context, *fnv1.RunFunctionRequest)
}

func (f function) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	if f.hook != nil {
		f.hook(ctx, req)
	}
	return &fnv1.RunFunctionResponse{Meta: &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag()}, Desired: req.GetDesired(), Context: req.GetContext()}, nil
}

type running struct {
	servertest.Client
	address, metrics, health string
	log                      *servertest.Log
	cancel                   context.CancelFunc
	wait                     func() error
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	l, err := Listen(t.Context(), "tcp", "127.0.0.1:0", "--address")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func start(t *testing.T, fn function, o Options) *running {
	t.Helper()
	l, log := listen(t), &servertest.Log{}
	o.Metrics, o.Health = listen(t), listen(t)
	o.Log = logging.NewLogrLogger(funcr.New(func(_, args string) { fmt.Fprintln(log, args) }, funcr.Options{Verbosity: 1}))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- Serve(ctx, l, fn, o) }()
	s := &running{
		Client:  servertest.Dial(t, address(l), nil),
		address: address(l), metrics: address(o.Metrics), health: address(o.Health),
		log: log, cancel: cancel, wait: sync.OnceValue(func() error { return <-done }),
	}
	t.Cleanup(func() { _ = s.wait() })
	log.Await(t, "Serving")
	return s
}

func (s *running) mustAnswer(t *testing.T) {
	t.Helper()
	if rsp, err := s.Run(servertest.Tagged("next")); err != nil || rsp.GetMeta().GetTag() != "next" {
		t.Errorf("the next call: got %v, %v; want an answer", rsp, err)
	}
}

func withText(size int) *fnv1.RunFunctionRequest {
	return &fnv1.RunFunctionRequest{Input: &structpb.Struct{Fields: map[string]*structpb.Value{"text": structpb.NewStringValue(strings.Repeat("x", size))}}}
}

func TestBothVersionsAreServed(t *testing.T) {
	s := start(t, function{}, Options{})
	body := &structpb.Struct{Fields: map[string]*structpb.Value{"kind": structpb.NewStringValue("Bucket")}}

	v1 := &fnv1.State{Resources: map[string]*fnv1.Resource{"a": {Resource: body, Ready: fnv1.Ready_READY_TRUE}}}
	got, err := s.Run(&fnv1.RunFunctionRequest{Meta: &fnv1.RequestMeta{Tag: "t"}, Desired: v1, Context: body})
	if diff := cmp.Diff(&fnv1.RunFunctionResponse{Meta: &fnv1.ResponseMeta{Tag: "t"}, Desired: v1, Context: body}, got, protocmp.Transform()); diff != "" {
		t.Errorf("v1: error %v, -want +got:\n%s", err, diff)
	}

	beta := &fnv1beta1.State{Resources: map[string]*fnv1beta1.Resource{"a": {Resource: body, Ready: fnv1beta1.Ready_READY_TRUE}}}
	gotBeta, err := fnv1beta1.NewFunctionRunnerServiceClient(s).RunFunction(t.Context(),
		&fnv1beta1.RunFunctionRequest{Meta: &fnv1beta1.RequestMeta{Tag: "t"}, Desired: beta, Context: body})
	if diff := cmp.Diff(&fnv1beta1.RunFunctionResponse{Meta: &fnv1beta1.ResponseMeta{Tag: "t"}, Desired: beta, Context: body}, gotBeta, protocmp.Transform()); diff != "" {
		t.Errorf("v1beta1: error %v, -want +got:\n%s", err, diff)
	}
}

// One set of types serves both versions, which a new SDK could make wrong.
func TestVersionsAreTheSameOnTheWire(t *testing.T) {
	messages := func(file protoreflect.FileDescriptor) []string {
		var fields []string
		for _, m := range protodesc.ToFileDescriptorProto(file).GetMessageType() {
			for _, f := range m.GetField() {
				typeName := strings.TrimPrefix(f.GetTypeName(), "."+string(file.Package()))
				fields = append(fields, fmt.Sprint(m.GetName(), " ", f.GetName(), " ", f.GetNumber(), f.GetLabel(), f.GetType(), " ", typeName))
			}
		}
		return fields
	}
	v1 := messages((&fnv1.State{}).ProtoReflect().Descriptor().ParentFile())
	beta := messages((&fnv1beta1.State{}).ProtoReflect().Descriptor().ParentFile())
	if diff := cmp.Diff(v1, beta); diff != "" || len(v1) == 0 {
		t.Errorf("-v1 +v1beta1:\n%s", diff)
	}
}

func TestPanicFailsOneCall(t *testing.T) {
	s := start(t, function{hook: func(_ context.Context, req *fnv1.RunFunctionRequest) {
		if req.GetMeta().GetTag() == "bad" {
			panic("out of range")
		}
	}}, Options{MaxConcurrentCalls: 1})

	_, err := s.Run(servertest.Tagged("bad"))
	if status.Code(err) != codes.Internal || strings.Contains(err.Error(), "out of range") {
		t.Errorf("got %v; want Internal, without the cause", err)
	}
	s.log.Await(t, "out of range")
	servertest.AwaitMetric(t, s.metrics, "function_machines_panics_total 1")
	s.mustAnswer(t)
}

func TestFunctionNeverSeesCredentials(t *testing.T) {
	seen := make(chan *fnv1.RunFunctionRequest, 1)
	s := start(t, function{hook: func(_ context.Context, req *fnv1.RunFunctionRequest) { seen <- req }}, Options{})
	req := servertest.Tagged("t")
	req.Credentials = map[string]*fnv1.Credentials{"cloud": {Source: &fnv1.Credentials_CredentialData{
		CredentialData: &fnv1.CredentialData{Data: map[string][]byte{"token": []byte("made-up")}},
	}}}
	if _, err := s.Run(req); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(servertest.Tagged("t"), <-seen, protocmp.Transform()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestLimits(t *testing.T) {
	nested := func(levels int) *fnv1.RunFunctionRequest {
		s := &structpb.Struct{}
		for range levels {
			s = &structpb.Struct{Fields: map[string]*structpb.Value{"a": structpb.NewStructValue(s)}}
		}
		return &fnv1.RunFunctionRequest{Observed: &fnv1.State{Composite: &fnv1.Resource{Resource: s}}}
	}
	cases := map[string]struct {
		reason  string
		limit   int
		req     *fnv1.RunFunctionRequest
		code    codes.Code
		message string
		log     string
	}{
		"AtTheLimit":    {reason: "The limit itself is allowed.", limit: proto.Size(withText(1 << 20)), req: withText(1 << 20)},
		"PastGRPCsOwn":  {reason: "The default is far above gRPC's 4 MiB.", req: withText(40 << 20)},
		"Deep":          {reason: "Any object that a person writes fits.", req: nested(300)},
		"PastTheLimit":  {reason: "The caller learns the limit, and the operator the flag.", limit: 1 << 20, req: withText(1 << 20), code: codes.ResourceExhausted, message: "1048576", log: "--max-recv-message-size"},
		"NestedTooDeep": {reason: "The refusal states the limit.", req: nested(400), code: codes.Internal, message: "at most 1000 messages deep", log: "Cannot read a request"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := start(t, function{}, Options{MaxRequestBytes: tc.limit, MaxConcurrentCalls: 1})
			_, err := s.Run(tc.req)
			if got := status.Convert(err); got.Code() != tc.code || !strings.Contains(got.Message(), tc.message) {
				t.Errorf("%s\ngot %v; want %s with %q", tc.reason, err, tc.code, tc.message)
			}
			s.log.Await(t, tc.log)
			s.mustAnswer(t)
		})
	}
}

func TestCallersWaitAndHealthAnswers(t *testing.T) {
	const callers = 20
	gate := make(chan struct{})
	s := start(t, function{hook: func(ctx context.Context, _ *fnv1.RunFunctionRequest) {
		select {
		case <-gate:
		case <-ctx.Done():
		}
	}}, Options{MaxConcurrentCalls: 2})

	// Together the requests are more than the connection's window.
	errs := make(chan error, callers)
	for range callers {
		go func() {
			_, err := s.Run(withText(1 << 20))
			errs <- err
		}()
	}
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_running 2")
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_waiting 18")

	for port, client := range map[string]servertest.Client{"function": s.Client, "health": servertest.Dial(t, s.health, nil)} {
		for _, service := range []string{"", "apiextensions.fn.proto.v1.FunctionRunnerService", "apiextensions.fn.proto.v1beta1.FunctionRunnerService"} {
			if got := client.Health(service); got != "SERVING" {
				t.Errorf("health of %q on the %s port: %s", service, port, got)
			}
		}
	}
	close(gate)
	for range callers {
		if err := <-errs; err != nil {
			t.Error(err)
		}
	}
}

func TestCallerThatGivesUpLeavesTheQueue(t *testing.T) {
	s := start(t, function{}, Options{MaxConcurrentCalls: 1})
	first := s.Open()
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_running 1")
	other := servertest.Dial(t, s.address, nil)
	other.Open()
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_waiting 1")

	other.Close()
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_waiting 0")
	if _, err := first(servertest.Tagged("t")); err != nil {
		t.Error(err)
	}
	s.mustAnswer(t)
}

func TestSilentCallerLosesItsTurn(t *testing.T) {
	s := start(t, function{}, Options{MaxConcurrentCalls: 1, ReceiveTimeout: time.Millisecond})
	send := s.Open()
	s.log.Await(t, "did not arrive")
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_running 0")
	servertest.AwaitMetric(t, s.metrics, `grpc_server_handled_total{grpc_code="DeadlineExceeded",grpc_method="RunFunction",grpc_service="apiextensions.fn.proto.v1.FunctionRunnerService",grpc_type="unary"} 1`)
	if _, err := send(servertest.Tagged("late")); status.Code(err) != codes.DeadlineExceeded {
		t.Errorf("got %v, want DeadlineExceeded", err)
	}
}

func TestMetrics(t *testing.T) {
	s := start(t, function{}, Options{})
	large := withText(5000)
	large.Context = large.GetInput()
	rsp, err := s.Run(large)
	if err != nil {
		t.Fatal(err)
	}
	s.mustAnswer(t)
	for _, line := range []string{
		`grpc_server_handled_total{grpc_code="OK",grpc_method="RunFunction",grpc_service="apiextensions.fn.proto.v1.FunctionRunnerService",grpc_type="unary"} 2`,
		fmt.Sprint("function_machines_largest_request_bytes ", proto.Size(large)),
		fmt.Sprint("function_machines_largest_response_bytes ", proto.Size(rsp)),
	} {
		servertest.AwaitMetric(t, s.metrics, line)
	}
}

func TestHealthPortServesNoFunction(t *testing.T) {
	s := start(t, function{}, Options{})
	if _, err := servertest.Dial(t, s.health, nil).Run(servertest.Tagged("t")); status.Code(err) != codes.Unimplemented {
		t.Errorf("got %v, want Unimplemented: that port has no TLS", err)
	}
}

func TestStopFinishesCalls(t *testing.T) {
	s := start(t, function{}, Options{MaxConcurrentCalls: 1, StopTimeout: servertest.Patience})
	watch, err := healthv1.NewHealthClient(s).Watch(t.Context(), &healthv1.HealthCheckRequest{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := watch.Recv(); err != nil {
		t.Fatal(err)
	}
	admitted := s.Open()
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_running 1")
	waiting := s.Open()
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_waiting 1")

	s.cancel()
	probe := servertest.Dial(t, s.health, nil)
	servertest.Eventually(t, "NOT_SERVING", func() bool { return probe.Health("") == "NOT_SERVING" })
	servertest.Eventually(t, "the port to close", func() bool {
		conn, err := net.Dial("tcp", s.address)
		if err == nil {
			conn.Close()
		}
		return err != nil
	})
	if _, err := admitted(withText(1 << 20)); err != nil {
		t.Errorf("the admitted call: %v", err)
	}
	if _, err := waiting(withText(1 << 20)); err != nil {
		t.Errorf("the waiting call: %v", err)
	}
	if err := s.wait(); err != nil {
		t.Errorf("Serve: %v; the health watch should not have held it up", err)
	}
}

func TestStopGivesUp(t *testing.T) {
	s := start(t, function{}, Options{StopTimeout: time.Millisecond})
	s.Open()
	servertest.AwaitMetric(t, s.metrics, "function_machines_calls_running 1")
	s.cancel()
	if err := s.wait(); err == nil || !strings.Contains(err.Error(), "had not finished") {
		t.Errorf("Serve: got %v; want to hear that a call was cancelled", err)
	}
}

func TestListenOnAPortInUse(t *testing.T) {
	taken := address(listen(t))
	_, err := Listen(t.Context(), "tcp", taken, "--some-flag")
	if !errors.Is(err, syscall.EADDRINUSE) || !strings.Contains(err.Error(), taken) || !strings.Contains(err.Error(), "--some-flag") {
		t.Errorf("got %v; want EADDRINUSE, with the address and the flag", err)
	}
}
