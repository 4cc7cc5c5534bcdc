package inspect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kubeapi"
	"github.com/function-machines/function-machines/internal/manifest"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/preview"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Status is all that is known of one pool.
type Status struct {
	Summary
	// Rollout is nil while every machine is up to date.
	Rollout    *Rollout                  `json:"rollout,omitempty"`
	Operations []v1beta1.OperationStatus `json:"operations,omitempty"`
	// Choices say how the pool stands with the optional parts of its request.
	Choices    []string             `json:"choices,omitempty"`
	Machines   []report.Machine     `json:"machines"`
	Failures   []report.Failure     `json:"failedLaunches,omitempty"`
	Waits      []Wait               `json:"waits"`
	Conditions unbounded.Conditions `json:"conditions,omitempty"`
	Notes      []string             `json:"notes,omitempty"`

	// Spec is nil if the request cannot be read, or the platform's defaults are not known.
	Spec *view.Spec `json:"-"`
	// Stalls say what each waiting entry of operations waits for.
	Stalls map[string]report.Stall `json:"-"`
	// Objects are the allocations, Nodes and others that were read.
	Objects []manifest.Document `json:"-"`
}

// A Rollout is how far the replacement of machines has come.
type Rollout struct {
	// Updated machines are up to date, and Outdated ones are yet to leave.
	Updated  int32  `json:"updated"`
	Outdated int32  `json:"outdated"`
	Reason   string `json:"reason"`
	Message  string `json:"message,omitempty"`
	// RolloutStatus is nil unless it has steps or an order, or is halted by deaths.
	*v1beta1.RolloutStatus
}

// Options say how a pool is looked at.
type Options struct {
	Now time.Time
	// Export is set if the source may lack objects that the cluster has.
	Export bool
	Shell  Shell
}

// Status reads the pool's machines, and the pods that hold up their drains.
func (x *Index) Status(ctx context.Context, p *Pool, o Options) (*Status, error) {
	noted := len(x.Notes)
	s, err := x.Machines(ctx, p, o)
	if err != nil {
		return nil, err
	}
	if c := p.Conditions.Get(v1beta1.ConditionMachinesUpToDate); c.Status == unbounded.False {
		s.Rollout = &Rollout{Updated: s.UpdatedReplicas, Outdated: s.Replicas - s.UpdatedReplicas, Reason: c.Reason, Message: c.Message, RolloutStatus: p.Reported.Rollout}
	}
	pods, err := x.blockers(ctx, s, o)
	if err != nil {
		return nil, err
	}
	if p.Mirror() {
		o.Shell.Flags = append(slices.Clone(o.Shell.Flags), "--namespace="+p.Meta.Namespace)
	}
	s.Waits = adviser{pool: p, name: x.nameOf(p), status: s, Shell: o.Shell, blind: len(x.Notes) > noted}.waits(pods)
	s.Notes = append(s.Notes, x.Notes[noted:]...)
	return s, nil
}

// nameOf returns the shortest name that Find takes for this pool alone.
func (x *Index) nameOf(p *Pool) string {
	if slices.ContainsFunc(x.Pools, func(q *Pool) bool {
		return q != p && (q.Meta.Name == p.Meta.Name || (q.Claim != nil && q.Claim.Name == p.Meta.Name))
	}) {
		return p.ref()
	}
	return p.Meta.Name
}

// Machines is Status without the waits.
func (x *Index) Machines(ctx context.Context, p *Pool, o Options) (*Status, error) {
	if p.Mirror() {
		return p.mirrored(), nil
	}
	selector := stored.Selector(p.ID())
	if p.Reported.Replicas == 0 {
		// It may stand aside for the machines of an earlier pool.
		selector = v1beta1.LabelPool
	}
	objects, err := x.objects(ctx, selector)
	if err != nil {
		return nil, err
	}
	loaded, err := preview.Scope{Survey: true, Pool: p.Meta.Name}.Load(slices.Concat(x.documents, objects))
	if err != nil {
		return nil, err
	}
	whole := loaded[slices.IndexFunc(loaded, func(l *preview.Pool) bool {
		return l.Composite() == p.Composite()
	})]
	if o.Export {
		if err := whole.CheckComplete(); err != nil {
			return nil, err
		}
	}
	seen, err := whole.Inspect(ctx, o.Now)
	if err != nil {
		return nil, err
	}
	s := &Status{
		Summary: p.Summary(), Operations: p.Reported.Operations, Machines: append([]report.Machine{}, seen.Machines...), Failures: seen.Failures,
		Choices: seen.Choices, Conditions: p.Conditions, Notes: slices.Clone(x.Notes), Spec: seen.Spec, Stalls: seen.Stalls, Objects: objects,
	}
	switch {
	case p.Guessed():
		s.Spec = nil
		s.Notes = append(s.Notes, fmt.Sprintf("The Composition %s is not at hand, or has no step of function-machines. Platform defaults are not known, "+
			"and machines are shown as they were last decided.", p.Composition()))
	case seen.Spec == nil:
		s.Notes = append(s.Notes, "The request cannot be read here, so machines are shown as they were last decided.")
	}
	return s, nil
}

// ExportedAt returns the latest time that the documents tell of. The export was made no earlier.
func ExportedAt(documents kubeapi.Export) (latest time.Time) {
	note := func(written string) {
		if t, err := time.Parse(time.RFC3339, written); err == nil && t.After(latest) {
			latest = t
		}
	}
	for _, d := range documents {
		note(tree.Text(d.Object, "metadata", "creationTimestamp"))
		for _, item := range slices.Concat(tree.Items(d.Object, "status", "conditions"), tree.Items(d.Object, "status", "offerings")) {
			for _, field := range []string{"lastTransitionTime", "lastHeartbeatTime", "observedAt"} {
				note(tree.Text(item.GetStructValue(), field))
			}
		}
	}
	return latest
}
