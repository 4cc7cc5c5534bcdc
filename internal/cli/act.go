package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/function-machines/function-machines/internal/act"
	"github.com/function-machines/function-machines/internal/inspect"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/terminal"
)

// actFlags are those of every command that writes.
type actFlags struct {
	Name    string       `arg:"" help:"A pool, a machine or a Node."`
	DryRun  dryRun       `help:"Show the writes, and have the API server check them, but change nothing."`
	Yes     bool         `short:"y" help:"Do not ask, even where pods or a host can be lost."`
	Cluster clusterFlags `embed:"" group:"Cluster"`
}

// dryRun also takes kubectl's values.
type dryRun string

const (
	dryRunClient dryRun = "client"
	dryRunServer dryRun = "server"
)

// IsBool implements kong.BoolMapperValue.
func (*dryRun) IsBool() bool { return true }

// Decode implements kong.MapperValue.
func (d *dryRun) Decode(ctx *kong.DecodeContext) error {
	value := "true"
	if ctx.Scan.Peek().Type == kong.FlagValueToken {
		value = ctx.Scan.Pop().String()
	}
	switch value {
	case "true", string(dryRunServer):
		*d = dryRunServer
	case string(dryRunClient):
		*d = dryRunClient
	case "false", "none":
		*d = ""
	default:
		return fmt.Errorf("%q is not one of server, client and none", value)
	}
	return nil
}

type (
	replaceCmd struct {
		Flags actFlags `embed:""`
	}
	protectCmd      replaceCmd
	unprotectCmd    replaceCmd
	forceReleaseCmd replaceCmd
	abandonCmd      replaceCmd
	pauseCmd        replaceCmd
	resumeCmd       replaceCmd
	approveCmd      replaceCmd

	retryCmd struct {
		Operation string   `placeholder:"ID" help:"Resume this entry of operations, by raising its attempt, and leave the cool-downs."`
		Flags     actFlags `embed:""`
	}
)

func (c *replaceCmd) Run(ctx context.Context, s *streams) error {
	return c.Flags.onMachines(ctx, s, (*act.Machines).Replace)
}

func (c *protectCmd) Run(ctx context.Context, s *streams) error {
	return c.Flags.onMachines(ctx, s, (*act.Machines).Protect)
}

func (c *unprotectCmd) Run(ctx context.Context, s *streams) error {
	return c.Flags.onMachines(ctx, s, (*act.Machines).Unprotect)
}

func (c *forceReleaseCmd) Run(ctx context.Context, s *streams) error {
	return c.Flags.onMachines(ctx, s, (*act.Machines).ForceRelease)
}

func (c *abandonCmd) Run(ctx context.Context, s *streams) error {
	return c.Flags.onMachines(ctx, s, (*act.Machines).Abandon)
}

func (c *pauseCmd) Run(ctx context.Context, s *streams) error {
	return c.Flags.run(ctx, s, func(_ *inspect.Index, t inspect.Target) (act.Plan, error) { return act.Pause(t.Pool, true) })
}

func (c *resumeCmd) Run(ctx context.Context, s *streams) error {
	return c.Flags.run(ctx, s, func(_ *inspect.Index, t inspect.Target) (act.Plan, error) { return act.Pause(t.Pool, false) })
}

func (c *approveCmd) Run(ctx context.Context, s *streams) error {
	return c.Flags.run(ctx, s, func(index *inspect.Index, t inspect.Target) (act.Plan, error) {
		status, err := index.Machines(ctx, t.Pool, inspect.Options{Now: time.Now()})
		if err != nil {
			return act.Plan{}, err
		}
		return act.Approve(t.Pool, status, time.Now())
	})
}

func (c *retryCmd) Run(ctx context.Context, s *streams) error {
	return c.Flags.run(ctx, s, func(_ *inspect.Index, t inspect.Target) (act.Plan, error) {
		if c.Operation != "" {
			return act.RetryOperation(t.Pool, c.Operation)
		}
		return act.Retry(t.Pool, time.Now()), nil
	})
}

func (f *actFlags) onMachines(ctx context.Context, s *streams, plan func(*act.Machines) (act.Plan, error)) error {
	return f.run(ctx, s, func(index *inspect.Index, t inspect.Target) (act.Plan, error) {
		if t.Pool.Mirror() {
			return act.Plan{}, errors.New("this acts on a request's machines, which takes the platform team's rights; a team can run status, pause, resume, approve and retry")
		}
		status, err := index.Machines(ctx, t.Pool, inspect.Options{Now: time.Now()})
		if err != nil {
			return act.Plan{}, err
		}
		machines, err := act.Aim(status, t.Machine, f.Cluster.shell(s))
		if err != nil {
			return act.Plan{}, err
		}
		return plan(machines)
	})
}

func (f *actFlags) run(ctx context.Context, s *streams, decide func(*inspect.Index, inspect.Target) (act.Plan, error)) error {
	client, namespace, err := f.Cluster.connect()
	if err != nil {
		return err
	}
	index, err := inspect.ReadWithRequests(ctx, client, namespace)
	if err != nil {
		return err
	}
	target, err := index.Find(ctx, f.Name, namespace)
	if err != nil {
		return err
	}
	plan, err := decide(index, target)
	if err != nil {
		return err
	}
	fmt.Fprint(s.Out, plan.Evidence)
	if plan.Risk != "" && len(plan.Writes) > 0 {
		fmt.Fprintln(s.Err, terminal.Line(plan.Risk))
		if f.DryRun == "" && !f.Yes {
			if err := confirm(ctx, s); err != nil {
				return err
			}
		}
	}
	if err := f.write(ctx, s, client, plan.Writes); err != nil {
		return err
	}
	if stalled := target.Pool.Stalled(); stalled != nil {
		plan.Notes = append(plan.Notes, "This takes effect only once the pool is reconciled again. "+stalled.Reason+": "+stalled.Message)
	}
	for _, note := range plan.Notes {
		fmt.Fprintln(s.Out, terminal.Line(note))
	}
	return nil
}

func (f *actFlags) write(ctx context.Context, s *streams, client *kubeapi.Client, writes []act.Write) error {
	suffix := ""
	if f.DryRun != "" {
		suffix = " (dry run)"
	}
	for i, w := range writes {
		if f.DryRun != dryRunClient {
			if err := client.Patch(ctx, w.Patch, f.DryRun == dryRunServer); err != nil && i > 0 && f.DryRun == "" {
				return fmt.Errorf("%w\n%d of %d writes were made; the same command makes the rest", err, i, len(writes))
			} else if err != nil {
				return err
			}
		}
		fmt.Fprintln(s.Out, terminal.Line(w.String())+suffix)
	}
	return nil
}

// confirm returns nil only for a yes. An interrupt ends the wait for it.
func confirm(ctx context.Context, s *streams) error {
	fmt.Fprint(s.Err, "Go on? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(s.In).ReadString('\n') // No answer is no yes.
		answers <- answer
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "y", "yes":
			return nil
		}
		if answer == "" {
			fmt.Fprintln(s.Err)
			return errors.New("there was no answer, so nothing was changed; in a script, add --yes")
		}
		return errors.New("nothing was changed")
	}
}
