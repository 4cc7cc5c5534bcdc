package preview

import (
	"context"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/compose"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/tree"
)

// surveyed completes a pool that is only to be looked at. It returns nil for a composite of
// another's kind and Composition, unless it once was a pool.
func (l *loader) surveyed(p *Pool) *Pool {
	var err error
	if p.pipeline, err = l.pipelineOf(p.composite, p.request.Position); err != nil {
		p.pipeline = l.pipelines[p.kind()][0]
	}
	named := machinery(p.composite, "compositionRef", "name").GetStringValue() != ""
	p.guessed = err != nil || !l.serves(p.composite) || (named && p.pipeline.document.Object == nil)
	if !l.serves(p.composite) && p.kind() != kindPool && tree.Text(p.Status(), "selector") == "" {
		return nil
	}
	return p
}

// Composite returns the pool's object.
func (p *Pool) Composite() *structpb.Struct { return p.composite }

// SpecPath returns where the composite holds the request, or nil if an earlier step computes it.
func (p *Pool) SpecPath() []string {
	if p.pipeline.contextKey() != "" {
		return nil
	}
	return p.pipeline.specPath()
}

// Status returns the part of the composite that the function writes.
func (p *Pool) Status() *structpb.Struct { return tree.Sub(p.composite, p.pipeline.statusPath()...) }

// Composition returns the name of the pool's Composition, or "".
func (p *Pool) Composition() string {
	return machinery(p.composite, "compositionRef", "name").GetStringValue()
}

// Guessed reports whether the pool's Composition is not at hand, or lacks the function's step.
func (p *Pool) Guessed() bool { return p.guessed }

// Inspect describes the pool's machines, given the objects that were loaded with it.
func (p *Pool) Inspect(ctx context.Context, now time.Time) (report.Inspection, error) {
	require := func(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
		return &fnv1.RunFunctionResponse{Requirements: compose.Require(req, now), Context: req.GetContext()}, nil
	}
	c := p.newCluster(require, nil, now.UTC())
	pass := c.Call(ctx, c.Now, c.Get(p.key()))
	if pass.Err != nil {
		return report.Inspection{}, p.explain(pass)
	}
	return compose.Inspect(pass.Request, now, !p.suspended() && !p.guessed), nil
}

// suspended reports whether Crossplane has been told to leave the pool alone.
func (p *Pool) suspended() bool {
	return tree.Text(p.composite, "metadata", "annotations", "crossplane.io/paused") == "true"
}
