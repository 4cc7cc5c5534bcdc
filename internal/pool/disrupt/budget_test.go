package disrupt_test

import (
	"slices"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestSurge(t *testing.T) {
	percent := func(n int) change {
		return func(v *view.View) { v.Spec.MaxSurge = view.Budget{Value: n, Percent: true} }
	}
	slow := draining(reason.ScaleDown, 6*time.Minute)
	held := func(a *unbounded.Allocation, _ *kube.Node) {
		a.Status.Conditions = append(a.Status.Conditions, unbounded.Condition{Type: unbounded.ConditionReleased, Status: unbounded.False, Reason: "ProviderConflict"})
	}
	cases := map[string]struct {
		reason  string
		pool    sketch
		noSurge bool
		atLeast placement.Resources
		// want is how many of ten launches of 8 CPUs fit.
		want int
	}{
		"SizePlusSurge":   {reason: "A pool may hold its size plus maxSurge.", pool: poolOf(3, plain), want: 3},
		"WithoutSurge":    {reason: "At a quota it may hold only its size.", pool: poolOf(3, plain), noSurge: true, want: 2},
		"PercentRoundsUp": {reason: "A surge of 1% is still a machine.", pool: poolOf(3).with(percent(1)), want: 4},
		"ZeroPercent":     {reason: "One of 0% is none.", pool: poolOf(3).with(percent(0)), want: 3},
		"DrainingCounts":  {reason: "A leaving machine takes up room.", pool: poolOf(1, plain, draining(reason.ScaleDown, 4*time.Minute))},
		"SlowScaleDown":   {reason: "After five minutes a scale-down's drain holds up no growth.", pool: poolOf(1, plain, slow), want: 1},
		"SlowRollout":     {reason: "A rollout's drain is never excused.", pool: poolOf(1, plain, draining(reason.Outdated, time.Hour))},
		"NoRatchet":       {reason: "No more slow drains are excused than the pool's size.", pool: poolOf(1, plain, slow, slow)},
		"Held":            {reason: "A held machine counts toward cost and limits only.", pool: poolOf(1, plain, held), want: 1},
		"Capacity":        {reason: "One machine of surge is the pool's largest.", pool: poolOf(0, plain).with(cores(32)), want: 4},
		"UnseenMayBeLarger": {
			reason: "Each launch counts as large as another pass may have made it.",
			pool:   poolOf(0, plain).with(cores(32)), atLeast: placement.Resources{"cpu": 16000}, want: 2,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			i := tc.pool.read()
			b := disrupt.NewBudget(i.View.Spec, i.Size, i.Fleet)
			if tc.noSurge {
				b = b.WithoutSurge()
			}
			pooltest.Check(t, tc.reason, tc.want, b.Fits(slices.Repeat(i.View.Catalog.Candidates[:1], 10), tc.atLeast))
			pooltest.Check(t, "The pool is full when nothing fits.", tc.want == 0, b.Full())
		})
	}
}

func TestReady(t *testing.T) {
	cases := map[string]struct {
		reason       string
		args         pass
		dipped, want bool
	}{
		"AtSize":   {reason: "A pool is ready with its size ready.", args: pass{pool: poolOf(1, plain, joining)}, want: true},
		"Short":    {reason: "maxUnavailable excuses nothing but a dip.", args: pass{pool: poolOf(2, plain, joining).with(unavailable(1))}},
		"Dipped":   {reason: "A rollout within its budget keeps the pool ready.", args: pass{pool: poolOf(2, plain).with(unavailable(1))}, dipped: true, want: true},
		"TooDeep":  {reason: "Past that budget it does not.", args: pass{pool: poolOf(3, plain).with(unavailable(1))}, dipped: true},
		"Operated": {reason: "A machine that an operation has taken down still counts.", args: pass{pool: poolOf(1, broken(0)), operations: operated(0, false)}, want: true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			i := tc.args.pool.read()
			pooltest.Check(t, tc.reason, tc.want, disrupt.NewBudget(i.View.Spec, i.Size, i.Fleet).Ready(tc.args.operations.On(i.Fleet), tc.dipped))
		})
	}
}
