// Command function-machines is a Crossplane composition function that keeps a
// pool of machines as it was asked for.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/crossplane/function-sdk-go/logging"

	"github.com/function-machines/function-machines/internal/server"
	"github.com/function-machines/function-machines/internal/version"
)

// maxMessageMB is the largest size that protobuf can encode.
const maxMessageMB = 2047

// CLI is the function's command line.
type CLI struct {
	Debug   bool             `help:"Log every call." short:"d"`
	Version kong.VersionFlag `help:"Print the version and exit."`

	Network     string `default:"tcp" help:"Network to serve the function on: tcp, tcp4, tcp6 or unix." enum:"tcp,tcp4,tcp6,unix"`
	Address     string `default:":9443" help:"Address to serve the function on."`
	TLSCertsDir string `env:"TLS_SERVER_CERTS_DIR" help:"Folder that holds the server's tls.crt and tls.key, and the ca.crt that clients must be signed by. Changes apply without a restart." placeholder:"DIR"`
	Insecure    bool   `help:"Serve anyone, without TLS. Overrides --tls-certs-dir."`

	MetricsAddress string `default:":8080" help:"TCP address to serve Prometheus metrics on. Empty turns them off."`
	HealthAddress  string `help:"TCP address to serve gRPC health on without TLS, for a kubelet's probes. Off unless given." placeholder:"ADDRESS"`

	MaxRecvMessageSize int `default:"${message_mb}" help:"Largest request to accept, in MB. A thousand machines take about 30."`
	MaxConcurrentCalls int `default:"${calls}" help:"Calls to work on at once. Others wait, and take almost no memory."`
}

// Validate refuses flags that cannot work.
func (c *CLI) Validate() error {
	switch {
	case !c.Insecure && c.TLSCertsDir == "":
		return errors.New("no certificates: give --tls-certs-dir or TLS_SERVER_CERTS_DIR, or --insecure to serve without TLS")
	case c.MaxRecvMessageSize < 1 || c.MaxRecvMessageSize > maxMessageMB:
		return fmt.Errorf("--max-recv-message-size is in MB, and must be from 1 to %d, not %d", maxMessageMB, c.MaxRecvMessageSize)
	case c.MaxConcurrentCalls < 1:
		return fmt.Errorf("--max-concurrent-calls must be at least 1, not %d", c.MaxConcurrentCalls)
	}
	return nil
}

// Run serves the function until SIGTERM or SIGINT.
func (c *CLI) Run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	log, err := logging.NewLogger(c.Debug)
	if err != nil {
		return err
	}
	o := server.Options{
		Log:                log.WithValues("version", version.String()),
		MaxRequestBytes:    c.MaxRecvMessageSize << 20,
		MaxConcurrentCalls: c.MaxConcurrentCalls,
	}
	if !c.Insecure {
		o.CertsDir = c.TLSCertsDir
	}
	listener, err := server.Listen(ctx, c.Network, c.Address, "--address")
	if err != nil {
		return err
	}
	if c.MetricsAddress != "" {
		if o.Metrics, err = server.Listen(ctx, "tcp", c.MetricsAddress, "--metrics-address"); err != nil {
			return errors.Join(err, listener.Close())
		}
	}
	if c.HealthAddress != "" {
		if o.Health, err = server.Listen(ctx, "tcp", c.HealthAddress, "--health-address"); err != nil {
			return errors.Join(err, listener.Close())
		}
	}
	return server.Serve(ctx, listener, &Function{log: log}, o)
}

func main() {
	command := kong.Parse(&CLI{},
		kong.Name("function-machines"),
		kong.Description("A Crossplane composition function that turns a MachinePool into machines."),
		kong.Vars{
			"version":    version.String(),
			"message_mb": strconv.Itoa(server.DefaultMaxRequestBytes >> 20),
			"calls":      strconv.Itoa(server.DefaultMaxConcurrentCalls),
		},
	)
	command.FatalIfErrorf(command.Run())
}
