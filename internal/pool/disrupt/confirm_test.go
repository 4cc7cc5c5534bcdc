package disrupt_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestReadBack(t *testing.T) {
	cases := map[string]struct {
		reason     string
		wait, want stored.Wait
	}{
		"AtOnce": {
			"A cluster whose caches keep up waits for nothing.",
			stored.Wait{Since: ago(time.Second)}, stored.Wait{Since: ago(time.Second), Until: ago(time.Second)},
		},
		"Lagging": {
			"A plan waits three times as long as it took to be read back.",
			stored.Wait{Since: ago(5 * time.Second)}, stored.Wait{Since: ago(5 * time.Second), Until: in(10 * time.Second)},
		},
		"LongestLag": {
			"No plan waits for more than twice the lag that caches may have.",
			stored.Wait{Since: ago(time.Minute)}, stored.Wait{Since: ago(time.Minute), Until: in(2*view.CacheLag - time.Minute)},
		},
		"ReadAgain": {
			"Only the first reading measures the lag, or the end would keep receding.",
			stored.Wait{Since: ago(time.Minute), Until: in(time.Second)}, stored.Wait{Since: ago(time.Minute), Until: in(time.Second)},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { pooltest.Check(t, tc.reason, tc.want, disrupt.ReadBack(tc.wait, now)) })
	}
}

// TestStaleView follows a plan from when it is written until it is acted on or forgotten.
func TestStaleView(t *testing.T) {
	// A mark is what is stored of one machine's verdict.
	type mark struct {
		Plan      stored.Plan
		Leaving   reason.Cause
		Wait      stored.Wait
		Withdrawn stored.Stamp
	}
	withdrawn := func(d time.Duration) trait {
		return all(pooltest.Planned(reason.ScaleDown), record(func(r *stored.Record) { r.Withdrawn = ago(d) }))
	}
	sure, fresh, lagging := confirmed(reason.ScaleDown), stored.Wait{Since: ago(0)}, stored.Wait{Since: ago(5 * time.Second)}
	cases := map[string]struct {
		reason string
		args   pass
		want   []mark
		// wake is how soon the pool asks to be looked at again, or zero.
		wake time.Duration
	}{
		"WrittenFirst": {
			reason: "A disruption is only written in the pass that first wants it.",
			args:   pass{pool: poolOf(0, plain)},
			want:   []mark{{Plan: "ScaleDown", Wait: fresh}}, wake: time.Second,
		},
		"ReadBackAtOnce": {
			reason: "It starts in the pass that reads it back, if no other could have come between.",
			args:   pass{pool: poolOf(0, sure)},
			want:   []mark{{Leaving: reason.ScaleDown}},
		},
		"ReadBackLate": {
			reason: "Under a lag it waits until every run of passes has had its turn.",
			args:   pass{pool: poolOf(0, planned(reason.ScaleDown, lagging))},
			want:   []mark{{Plan: "ScaleDown", Wait: stored.Wait{Since: lagging.Since, Until: in(10 * time.Second)}}}, wake: 10 * time.Second,
		},
		"BatchWaitsOnce": {
			reason: "Plans that were written together start together when the wait ends.",
			args:   pass{pool: poolOf(0, times(2, planned(reason.ScaleDown, stored.Wait{Since: ago(15 * time.Second), Until: ago(0)}))...)},
			want:   []mark{{Leaving: reason.ScaleDown}, {Leaving: reason.ScaleDown}},
		},
		"EarlierRelease": {
			reason: "A plan that was written without a wait is not lost in an upgrade.",
			args:   pass{pool: poolOf(0, pooltest.Planned(reason.ScaleDown))},
			want:   []mark{{Leaving: reason.ScaleDown}},
		},
		"NoNode": {
			reason: "A machine that has no Node takes nothing down, and waits neither for the lag nor for others.",
			args: pass{pool: poolOf(0, all(joining, planned(reason.ScaleDown, lagging), func(a *unbounded.Allocation, _ *kube.Node) {
				a.Status.ProviderID, a.Status.NodeRef.Name = "", ""
			}), removeFirst)},
			want: []mark{{Leaving: reason.ScaleDown}, {Plan: "ScaleDown", Wait: fresh}}, wake: time.Second,
		},
		"AnyCauseToLeave": {
			reason: "A machine that was to leave for one cause needs no new plan for another.",
			args:   pass{pool: poolOf(0, confirmed(reason.Consolidation))},
			want:   []mark{{Leaving: reason.ScaleDown}},
		},
		"NotListed": {
			reason: "A plan that no cache shows has not been read back, and its wait does not start again.",
			args:   pass{pool: poolOf(0, planned(reason.ScaleDown, lagging)).with(func(v *view.View) { v.Allocations[0].Listed = false })},
			want:   []mark{{Plan: "ScaleDown", Wait: lagging}}, wake: time.Second,
		},
		"Withdrawn": {
			reason: "A plan that is no longer wanted may have been acted on, so it stays and nothing else starts.",
			args:   pass{pool: poolOf(1, sure, all(removeFirst, sure))},
			want:   []mark{{Plan: "ScaleDown", Withdrawn: ago(0)}, {Plan: "ScaleDown", Wait: stored.Wait{Since: ago(time.Second), Until: ago(time.Second)}}},
			wake:   view.CacheLag,
		},
		"StillWithdrawn": {
			reason: "It stays for as long as a cache may lag.",
			args:   pass{pool: poolOf(1, withdrawn(view.CacheLag-time.Second))},
			want:   []mark{{Plan: "ScaleDown", Withdrawn: ago(view.CacheLag - time.Second)}}, wake: time.Second,
		},
		"Forgotten": {
			reason: "Then it is forgotten, and other plans start.",
			args:   pass{pool: poolOf(1, withdrawn(view.CacheLag), sure)},
			want:   []mark{{}, {Leaving: reason.ScaleDown}},
		},
		"WantedAgain": {
			reason: "A withdrawn plan confirms nothing: it is written anew.",
			args:   pass{pool: poolOf(0, withdrawn(time.Minute))},
			want:   []mark{{Plan: "ScaleDown", Wait: fresh, Withdrawn: ago(time.Minute)}}, wake: time.Second,
		},
		"AnotherKindOfPlan": {
			reason: "A planned operation does not confirm a decision to leave, and counts as withdrawn.",
			args:   pass{pool: poolOf(0, confirmed(stored.PlanOperation("kernel")))},
			want:   []mark{{Plan: "ScaleDown", Wait: fresh, Withdrawn: ago(0)}}, wake: time.Second,
		},
		"CarriedOut": {
			reason: "The plan of an operation that is known to have begun is not withdrawn, and holds nothing up.",
			args:   pass{pool: poolOf(1, confirmed(stored.PlanOperation("kernel"))), operations: machine.Changes[machine.Operation]{0: {PlanDone: true}}},
			want:   []mark{{}},
		},
		"LeavingIsFinal": {
			reason: "A machine that has begun to leave is not taken back when the pool needs it again.",
			args:   pass{pool: poolOf(1, all(sure, pooltest.Leaving(reason.ScaleDown)))},
			want:   []mark{{Leaving: reason.ScaleDown}},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, grants, fleet := tc.args.run(t)
			var got []mark
			for _, m := range fleet {
				got = append(got, mark{m.Verdict.Plan, m.Verdict.Leaving, m.Verdict.Wait, m.Verdict.Withdrawn})
			}
			pooltest.Check(t, tc.reason, tc.want, got)
			pooltest.Check(t, "The pool is looked at again when a wait ends.", tc.wake, max(grants.Notes.Wake.Sub(now), 0))
		})
	}
}
