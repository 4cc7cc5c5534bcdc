package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/report"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
)

const maxRuns = 100_000

type simulateCmd struct {
	Paths []string `arg:"" name:"scenario" predictor:"file" help:"Scenario files, folders of them, or - for standard input."`

	Output   string  `short:"o" enum:"text,json" default:"text" help:"Print a timeline and summary (text), or a list of results (json)."`
	Seed     *uint32 `placeholder:"N" help:"Replace the scenario's seed."`
	Runs     int     `placeholder:"N" default:"1" help:"Play each scenario with this many consecutive seeds."`
	Function string  `placeholder:"ADDRESS" help:"Call the function that listens here without TLS, instead of the built-in one."`
	Plot     string  `placeholder:"FILE.svg" predictor:"file" help:"Draw machines by phase and cost over time."`
	Quiet    bool    `short:"q" xor:"timeline" help:"Leave the timeline out."`
	Trace    bool    `xor:"timeline" help:"Add each reconcile that wrote to the timeline, with every field written."`
	Dump     string  `placeholder:"DIR" help:"Save each reconcile's request and response as JSON."`
}

// Validate refuses a wrong command line.
func (c *simulateCmd) Validate() error {
	switch {
	case c.Runs < 1 || c.Runs > maxRuns:
		return fmt.Errorf("--runs: must be from 1 to %d", maxRuns)
	case c.Runs > 1 && c.detailed():
		return errors.New("--plot, --trace and --dump show one run; choose it with --seed, and leave --runs out")
	case c.Trace && c.Output != "text":
		return errors.New("--trace is for the text timeline; --dump saves the reconciles as JSON")
	}
	return nil
}

func (c *simulateCmd) detailed() bool { return c.Plot != "" || c.Trace || c.Dump != "" }

func (c *simulateCmd) Run(ctx context.Context, s *streams) error {
	scenarios, err := scenario.Read(s.In, c.Paths...)
	if err != nil {
		return err
	}
	if len(scenarios) > 1 && c.detailed() {
		return fmt.Errorf("--plot, --trace and --dump show one scenario, but %d were given", len(scenarios))
	}
	for _, sc := range scenarios {
		if c.Seed != nil {
			sc.Seed = *c.Seed
		}
		if int64(sc.Seed)+int64(c.Runs)-1 > math.MaxUint32 {
			return fmt.Errorf("--runs: %d runs from seed %d pass the last seed, %d", c.Runs, sc.Seed, uint32(math.MaxUint32))
		}
	}

	function := compose.Function{}.RunFunction
	if c.Function != "" {
		client, stop, err := dialFunction(ctx, c.Function)
		if err != nil {
			return err
		}
		defer stop()
		function = func(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
			return client.RunFunction(ctx, req)
		}
	}

	var results []*world.Result
	if len(scenarios) == 1 && c.Runs == 1 {
		results, err = c.playOne(ctx, s, scenarios[0], function)
	} else {
		results, err = c.playMany(ctx, s, scenarios, function)
	}
	if err != nil {
		return err
	}
	if c.Output == "json" {
		if err := printJSON(s.Out, results); err != nil {
			return err
		}
	}
	if failed := slices.DeleteFunc(slices.Clone(results), func(r *world.Result) bool { return r.Passed }); len(failed) > 0 {
		return fmt.Errorf("%d of %s failed", len(failed), report.Count(len(results), "run"))
	}
	return nil
}

// playOne plays one run, and shows all of it.
func (c *simulateCmd) playOne(ctx context.Context, s *streams, sc *scenario.Scenario, function crossplane.Function) ([]*world.Result, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var trace report.Trace
	number := 0
	result, err := world.Play(ctx, sc, world.Options{Function: function, OnPass: func(p *crossplane.Pass) {
		if number++; c.Trace {
			trace.Add(number, p)
		}
		if c.Dump != "" {
			if err := report.Dump(c.Dump, number, p); err != nil {
				abort(err)
			}
		}
	}})
	if cause := context.Cause(ctx); cause != nil {
		return nil, cause
	}
	if err != nil {
		return nil, err
	}
	if c.Plot != "" {
		if err := os.WriteFile(c.Plot, report.Plot(result), 0o644); err != nil {
			return nil, fmt.Errorf("--plot: %w", err)
		}
	}
	if c.Quiet {
		result.Timeline = nil
	}
	if c.Output == "text" {
		if trace.Timeline(s.Out, result); !c.Quiet {
			fmt.Fprintln(s.Out)
		}
		if err := report.Summary(s.Out, result); err != nil {
			return nil, err
		}
		fmt.Fprintln(s.Out)
		report.Verdict(s.Out, result)
	}
	return []*world.Result{result}, nil
}

// playMany plays each scenario with each seed, and shows how they fared.
func (c *simulateCmd) playMany(ctx context.Context, s *streams, scenarios []*scenario.Scenario, function crossplane.Function) ([]*world.Result, error) {
	results := make([]*world.Result, len(scenarios)*c.Runs)
	file, _ := s.Err.(*os.File)
	bar := progressbar.NewOptions(len(results),
		progressbar.OptionSetWriter(s.Err), progressbar.OptionSetVisibility(file != nil && term.IsTerminal(int(file.Fd()))),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range results {
		group.Go(func() error {
			sc := *scenarios[i/c.Runs]
			sc.Seed += uint32(i % c.Runs)
			result, err := world.Play(ctx, &sc, world.Options{Function: function})
			if err != nil {
				return err
			}
			// Thousands of timelines would fill the memory.
			if result.Samples = nil; c.Quiet || c.Output == "text" || (c.Runs > 1 && result.Passed) {
				result.Timeline = nil
			}
			results[i] = result
			return bar.Add(1)
		})
	}
	if err := errors.Join(group.Wait(), bar.Clear()); err != nil {
		return nil, err
	}
	if c.Output == "text" {
		for runs := range slices.Chunk(results, c.Runs) {
			if err := report.Runs(s.Out, runs); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}
