package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/function-machines/function-machines/internal/query"
	"github.com/function-machines/function-machines/internal/state"
	"github.com/function-machines/function-machines/internal/state/table"
	"github.com/function-machines/function-machines/internal/terminal"
)

type getCmd struct {
	Type string `arg:"" help:"A type or its alias, such as pools, allocations or nodes. The type rd lists them all."`
	Name string `arg:"" optional:"" help:"One object's name."`

	Selector      []string `short:"l" sep:"none" placeholder:"QUERY" help:"A label query, such as 'tier=general,generation>=5'. Given several, an object must match one."`
	Watch         bool     `short:"w" help:"Go on to print each change."`
	Output        string   `short:"o" enum:"table,yaml,json" default:"table" help:"Print the type's columns (table), or whole objects (yaml, json)."`
	ShowSensitive bool     `help:"Allow yaml and json for a type that holds secrets."`
	sandboxClient

	selector query.Selector
}

// Validate is called by kong.
func (c *getCmd) Validate() error {
	c.selector = query.Selector{}
	for _, text := range c.Selector {
		labels, err := query.Parse(text)
		if err == nil {
			err = labels.Check()
		}
		if err != nil {
			return fmt.Errorf("--selector %.80q: %w", text, err)
		}
		c.selector.AnyOf = append(c.selector.AnyOf, labels)
	}
	if c.Name == "" {
		return nil
	}
	var err error
	if c.selector.ID, err = regexp.Compile("^" + regexp.QuoteMeta(c.Name) + "$"); err != nil {
		return fmt.Errorf("%.80q is not a name", c.Name)
	}
	return nil
}

func (c *getCmd) Run(ctx context.Context, s *streams) error {
	sandbox, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer sandbox.close()
	definition, err := sandbox.resolve(c.Type)
	if err != nil {
		return err
	}
	if definition.Sensitive && c.Output != "table" && !c.ShowSensitive {
		return fmt.Errorf("a %s is sensitive; add --show-sensitive to print it", definition.DisplayType)
	}
	if c.Watch {
		return c.watch(ctx, sandbox, definition, s)
	}

	resources, err := sandbox.List(ctx, kindOf(definition), c.selector)
	switch {
	case err != nil:
		return err
	case len(resources) == 0 && c.Name != "":
		return noSuchObject(definition, c.Name)
	case c.Output != "table":
		objects := make([]any, len(resources))
		for i, r := range resources {
			objects[i] = table.Spec(r)
		}
		return printObjects(s.Out, c.Output, objects)
	case len(resources) == 0:
		fmt.Fprintf(s.Err, "No %s found.\n", terminal.Line(definition.DisplayType))
		return nil
	}
	t := table.New(definition)
	rows := [][]string{t.Heading()}
	for _, r := range resources {
		rows = append(rows, t.Row(r))
	}
	return terminal.Table(s.Out, "", rows)
}

// watch ends without an error when the user interrupts it.
func (c *getCmd) watch(ctx context.Context, sandbox *session, d state.Definition, s *streams) error {
	for {
		switch err := c.follow(ctx, sandbox, d, s.Out); {
		case errors.Is(ctx.Err(), context.Canceled):
			return nil
		case errors.Is(err, state.ErrOverrun):
			fmt.Fprintln(s.Err, "The watch fell behind and missed changes. It starts again from what exists now.")
		case errors.Is(err, io.EOF) || status.Code(err) == codes.Unavailable:
			return errors.New("the sandbox has stopped")
		default:
			return err
		}
	}
}

// follow prints what exists and then each change, until that fails.
func (c *getCmd) follow(ctx context.Context, sandbox *session, d state.Definition, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watch, err := sandbox.Watch(ctx, kindOf(d), state.WatchOptions{Selector: c.selector, Bootstrap: true})
	if err != nil {
		return err
	}
	printer := &eventPrinter{out: out, format: c.Output, table: table.New(d)}
	for {
		events, err := watch.Next()
		if err != nil {
			return err
		}
		if err := printer.print(events); err != nil {
			return err
		}
	}
}

// An eventPrinter prints a watch, a batch at a time.
type eventPrinter struct {
	out    io.Writer
	format string
	table  *table.Table
	layout terminal.Layout
	headed bool
}

func (p *eventPrinter) print(events []state.Event) error {
	events = slices.DeleteFunc(events, func(e state.Event) bool { return e.Type == state.Bootstrapped })
	if p.format == "table" {
		_, err := io.WriteString(p.out, p.layout.Rows(p.rows(events)))
		return err
	}
	for _, e := range events {
		object := map[string]any{"event": e.Type.String(), "object": table.Spec(e.Resource)}
		var err error
		if p.format == "json" {
			err = printJSON(p.out, object)
		} else {
			err = printObjects(p.out, p.format, []any{object})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rows leaves out the updates that change no column.
func (p *eventPrinter) rows(events []state.Event) [][]string {
	var rows [][]string
	if !p.headed {
		// As wide as the longest event, so that the columns do not shift for it.
		rows, p.headed = [][]string{append([]string{"EVENT    "}, p.table.Heading()...)}, true
	}
	for _, e := range events {
		if row := p.table.Row(e.Resource); e.Old == nil || !slices.Equal(row, p.table.Row(e.Old)) {
			rows = append(rows, append([]string{e.Type.String()}, row...))
		}
	}
	return rows
}
