package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/preview"
)

type planCmd struct {
	Paths []string `arg:"" name:"path" predictor:"file" help:"YAML or JSON files, folders of them, or - for standard input."`

	Output        string            `short:"o" enum:"text,yaml,json" default:"text" help:"Print a summary (text), or the resources (yaml, json)."`
	Explain       bool              `help:"List every offering with its price, and why it won or lost."`
	Once          bool              `help:"Show only the next reconcile, instead of playing the pool until it is at rest."`
	Now           time.Time         `placeholder:"TIME" help:"The time to plan for, such as 2026-12-20T10:00:00Z. Default: the present."`
	ContextValues map[string]string `placeholder:"KEY=JSON" mapsep:"none" help:"A key of the pipeline's context, as an earlier step would set it."`
	Function      string            `placeholder:"ADDRESS" help:"Call the function that listens here without TLS, instead of the built-in one."`
}

func (*planCmd) Help() string {
	return `The files hold a pool, and the MachineClasses and MachineOperationCredentials that it buys from. They may also hold its Composition and XRD, and what it has running. Given a pool twice, plan shows what the edited one would do to the exported one:

  kubectl get -A -o yaml machinepools.machines.fn.crossplane.io,machineclasses,machineoperationcredentials,machineallocations,machineoperations,nodes,jobs | machines plan - edited.yaml`
}

func (c *planCmd) Run(ctx context.Context, s *streams) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	documents, err := manifest.Read(s.In, c.Paths...)
	if err != nil {
		return err
	}
	pools, err := preview.Load(documents)
	if err != nil {
		return err
	}
	function, stop, err := dialFunction(ctx, c.Function)
	if err != nil {
		return err
	}
	defer stop()
	options.Function = function

	// One pool's mistake does not hide the plans of the others.
	var reports []*preview.Report
	var errs []error
	for _, pool := range pools {
		report, err := pool.Plan(ctx, options)
		if _, inFile := errors.AsType[*manifest.Error](err); inFile {
			errs = append(errs, err)
			continue
		}
		if err != nil {
			return err
		}
		reports = append(reports, report)
	}
	if len(reports) > 0 {
		errs = append(errs, c.print(s, reports))
	}
	return errors.Join(errs...)
}

func (c *planCmd) options() (preview.Options, error) {
	o := preview.Options{Now: c.Now, Once: c.Once, Explain: c.Explain, Context: &structpb.Struct{Fields: map[string]*structpb.Value{}}}
	if o.Now.IsZero() {
		o.Now = time.Now()
	}
	for key, text := range c.ContextValues {
		value := &structpb.Value{}
		if err := value.UnmarshalJSON([]byte(text)); err != nil {
			return o, fmt.Errorf("--context-values: the value of %q is not JSON; text needs double quotes", key)
		}
		o.Context.Fields[key] = value
	}
	return o, nil
}

func (c *planCmd) print(s *streams, reports []*preview.Report) error {
	if c.Output == "text" {
		texts := make([]string, len(reports))
		for i, r := range reports {
			texts[i] = r.String()
		}
		_, err := io.WriteString(s.Out, strings.Join(texts, "\n"))
		return err
	}

	var resources []any
	for _, r := range reports {
		fmt.Fprint(s.Err, r.Remarks())
		for _, resource := range r.Resources {
			resources = append(resources, resource.AsMap())
		}
	}
	return printObjects(s.Out, c.Output, resources)
}
