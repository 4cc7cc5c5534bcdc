package cli

import (
	"context"
	"fmt"
	"net"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/server"
)

// callTimeout is the time that Crossplane gives a whole reconcile.
const callTimeout = 2 * time.Minute

// dialFunction connects to the function at an address. With none, it serves the
// built-in one on loopback until stop is called.
func dialFunction(ctx context.Context, address string) (function fnv1.FunctionRunnerServiceClient, stop func(), err error) {
	stopServing := func() {}
	if address == "" {
		if address, stopServing, err = serveFunction(ctx); err != nil {
			return nil, nil, err
		}
	}
	conn, err := dial(address, "--function", "start one with: function-machines --insecure --address "+address)
	if err != nil {
		stopServing()
		return nil, nil, err
	}
	return fnv1.NewFunctionRunnerServiceClient(conn), func() {
		conn.Close()
		stopServing()
	}, nil
}

func serveFunction(ctx context.Context) (address string, stop func(), err error) {
	listener, err := server.Listen(ctx, "tcp", "127.0.0.1:0", "--function")
	if err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		// A server that fails is reported by the call that finds it gone.
		_ = server.Serve(ctx, listener, compose.Function{}, server.Options{})
	}()
	return listener.Addr().String(), func() {
		cancel()
		<-stopped
	}, nil
}

// dial connects without TLS. A call that finds nobody there fails with
// the advice.
func dial(address, flag, advice string) (*grpc.ClientConn, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("%s: %q is not a host and port, such as 127.0.0.1:9443", flag, address)
	}
	explain := func(err error) error {
		if status.Code(err) == codes.Unavailable {
			return fmt.Errorf("nothing answers without TLS at %s; %s", address, advice)
		}
		return err
	}
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithUnaryInterceptor(func(ctx context.Context, method string, req, rsp any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, o ...grpc.CallOption) error {
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			return explain(invoke(ctx, method, req, rsp, conn, o...))
		}),
		grpc.WithStreamInterceptor(func(ctx context.Context, d *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, o ...grpc.CallOption) (grpc.ClientStream, error) {
			stream, err := open(ctx, d, conn, method, o...)
			return stream, explain(err)
		}),
	)
}
