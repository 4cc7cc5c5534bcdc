package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/tree"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Summary is one line of a list of pools.
type Summary struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// ID is the value of the label that its objects carry.
	ID string `json:"id"`
	// Claim is a namespace and a name.
	Claim  string `json:"claim,omitempty"`
	Tenant string `json:"tenant,omitempty"`
	// Size is a number of machines, or amounts of capacity.
	Size                string              `json:"size"`
	Replicas            int32               `json:"replicas"`
	ReadyReplicas       int32               `json:"readyReplicas"`
	UpdatedReplicas     int32               `json:"updatedReplicas"`
	SpotReplicas        int32               `json:"spotReplicas"`
	TerminatingReplicas int32               `json:"terminatingReplicas"`
	HourlyCost          *v1beta1.HourlyCost `json:"hourlyCost,omitempty"`
	Created             time.Time           `json:"created,omitzero"`
	ExpiresAt           string              `json:"expiresAt,omitempty"`
	// Problem is the worst thing that is wrong, if anything is.
	Problem *Problem `json:"problem,omitempty"`
}

// A Problem is a reason, and what the pool says of it.
type Problem struct {
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// Reasons for which the function is not called, and so cannot give a reason itself.
const (
	reasonNotReconciled    = "NotReconciled"
	reasonNotSynced        = "NotSynced"
	reasonCrossplanePaused = "ReconcilePaused"
)

const annotationPaused = "crossplane.io/paused"

// Summary goes by what the pool last reported.
func (p *Pool) Summary() Summary {
	r := &p.Reported
	s := Summary{
		Name: p.Meta.Name, Kind: p.Resource.Kind, ID: p.ID(), Tenant: p.Meta.Labels[v1beta1.LabelTenant], Size: p.size(), Created: p.Meta.CreationTimestamp.UTC(),
		Replicas: r.Replicas, ReadyReplicas: r.ReadyReplicas, UpdatedReplicas: r.UpdatedReplicas, SpotReplicas: r.SpotReplicas,
		TerminatingReplicas: r.TerminatingReplicas, HourlyCost: r.HourlyCost, ExpiresAt: r.ExpiresAt,
	}
	if p.Claim != nil {
		s.Claim = p.Claim.Namespace + "/" + p.Claim.Name
	}
	if problems := p.problems(); len(problems) > 0 {
		s.Problem = &problems[0]
	}
	return s
}

func (p *Pool) size() string {
	var spec struct {
		Replicas    *int                 `json:"replicas"`
		Capacity    unbounded.Quantities `json:"capacity"`
		Autoscaling *v1beta1.Autoscaling `json:"autoscaling"`
	}
	if path := p.SpecPath(); path != nil {
		_ = structs.Decode(tree.Sub(p.Composite(), path...), &spec) // The function reports a size that it cannot read.
	}
	if spec.Replicas != nil {
		return strconv.Itoa(*spec.Replicas)
	}
	if a, chosen := spec.Autoscaling, p.Reported.DesiredReplicas; a != nil && a.MaxReplicas != nil && chosen != nil {
		return fmt.Sprintf("%d (%d-%d)", *chosen, *cmp.Or(a.MinReplicas, new(int32)), *a.MaxReplicas)
	}
	var amounts []string
	for _, name := range slices.Sorted(maps.Keys(spec.Capacity)) {
		amount := spec.Capacity[name]
		amounts = append(amounts, name+"="+amount.String())
	}
	return cmp.Or(strings.Join(amounts, ","), "unknown")
}

// Stalled says why Crossplane does not act on the pool, if it does not.
func (p *Pool) Stalled() *Problem {
	switch synced := p.Conditions.Get("Synced"); {
	case p.Meta.Flag(annotationPaused):
		return &Problem{reasonCrossplanePaused, "the pool is annotated " + annotationPaused + ", so nothing is launched, repaired or released"}
	case synced.Status == unbounded.False:
		return &Problem{reasonNotSynced, synced.Message}
	case p.Reported.Selector == "":
		return &Problem{reasonNotReconciled, "the function has not reported on this pool"}
	}
	return nil
}

// problems lists what is wrong, the worst first. Work that goes on by itself is not.
func (p *Pool) problems() (all []Problem) {
	if stalled := p.Stalled(); stalled != nil {
		all = append(all, *stalled)
	}
	add := func(conditionType, status string, reasons ...string) {
		c := p.Conditions.Get(conditionType)
		if c.Status == status && (reasons == nil || slices.Contains(reasons, c.Reason)) && !slices.ContainsFunc(all, func(q Problem) bool { return q.Reason == c.Reason }) {
			all = append(all, Problem{c.Reason, c.Message})
		}
	}
	add(v1beta1.ConditionNeedsOperator, unbounded.True)
	add(v1beta1.ConditionGranted, unbounded.False)
	add(v1beta1.ConditionCapacityAvailable, unbounded.Unknown)
	add(v1beta1.ConditionCapacityAvailable, unbounded.False)
	add(v1beta1.ConditionMachinesUpToDate, unbounded.False, report.ReasonRolloutHalted, report.ReasonRolloutBlocked)
	add(v1beta1.ConditionOperationsComplete, unbounded.False, report.ReasonOperationFailed, report.ReasonOperationRefused)
	add(v1beta1.ConditionMachinesHealthy, unbounded.False)
	add(v1beta1.ConditionScalingActive, unbounded.False)
	add(v1beta1.ConditionScalingActive, unbounded.True, report.ReasonPodsUnhelped, report.ReasonAtMaximum)
	add(v1beta1.ConditionMachinesUpToDate, unbounded.False, report.ReasonAwaitingApproval, report.ReasonPaused, report.ReasonDoNotDisrupt)
	add(v1beta1.ConditionCapacityAvailable, unbounded.True, placement.ReasonSpotFallback, placement.ReasonSpreadRelaxed, placement.ReasonTooMuchSpot, report.ReasonLifetimeEnded)
	return all
}
