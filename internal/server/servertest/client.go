package servertest

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
)

// Patience is how long a test waits for what should happen at once.
const Patience = 2 * time.Minute

// Eventually waits for something that gives no other sign.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A Client calls one server.
type Client struct {
	*grpc.ClientConn
	t testing.TB
}

// Dial returns a client that lasts as long as the test. With nil credentials
// it uses no TLS.
func Dial(t testing.TB, target string, creds credentials.TransportCredentials, options ...grpc.DialOption) Client {
	t.Helper()
	if creds == nil {
		creds = insecure.NewCredentials()
	}
	conn, err := grpc.NewClient(target, append(options, grpc.WithTransportCredentials(creds), grpc.WithNoProxy())...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return Client{ClientConn: conn, t: t}
}

// Run calls the function through v1.
func (c Client) Run(req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return fnv1.NewFunctionRunnerServiceClient(c).RunFunction(c.t.Context(), req)
}

// Open begins a call, and returns the function that sends its request and
// waits for the response.
func (c Client) Open() func(*fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	c.t.Helper()
	stream, err := c.NewStream(c.t.Context(), &grpc.StreamDesc{}, fnv1.FunctionRunnerService_RunFunction_FullMethodName)
	if err != nil {
		c.t.Fatal(err)
	}
	return func(req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
		rsp := &fnv1.RunFunctionResponse{}
		_ = stream.SendMsg(req) // RecvMsg has the cause of a failure.
		return rsp, stream.RecvMsg(rsp)
	}
}

// Health returns the status of a service, or the error as text.
func (c Client) Health(service string) string {
	rsp, err := healthv1.NewHealthClient(c).Check(c.t.Context(), &healthv1.HealthCheckRequest{Service: service})
	if err != nil {
		return err.Error()
	}
	return rsp.GetStatus().String()
}

// Tagged returns a request that holds nothing but a tag.
func Tagged(tag string) *fnv1.RunFunctionRequest {
	return &fnv1.RunFunctionRequest{Meta: &fnv1.RequestMeta{Tag: tag}}
}

// AwaitMetric waits until the metrics at an address have that line.
func AwaitMetric(t testing.TB, address, line string) {
	t.Helper()
	Eventually(t, line, func() bool {
		rsp, err := http.Get("http://" + address + "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		defer rsp.Body.Close()
		body, err := io.ReadAll(rsp.Body)
		return err == nil && strings.Contains(string(body), "\n"+line+"\n")
	})
}

// A Log gathers what several goroutines write.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

// Write implements io.Writer.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Await waits until the log has that text.
func (l *Log) Await(t testing.TB, text string) {
	t.Helper()
	Eventually(t, "the log to say "+text, func() bool { return strings.Contains(l.String(), text) })
}
