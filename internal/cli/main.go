// Package cli is the command machines.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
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
	// exitChanges is what --detailed-exitcode gives for a plan that changes something.
	exitChanges = 2
)

// errChanges is no failure, and only carries exitChanges.
var errChanges = errors.New("the plan has changes")

// cli is the command tree. Each command has a method Run.
type cli struct {
	Version kong.VersionFlag `help:"Print the version."`

	List   listCmd   `cmd:"" group:"See" help:"List pools with their size, readiness, cost and worst problem."`
	Status statusCmd `cmd:"" group:"See" help:"Show a pool's machines, what it waits for, and the command that ends each wait."`
	Doctor doctorCmd `cmd:"" group:"See" help:"Check the install, and look for hosts that are billed with no pool."`

	Replace      replaceCmd      `cmd:"" group:"Act" help:"Replace a machine, or all of a pool's, within the pool's budgets."`
	Protect      protectCmd      `cmd:"" group:"Act" help:"Exempt machines from rollouts and operations."`
	Unprotect    unprotectCmd    `cmd:"" group:"Act" help:"Undo protect, on machines and on their Nodes."`
	ForceRelease forceReleaseCmd `cmd:"" group:"Act" help:"Release a leaving machine without waiting for its drain."`
	Abandon      abandonCmd      `cmd:"" group:"Act" help:"Forget a host that the pool cannot release, and delete its Node."`
	Retry        retryCmd        `cmd:"" group:"Act" help:"Try failed offerings again now, or resume a failed operation."`
	Pause        pauseCmd        `cmd:"" group:"Act" help:"Start no more rollouts, swaps or operations in a pool."`
	Resume       resumeCmd       `cmd:"" group:"Act" help:"Undo pause."`
	Approve      approveCmd      `cmd:"" group:"Act" help:"Show what a rollout's canaries have done, and open the gate at which it waits."`

	Plan     planCmd     `cmd:"" group:"Rehearse" help:"Show what would be launched or released, where, and at what cost."`
	Simulate simulateCmd `cmd:"" group:"Rehearse" help:"Play a pool's life in the sandbox, on a virtual clock."`
	Sandbox  sandboxCmd  `cmd:"" group:"Rehearse" help:"Run the simulated world live, and work with it."`

	Completion completionCmd `cmd:"" help:"Print the script that sets up completion in a shell."`
}

// streams are a command's standard input, output and error.
type streams struct {
	In       io.Reader
	Out, Err io.Writer
	// Program is the command as its user types it.
	Program string
}

// Main runs the process's command line, and exits.
func Main(program string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends a command that is blocked, on its input for instance.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], &streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Program: program}))
}

// run runs one command line and returns its exit code.
func run(ctx context.Context, args []string, s *streams) int {
	// Help, the version and completion finish by asking to exit.
	finished := false
	parser := kong.Must(&cli{},
		kong.Name(s.Program),
		kong.Description("See, steer and rehearse the pools of function-machines."),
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
		if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--detailed-exitcode") }) {
			// A script would take exitUsage for exitChanges.
			return exitFailed
		}
		return exitUsage
	}

	err = command.Run(s)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errChanges):
		return exitChanges
	case errors.Is(ctx.Err(), context.Canceled):
		return exitInterrupted
	}
	fmt.Fprintf(s.Err, "machines: %s\n", terminal.Lines(err.Error()))
	return exitFailed
}
