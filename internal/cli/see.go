package cli

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/function-machines/function-machines/internal/doctor"
	"github.com/function-machines/function-machines/internal/inspect"
	"github.com/function-machines/function-machines/internal/terminal"
)

type listCmd struct {
	Source sourceFlags `embed:""`
}

func (c *listCmd) Run(ctx context.Context, s *streams) error {
	src, err := c.Source.open(s)
	if err != nil {
		return err
	}
	index, err := inspect.ReadWithRequests(ctx, src, src.namespace)
	if err != nil {
		return err
	}
	list := struct {
		Pools []inspect.Summary `json:"pools"`
	}{[]inspect.Summary{}}
	for _, p := range index.Pools {
		list.Pools = append(list.Pools, p.Summary())
	}
	for _, note := range index.Notes {
		fmt.Fprintln(s.Err, "Note:", terminal.Line(note))
	}
	text := "There are no pools.\n"
	if len(list.Pools) > 0 {
		text = inspect.Format{Now: src.now(), Wide: c.Source.Output == "wide"}.List(list.Pools)
	}
	return printAs(s.Out, c.Source.Output, list, text)
}

type statusCmd struct {
	Name   string      `arg:"" name:"pool" help:"A pool, or one of its machines or Nodes."`
	Watch  bool        `short:"w" help:"Print it again whenever it changes, until interrupted."`
	Source sourceFlags `embed:""`
}

// Validate is called by kong.
func (c *statusCmd) Validate() error {
	if c.Watch && len(c.Source.Filename) > 0 {
		return errors.New("--watch needs a live cluster, and cannot go with -f")
	}
	return nil
}

// watchInterval is the least time between two looks.
var watchInterval = 2 * time.Second

func (c *statusCmd) Run(ctx context.Context, s *streams) error {
	src, err := c.Source.open(s)
	if err != nil {
		return err
	}
	began := time.Now()
	status, err := c.read(ctx, s, src)
	if err != nil {
		return err
	}
	if err := c.print(s, src, status); err != nil || !c.Watch {
		return err
	}

	// The machine or Node that was named may go.
	c.Name = strings.ToLower(status.Kind) + "/" + status.Name
	for failure := ""; ; {
		// A large pool is a large read, which must not keep the API server busy.
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(max(watchInterval, 4*min(time.Since(began), 15*time.Second))):
		}
		began = time.Now()
		next, err := c.read(ctx, s, src)
		switch {
		case errors.Is(ctx.Err(), context.Canceled):
			return nil
		case errors.Is(err, inspect.ErrNotFound):
			_, err := fmt.Fprintf(s.Err, "The pool %s is gone.\n", terminal.Line(status.Name))
			return err
		case err != nil:
			if failure != err.Error() {
				fmt.Fprintf(s.Err, "machines: %s\nStill trying.\n", terminal.Lines(err.Error()))
			}
			failure = err.Error()
		case failure != "" || !reflect.DeepEqual(next, status):
			status, failure = next, ""
			if err := c.print(s, src, status); err != nil {
				return err
			}
		}
	}
}

func (c *statusCmd) read(ctx context.Context, s *streams, src *source) (*inspect.Status, error) {
	index, err := inspect.ReadWithRequests(ctx, src, src.namespace)
	if err != nil {
		return nil, err
	}
	target, err := index.Find(ctx, c.Name, src.namespace)
	if err != nil {
		return nil, err
	}
	status, err := index.Status(ctx, target.Pool, inspect.Options{Now: src.now(), Export: src.client == nil, Shell: c.Source.Cluster.shell(s)})
	if err != nil {
		return nil, err
	}
	// They are not printed, and change with every heartbeat.
	status.Objects, status.Spec, status.Stalls = nil, nil, nil
	return status, nil
}

func (c *statusCmd) print(s *streams, src *source, status *inspect.Status) error {
	text := inspect.Format{Now: src.now(), Wide: c.Source.Output == "wide"}.Status(status)
	if c.Watch {
		text = "=== " + time.Now().Format(time.TimeOnly) + "\n" + text + "\n"
	}
	return printAs(s.Out, c.Source.Output, status, text)
}

type doctorCmd struct {
	CrossplaneAccount string      `placeholder:"NAMESPACE/NAME" help:"Crossplane's service account. Default: the one that is bound to the ClusterRole crossplane."`
	Source            sourceFlags `embed:""`
}

// Validate is called by kong.
func (c *doctorCmd) Validate() error {
	if namespace, name, _ := strings.Cut(c.CrossplaneAccount, "/"); c.CrossplaneAccount != "" && (namespace == "" || name == "") {
		return errors.New("--crossplane-account must be a namespace and a name, such as crossplane-system/crossplane")
	}
	return nil
}

func (c *doctorCmd) Run(ctx context.Context, s *streams) error {
	src, err := c.Source.open(s)
	if err != nil {
		return err
	}
	findings, err := doctor.Run(ctx, doctor.Options{Source: src.Source, Client: src.client, Account: c.CrossplaneAccount, Now: src.now(), Shell: c.Source.Cluster.shell(s)})
	if err != nil {
		return err
	}
	report := struct {
		Findings []doctor.Finding `json:"findings"`
	}{findings}
	if err := printAs(s.Out, c.Source.Output, report, doctor.Text(findings)); err != nil {
		return err
	}
	if n := doctor.Faults(findings); n > 0 {
		return fmt.Errorf("findings that failed or are unknown: %d", n)
	}
	return nil
}
