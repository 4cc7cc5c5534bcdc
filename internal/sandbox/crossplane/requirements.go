package crossplane

import (
	"context"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/tree"
)

const maxCalls = 6

// capabilities are those that Crossplane 2.4 lists.
var capabilities = []fnv1.Capability{
	fnv1.Capability_CAPABILITY_CAPABILITIES,
	fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES,
	fnv1.Capability_CAPABILITY_CREDENTIALS,
	fnv1.Capability_CAPABILITY_CONDITIONS,
	fnv1.Capability_CAPABILITY_REQUIRED_SCHEMAS,
}

type (
	selectors = map[string]*fnv1.ResourceSelector
	answers   map[string][]*Object
)

// call runs the function until it has seen all that it requires.
func (c *Crossplane) call(ctx context.Context, xr *composite, p *Pass, observed map[string]*Object) error {
	if c.FunctionDown {
		return ErrFunctionDown
	}
	state := &fnv1.State{Composite: &fnv1.Resource{Resource: p.Composite.Body}, Resources: make(map[string]*fnv1.Resource, len(observed))}
	for name, o := range observed {
		state.Resources[name] = &fnv1.Resource{Resource: o.Body}
	}
	meta := &fnv1.RequestMeta{Tag: c.now.Format(time.RFC3339)}
	if !c.V1 {
		meta.Capabilities = capabilities
	}
	// The context carries the virtual time, to a function in any process.
	pipeline := tree.With(c.PipelineContext, structpb.NewStringValue(c.now.Format(time.RFC3339)), v1beta1.ContextKeyNow)

	seeded := c.fetch(xr.required)
	required, extra := seeded, answers{}
	var previous *fnv1.Requirements
	for p.Calls < maxCalls {
		p.Calls++
		p.Request = &fnv1.RunFunctionRequest{
			Meta: meta, Observed: state, Desired: &fnv1.State{}, Input: c.Input, Context: pipeline,
			RequiredResources: required.resources(),
			ExtraResources:    extra.resources(),
		}
		var err error
		if p.Response, err = c.Function(ctx, p.Request); err != nil {
			p.Response = nil
			return &CallError{Cause: err}
		}
		if err := fatal(p.Response); err != nil {
			return err
		}

		wanted := p.Response.GetRequirements()
		nextRequired, nextExtra := maps.Clone(seeded), c.fetch(extraSelectors(wanted))
		if !c.V1 {
			maps.Copy(nextRequired, c.fetch(wanted.GetResources()))
		}
		sawAll := !c.V1 && p.Calls == 1 && required.equal(nextRequired) && extra.equal(nextExtra)
		if sawAll || proto.Equal(wanted, previous) {
			p.see(observed, required, extra)
			return nil
		}
		previous, required, extra, pipeline = wanted, nextRequired, nextExtra, p.Response.GetContext()
	}
	return ErrUnstable
}

func extraSelectors(r *fnv1.Requirements) selectors {
	return r.GetExtraResources() //nolint:staticcheck // Every version of Crossplane still answers it.
}

func fatal(rsp *fnv1.RunFunctionResponse) error {
	for _, r := range rsp.GetResults() {
		if r.GetSeverity() == fnv1.Severity_SEVERITY_FATAL {
			return &FatalError{Message: r.GetMessage()}
		}
	}
	return nil
}

// remembered returns the requirements that seed the next pass and are watched.
func (c *Crossplane) remembered(r *fnv1.Requirements) selectors {
	if c.V1 {
		return nil
	}
	all := selectors{}
	maps.Copy(all, extraSelectors(r))
	maps.Copy(all, r.GetResources())
	return all
}

// fetch answers requirements from the caches. One with no match is present
// and empty.
func (c *Crossplane) fetch(wanted selectors) answers {
	out := make(answers, len(wanted))
	for name, sel := range wanted {
		if c.Unanswered[sel.GetKind()] {
			continue
		}
		var found []*Object
		for _, o := range c.cache(sel.GetKind()).list() {
			if selects(sel, o) {
				found = append(found, o)
			}
		}
		out[name] = found
	}
	return out
}

func (a answers) equal(b answers) bool { return maps.EqualFunc(a, b, slices.Equal[[]*Object]) }

func (a answers) resources() map[string]*fnv1.Resources {
	if len(a) == 0 {
		return nil
	}
	out := make(map[string]*fnv1.Resources, len(a))
	for name, objects := range a {
		items := make([]*fnv1.Resource, len(objects))
		for i, o := range objects {
			items[i] = &fnv1.Resource{Resource: o.Body}
		}
		out[name] = &fnv1.Resources{Items: items}
	}
	return out
}

// see records what the last request held.
func (p *Pass) see(observed map[string]*Object, required, extra answers) {
	for _, given := range []answers{required, extra} {
		for _, objects := range given {
			for _, o := range objects {
				p.Seen[o.Key] = o
			}
		}
	}
	for _, o := range observed {
		p.Seen[o.Key] = o
	}
	for name := range p.Response.GetRequirements().GetResources() {
		_, ok := required[name]
		p.Unanswered = p.Unanswered || !ok
	}
	for name := range extraSelectors(p.Response.GetRequirements()) {
		_, ok := extra[name]
		p.Unanswered = p.Unanswered || !ok
	}
}

// desiredStatus returns the status that the function wants for the composite.
func (p *Pass) desiredStatus() *structpb.Struct {
	return tree.Sub(p.Response.GetDesired().GetComposite().GetResource(), "status")
}
