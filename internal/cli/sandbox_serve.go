package cli

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"golang.org/x/sync/errgroup"

	"github.com/function-machines/function-machines/internal/sandbox/live"
	"github.com/function-machines/function-machines/internal/sandbox/report"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
	"github.com/function-machines/function-machines/internal/server"
	"github.com/function-machines/function-machines/internal/state/remote"
)

const maxSpeed = 3600

type serveCmd struct {
	Scenario string `arg:"" optional:"" predictor:"file" help:"A scenario, whose steps are played as their time comes. Default: two classes and no pool."`

	Address  string  `default:"${sandbox}" env:"MACHINES_SANDBOX" placeholder:"HOST:PORT" help:"A loopback address to listen on; port 0 takes a free one. Default: ${default}."`
	Speed    float64 `default:"10" help:"How many simulated seconds pass in a real one."`
	Function string  `placeholder:"ADDRESS" help:"Call the function that listens here without TLS, instead of the built-in one."`
}

// Validate is called by kong.
func (c *serveCmd) Validate() error {
	if inRange := c.Speed > 0 && c.Speed <= maxSpeed; !inRange {
		return fmt.Errorf("--speed must be more than 0 and at most %d", maxSpeed)
	}
	var err error
	c.Address, err = loopback(c.Address)
	return err
}

// loopback returns the address if it is on loopback. It resolves no name, since
// a name can point anywhere.
func loopback(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", fmt.Errorf("--address: %q is not a host and port, such as %s", address, defaultSandbox)
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return "", fmt.Errorf("--address: the sandbox has no authentication, so it listens only on loopback, such as %s, and not on %q", defaultSandbox, address)
	}
	return net.JoinHostPort(host, port), nil
}

func (c *serveCmd) Run(ctx context.Context, s *streams) error {
	story, err := c.read(s)
	if err != nil {
		return err
	}
	function, stop, err := dialFunction(ctx, c.Function)
	if err != nil {
		return err
	}
	defer stop()
	listener, err := server.Listen(ctx, "tcp", c.Address, "--address")
	if err != nil {
		return err
	}
	defer listener.Close()

	fmt.Fprintf(s.Out, "Serving COSI State on %s, at %g times real time. Ctrl-C stops it.\n", listener.Addr(), c.Speed)
	sandbox, err := live.New(story, world.Options{
		Function: func(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
			return function.RunFunction(ctx, req)
		},
		OnEntry: func(e world.Entry) { fmt.Fprintln(s.Out, report.Line(e)) },
	})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return remote.Serve(ctx, listener, sandbox) })
	group.Go(func() error { return sandbox.Run(ctx, c.Speed) })
	return group.Wait()
}

func (c *serveCmd) read(s *streams) (*scenario.Scenario, error) {
	if c.Scenario == "" {
		return live.Starter(time.Now()), nil
	}
	stories, err := scenario.Read(s.In, c.Scenario)
	if err != nil {
		return nil, err
	}
	if len(stories) > 1 {
		return nil, fmt.Errorf("%s: a sandbox plays one scenario, but there are %d here", c.Scenario, len(stories))
	}
	return stories[0], nil
}
