package promise

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/tree"
)

// maxRestless is how many times the function may change its mind with nothing
// else astir. Every step of a machine's life soon has a controller answer it.
const maxRestless = 30

func (c *Checker) checkQuiet(v *view) {
	p := v.pass
	changed := p.Changed()
	// A pass that cannot yet see the last change only makes the same one again.
	informed := !slices.ContainsFunc(slices.Collect(maps.Values(p.Behind)), func(behind time.Duration) bool { return behind >= p.At.Sub(c.lastRestless) })
	if changed && informed && wantsChange(p) {
		// A window that opens or closes is news, like an edit.
		if open := v.open(v.now); open != c.wasOpen {
			c.wasOpen, c.restless = open, 0
		}
		c.lastRestless = p.At
		if c.restless++; c.restless == maxRestless && v.recent(c.upsets.disputed) {
			c.restless = 0
			c.waive(waiveDisputed)
		} else if c.restless == maxRestless {
			c.failf(Quiet, "restless", "%d passes have written although nothing else changed; the last to %s", maxRestless, p.Writes[0].Key)
		}
	}
	// A stale pass repeats what it has not seen done, so a few repeats are natural.
	results := p.Response.GetResults()
	if len(results) == 0 || changed || p.Err != nil {
		c.chatter = p.At
	} else if !c.chatter.IsZero() && p.At.Sub(c.chatter) > 2*crossplane.MaxLag && c.chattered {
		c.failf(Quiet, "chatter", "a pool that writes nothing keeps emitting the event %q", results[0].GetMessage())
	}
	c.chattered = len(results) > 0
}

// wantsChange reports whether a pass asked for something other than what it saw.
// One that repeats a stale view writes too, but no function could tell.
func wantsChange(p *crossplane.Pass) bool {
	status := func(xr *structpb.Struct) *structpb.Struct {
		return tree.With(tree.Sub(xr, "status"), nil, "conditions")
	}
	// The status reports on the allocations, and so repeats a stale view of them.
	_, derived := p.Behind[kindAllocation]
	if !derived && !tree.Equal(status(p.Composite.Body), status(p.Response.GetDesired().GetComposite().GetResource())) {
		return true
	}
	return slices.ContainsFunc(p.Writes, func(w crossplane.Write) bool {
		switch seen := p.Seen[w.Key]; w.Verb {
		case crossplane.VerbApply:
			return seen == nil || w.New == nil || !tree.Equal(tree.Sub(seen.Body, "spec"), tree.Sub(w.New.Body, "spec")) ||
				!tree.Equal(tree.Sub(seen.Body, "metadata", "labels"), tree.Sub(w.New.Body, "metadata", "labels")) ||
				!tree.Equal(tree.Sub(seen.Body, "metadata", "annotations"), tree.Sub(w.New.Body, "metadata", "annotations"))
		case crossplane.VerbConditions:
			saw := crossplane.Conditions(p.Composite)
			return !derived && slices.ContainsFunc(crossplane.Conditions(w.New), func(c crossplane.Condition) bool { return !slices.Contains(saw, c) })
		default:
			return w.Verb == crossplane.VerbDelete
		}
	})
}

// Repeat sends a pass's last request again, with its lists in another order, and
// wants the same response.
func (c *Checker) Repeat(ctx context.Context, p *crossplane.Pass, function crossplane.Function, r *rand.Rand) {
	if p.Response == nil {
		return
	}
	req := p.Request
	again, err := function(ctx, &fnv1.RunFunctionRequest{
		Meta: req.GetMeta(), Observed: req.GetObserved(), Desired: &fnv1.State{}, Input: req.GetInput(), Context: req.GetContext(),
		RequiredResources: shuffled(req.GetRequiredResources(), r),
		ExtraResources:    shuffled(req.GetExtraResources(), r), //nolint:staticcheck // Every version of Crossplane still answers it.
	})
	if ctx.Err() == nil && (err != nil || !sameResponse(p.Response, again)) {
		c.failf(Quiet, "nondeterministic", "the same request, with its lists in another order, got another response")
	}
}

func shuffled(answers map[string]*fnv1.Resources, r *rand.Rand) map[string]*fnv1.Resources {
	if answers == nil {
		return nil
	}
	out := make(map[string]*fnv1.Resources, len(answers))
	for _, name := range slices.Sorted(maps.Keys(answers)) {
		items := slices.Clone(answers[name].GetItems())
		r.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		out[name] = &fnv1.Resources{Items: items}
	}
	return out
}

// sameResponse is proto.Equal, but spares the bulky desired state its reflection.
func sameResponse(a, b *fnv1.RunFunctionResponse) bool {
	sameResource := func(a, b *fnv1.Resource) bool {
		return a.GetReady() == b.GetReady() && tree.Equal(a.GetResource(), b.GetResource())
	}
	rest := func(r *fnv1.RunFunctionResponse) proto.Message {
		return &fnv1.RunFunctionResponse{Meta: r.GetMeta(), Results: r.GetResults(), Context: r.GetContext(), Requirements: r.GetRequirements(), Conditions: r.GetConditions()}
	}
	return sameResource(a.GetDesired().GetComposite(), b.GetDesired().GetComposite()) &&
		maps.EqualFunc(a.GetDesired().GetResources(), b.GetDesired().GetResources(), sameResource) && proto.Equal(rest(a), rest(b))
}
