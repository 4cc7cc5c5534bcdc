package main

import (
	"context"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"time"

	function "github.com/crossplane/function-sdk-go"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/mem"
)

// callTimeout is what Crossplane allows a reconcile.
const callTimeout = 2 * time.Minute

// serveEmpty is the command that serves the empty function.
type serveEmpty struct {
	Address        string
	MetricsAddress string
}

// Run serves with the SDK's defaults, but for its limit of 4 MiB a request.
func (s *serveEmpty) Run() error {
	return function.Serve(empty{}, function.Listen("tcp", s.Address), function.Insecure(true),
		function.WithMetricsServer(s.MetricsAddress), function.MaxRecvMessageSize(math.MaxInt32))
}

type empty struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
}

func (empty) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return &fnv1.RunFunctionResponse{Meta: &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag()}}, nil
}

// A server is a function on one connection, which is how Crossplane calls it.
type server struct {
	conn *grpc.ClientConn
	// process and metrics are unset for a peer.
	process *exec.Cmd
	metrics string
}

func dial(address string) (*server, error) {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	return &server{conn: conn}, err
}

// start runs a server with the Go runtime's defaults, on loopback.
func start(ctx context.Context, program string, args ...string) (*server, error) {
	addresses, err := freeAddresses(2)
	if err != nil {
		return nil, err
	}
	s, err := dial(addresses[0])
	if err != nil {
		return nil, err
	}
	s.metrics = addresses[1]
	s.process = exec.CommandContext(ctx, program, append(args, "--address", addresses[0], "--metrics-address", s.metrics)...)
	s.process.Env = append(os.Environ(), "GOGC=", "GOMEMLIMIT=")
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	if _, err := s.call(ctx, nil, grpc.WaitForReady(true)); err != nil {
		s.stop()
		return nil, fmt.Errorf("%s did not start: %w", program, err)
	}
	return s, nil
}

func freeAddresses(n int) ([]string, error) {
	var addresses []string
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		addresses = append(addresses, l.Addr().String())
	}
	return addresses, nil
}

func (s *server) stop() {
	s.conn.Close()
	if s.process != nil {
		_ = s.process.Process.Kill() // It may have ended already.
		_ = s.process.Wait()
	}
}

// call neither encodes nor decodes, so its time is the server's.
func (s *server) call(ctx context.Context, request []byte, options ...grpc.CallOption) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var response []byte
	err := s.conn.Invoke(ctx, fnv1.FunctionRunnerService_RunFunction_FullMethodName, request, &response, append(options, grpc.ForceCodecV2(rawCodec{}))...)
	return response, err
}

type rawCodec struct{}

func (rawCodec) Name() string { return "proto" }

func (rawCodec) Marshal(v any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(v.([]byte))}, nil
}

func (rawCodec) Unmarshal(data mem.BufferSlice, v any) error {
	*v.(*[]byte) = data.Materialize()
	return nil
}

// A usage is what a process has used since it started.
type usage struct {
	cpuSeconds, allocatedBytes, peakBytes float64
}

func (s *server) usage() (usage, error) {
	if s.process == nil {
		return usage{}, nil
	}
	proc, err := procfs.NewProc(s.process.Process.Pid)
	if err != nil {
		return usage{}, err
	}
	status, err := proc.NewStatus()
	if err != nil {
		return usage{}, err
	}
	rsp, err := http.Get("http://" + s.metrics + "/metrics")
	if err != nil {
		return usage{}, err
	}
	defer rsp.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(rsp.Body)
	if err != nil {
		return usage{}, err
	}
	cpu, allocated := families["process_cpu_seconds_total"].GetMetric(), families["go_memstats_alloc_bytes_total"].GetMetric()
	if len(cpu) == 0 || len(allocated) == 0 {
		return usage{}, fmt.Errorf("%s reports no CPU time or allocations", s.metrics)
	}
	return usage{cpuSeconds: cpu[0].GetCounter().GetValue(), allocatedBytes: allocated[0].GetCounter().GetValue(), peakBytes: float64(status.VmHWM)}, nil
}
