// Command machines previews and simulates what function-machines does with a
// pool. It needs no cluster and no cloud account.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/function-machines/function-machines/internal/terminal"
	"github.com/function-machines/function-machines/internal/version"
)

// Exit codes.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// cli is the command tree. Each command has the method
// Run(context.Context, *streams) error.
type cli struct {
	Version kong.VersionFlag `help:"Print the version."`

	Plan       planCmd       `cmd:"" help:"Show what would be launched or released, where, and at what cost."`
	Simulate   simulateCmd   `cmd:"" help:"Play a pool's life in the sandbox, on a virtual clock."`
	Sandbox    sandboxCmd    `cmd:"" help:"Run the simulated world live, and work with it."`
	Completion completionCmd `cmd:"" help:"Print the script that sets up completion in a shell."`
}

// streams are a command's standard input, output and error.
type streams struct {
	In       io.Reader
	Out, Err io.Writer
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends a command that is blocked, on its input for instance.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], &streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}

// run runs one command line and returns its exit code.
func run(ctx context.Context, args []string, s *streams) int {
	// Help, the version and completion finish by asking to exit.
	finished := false
	parser := kong.Must(&cli{},
		kong.Name("machines"),
		kong.Description("Preview and simulate what function-machines does with a pool."),
		kong.Vars{"version": version.String(), "sandbox": defaultSandbox},
		kong.Writers(s.Out, s.Err),
		kong.Exit(func(int) { finished = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	if completeCommandLine(parser); finished {
		return exitOK
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}

	command, err := parser.Parse(args)
	if finished {
		return exitOK
	}
	if err != nil {
		fmt.Fprintf(s.Err, "machines: %s\nAdd --help to see what is allowed.\n", terminal.Line(err.Error()))
		return exitUsage
	}

	err = command.Run(s)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(ctx.Err(), context.Canceled):
		return exitInterrupted
	}
	fmt.Fprintf(s.Err, "machines: %s\n", terminal.Lines(err.Error()))
	return exitFailed
}
