package disrupt_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/size"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

type (
	trait  = pooltest.Trait
	change = func(*view.View)
)

var (
	now   = pooltest.Now
	plain = pooltest.Plain
	all   = pooltest.All
)

var ago = pooltest.StampAgo

func in(d time.Duration) stored.Stamp { return stored.StampOf(now.Add(d)) }

// A sketch adds this stage's ways to run it.
type sketch struct{ pooltest.Sketch }

func poolOf(n int64, machines ...trait) sketch { return sketch{pooltest.Sketched(n, machines...)} }
func (s sketch) with(changes ...change) sketch { return sketch{s.With(changes...)} }

var (
	times     = pooltest.Times
	remembers = pooltest.Remembers
	record    = pooltest.Records
	offering  = pooltest.Listing
	sells     = pooltest.Sells
	bought    = pooltest.Bought
	key       = pooltest.Key
	surge     = pooltest.Surge
	limit     = pooltest.Limit
	cores     = pooltest.Cores
	capped    = pooltest.Capped
	allSpot   = pooltest.AllSpot
	unchanged = pooltest.Watch
)

var (
	old         = trait(pooltest.Old)
	cordoned    = trait(pooltest.Cordoned)
	joining     = trait(pooltest.Joining)
	protected   = pooltest.Flagged(v1beta1.AnnotationDoNotDisrupt)
	replace     = pooltest.Flagged(v1beta1.AnnotationReplace)
	removeFirst = pooltest.Flagged(v1beta1.AnnotationRemoveFirst)
	doNotRepair = pooltest.Flagged(v1beta1.AnnotationDoNotRepair)
)

func unavailable(n int) change {
	return func(v *view.View) { v.Spec.MaxUnavailable = view.Budget{Value: n} }
}
func paused(v *view.View) { v.Spec.Paused = true }

// atNight has a window that is shut now.
func atNight(v *view.View) {
	v.Spec.Windows = []view.Window{{Schedule: "0 1 * * *", Duration: time.Hour}}
}

// unhealthy has had that status of Ready for so long, by the pool's own sighting.
func unhealthy(status string, d time.Duration) trait {
	return all(
		func(_ *unbounded.Allocation, n *kube.Node) { n.Status.Conditions[0].Status = status },
		record(func(r *stored.Record) { r.Unhealthy = map[string]stored.Stamp{kube.ConditionReady: ago(d)} }),
	)
}

func broken(d time.Duration) trait { return unhealthy(unbounded.False, d) }
func silent(d time.Duration) trait { return unhealthy(unbounded.Unknown, d) }

// planned has a plan that was written with that wait.
func planned[P ~string](plan P, w stored.Wait) trait {
	return all(pooltest.Annotated(v1beta1.AnnotationPlanned, string(plan)), record(func(r *stored.Record) { r.Wait = w }))
}

// confirmed has a plan that is read back at once, and so waits no longer.
func confirmed[P ~string](plan P) trait { return planned(plan, stored.Wait{Since: ago(time.Second)}) }

// draining has been leaving for so long.
func draining(cause reason.Cause, d time.Duration) trait {
	return all(pooltest.Leaving(cause), record(func(r *stored.Record) { r.Leaving, r.Draining = ago(d), ago(d) }))
}

// inputs are what the stages before this one return.
type inputs struct {
	View   *view.View
	Memory *stored.Recalled
	Fleet  machine.Fleet
	Size   size.Size
}

func (s sketch) read() inputs {
	v := s.View().Surveyed()
	memory := stored.Recall(v)
	fleet, _ := machine.Join(v)
	return inputs{v, memory, fleet, size.Of(v, memory, fleet)}
}

// A pass is a pool, and what the other stages make of it.
type pass struct {
	pool sketch
	// supply changes one in which nothing has failed.
	supply     func(*disrupt.Supply)
	entries    []disrupt.Entry
	operations machine.Changes[machine.Operation]
}

// run returns the decisions of both steps and the fleet that has them. It checks that
// neither step changes its inputs.
func (p pass) run(t *testing.T) (disrupt.Repairs, disrupt.Grants, machine.Fleet) {
	t.Helper()
	i := p.pool.read()
	i.Fleet = p.operations.On(i.Fleet)
	defer unchanged(t, i, p.entries)()
	repairs := disrupt.Involuntary(i.View, i.Memory, i.Fleet, i.Size)

	repaired := repairs.Verdicts.On(i.Fleet)
	pace := disrupt.Paced(i.View, i.Memory, repaired, i.Size)
	fleet := pace.Verdicts.On(repaired)
	defer unchanged(t, repaired, fleet)()
	supply := disrupt.Supply{Limits: placement.Limits{}, Batch: 10, MayProbe: true, BackedOff: true}
	if p.supply != nil {
		p.supply(&supply)
	}
	before := fmt.Sprint(supply)
	grants := disrupt.Voluntary(i.View, i.Memory, fleet, i.Size, repairs.Gate, pace, supply, p.entries)
	pooltest.Check(t, "The supply is left as it was.", before, fmt.Sprint(supply))
	return repairs, grants, grants.Verdicts.On(fleet)
}

type (
	plans    = map[int]stored.Plan
	causes   = map[int]reason.Cause
	refusals = map[int]reason.Refusal
)

// An outcome is what a pass grants, by the machines' numbers.
type outcome struct {
	// Planned are wanted and not yet acted on, and Leaving begin to leave in this pass.
	Planned plans
	Leaving causes
	// Refused are the refusals other than for a plan that is yet to be read back.
	Refused refusals
	// Swaps read "0 for offering, cause".
	Swaps                    []string
	Starts                   []disrupt.Start
	Waiting                  map[string]reason.Refusal
	Dipped, AtQuota, NoSurge bool
	Paused                   placement.Resources
}

type grantCases map[string]struct {
	reason string
	args   pass
	want   outcome
}

func (cases grantCases) run(t *testing.T) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, g, fleet := tc.args.run(t)
			got := outcome{
				Planned: plans{}, Leaving: causes{}, Refused: refusals{},
				Starts: g.Starts, Waiting: g.Waiting, Dipped: g.Dipped, AtQuota: g.AtQuota, NoSurge: g.NoSurge, Paused: g.Paused,
			}
			for _, m := range fleet {
				v := m.Verdict
				if v.Proposed != "" {
					got.Planned[m.Seq] = v.Plan
				}
				if v.Leaving != "" && m.Object.Meta.Annotations[v1beta1.AnnotationLeaving] == "" {
					got.Leaving[m.Seq] = v.Leaving
				}
				if v.Refusal != reason.Granted && v.Refusal != reason.Unconfirmed {
					got.Refused[m.Seq] = v.Refusal
				}
			}
			for _, s := range g.Swaps {
				got.Swaps = append(got.Swaps, fmt.Sprintf("%d for %s, %s", s.Of.Seq, s.With.Offering, s.Of.Cause))
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

// operated is a machine that an entry of operations is draining.
func operated(seq int, blocked bool) machine.Changes[machine.Operation] {
	return machine.Changes[machine.Operation]{
		seq: {Assignment: stored.Assignment{Entry: "kernel"}, Entry: "kernel", Step: machine.StepDraining, Down: true, Blocked: blocked},
	}
}
