package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/inspect"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/preview"
)

type planCmd struct {
	Paths []string `arg:"" optional:"" name:"path" predictor:"file" help:"YAML or JSON files, folders of them, or - for standard input."`

	Live             bool              `help:"Read the cluster, and take the files as edits to what runs there."`
	Pool             string            `placeholder:"NAME" help:"Plan only this pool."`
	Output           string            `short:"o" enum:"text,wide,yaml,json" default:"text" help:"Print the changes (text), or the resources (yaml, json)."`
	Summary          bool              `help:"Print only the numbers of machines and the cost, as text or with -o."`
	DetailedExitcode bool              `help:"Exit with 0 for no change, 2 for changes, and 1 for any error."`
	Explain          bool              `help:"Show the offerings that were chosen, the near misses, and a count for each reason."`
	ExplainAll       bool              `help:"Like --explain, but list every offering."`
	Once             bool              `help:"Show only the next reconcile, instead of playing the pool until it is at rest."`
	Now              time.Time         `placeholder:"TIME" help:"The time to plan for, such as 2026-12-20T10:00:00Z. Default: the present."`
	ContextValues    map[string]string `placeholder:"KEY=JSON" mapsep:"none" help:"A key of the pipeline's context, as an earlier step would set it."`
	Function         string            `placeholder:"ADDRESS" help:"Call the function that listens here without TLS, instead of the built-in one."`

	Cluster clusterFlags `embed:"" group:"Cluster"`
}

// Validate is called by kong.
func (c *planCmd) Validate() error {
	switch {
	case len(c.Paths) == 0 && !c.Live:
		return errors.New(`expected "<path> ...", or --live`)
	case !c.Live && c.Cluster.Kubeconfig+c.Cluster.Context+c.Cluster.Server != "":
		return errors.New("a cluster is read only with --live")
	}
	return nil
}

func (*planCmd) Help() string {
	return `The files hold a pool, and the MachineClasses and MachineOperationCredentials that it buys from. They may also hold its Composition and XRD, and what it has running. With --live, all that comes from the cluster, and the files hold only what you mean to apply:

  machines plan --live edited.yaml`
}

func (c *planCmd) Run(ctx context.Context, s *streams) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	pools, err := c.load(ctx, s)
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
	err = errors.Join(errs...)
	if err == nil && c.DetailedExitcode && slices.ContainsFunc(reports, func(r *preview.Report) bool { return r.Summary().Changes }) {
		return errChanges
	}
	return err
}

func (c *planCmd) load(ctx context.Context, s *streams) ([]*preview.Pool, error) {
	documents, err := manifest.Read(s.In, c.Paths...)
	if err != nil {
		return nil, err
	}
	scope := preview.Scope{Pool: c.Pool}
	if c.Live {
		if len(c.Paths) > 0 && len(documents) == 0 {
			return nil, errors.New("the files hold no object")
		}
		client, namespace, err := c.Cluster.connect()
		if err != nil {
			return nil, err
		}
		index, err := inspect.Read(ctx, client)
		if err != nil {
			return nil, err
		}
		live, err := index.Everything(ctx)
		if err != nil {
			return nil, err
		}
		scope.Cluster, scope.Namespace = append([]manifest.Document{}, live...), namespace
	}
	return scope.Load(documents)
}

func (c *planCmd) options() (preview.Options, error) {
	o := preview.Options{Now: c.Now, Once: c.Once, Explain: c.Explain || c.ExplainAll, ExplainAll: c.ExplainAll, Context: &structpb.Struct{Fields: map[string]*structpb.Value{}}}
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
	var summaries []preview.Summary
	var resources []any
	for _, r := range reports {
		summaries = append(summaries, r.Summary())
	}
	if c.Output == "text" || c.Output == "wide" {
		texts := make([]string, len(reports))
		for i, r := range reports {
			if texts[i] = r.String(); c.Summary {
				texts[i] = r.Brief()
			}
		}
		_, err := io.WriteString(s.Out, strings.Join(texts, "\n"))
		return err
	}

	for _, r := range reports {
		fmt.Fprint(s.Err, r.Remarks())
		for _, resource := range r.Resources {
			resources = append(resources, resource.AsMap())
		}
	}
	switch {
	case c.Summary:
		return printAs(s.Out, c.Output, map[string]any{"summary": summaries}, "")
	case c.Output == "json":
		list := listOf(resources)
		list["summary"] = summaries
		return printJSON(s.Out, list)
	}
	return printObjects(s.Out, c.Output, resources)
}
