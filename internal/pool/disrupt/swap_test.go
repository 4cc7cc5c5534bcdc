package disrupt_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

var (
	dear          = trait(pooltest.Costly)
	consolidating = func(v *view.View) { v.Spec.Policy.MinSavingsPercent = 15 }
	overZones     = func(v *view.View) { v.Spec.Policy.Spread = []placement.Spread{{Key: unbounded.LabelZone, MaxSkew: 1}} }
)

// replacing was launched to take the place of that machine.
func replacing(seq int, cause reason.Cause) trait {
	return record(func(r *stored.Record) { r.Swap = &stored.Swap{Seq: seq, Cause: cause} })
}

// preferring puts a dearer class before the one that the machines are of.
func preferring(v *view.View) {
	class := *v.Classes[0]
	class.Meta.Name, class.Status.Offerings = "preferred", []unbounded.Offering{offering("a-reserved 3")}
	v.Classes = append(v.Classes, &class)
	v.Spec.Policy.Prioritized, v.Spec.Policy.Classes = true, []placement.Selector{{Name: "preferred"}, {Name: "general"}}
}

func TestSwaps(t *testing.T) {
	inA := bought("a-large 1")
	risky := func(mayProbe bool) func(*disrupt.Supply) {
		return func(s *disrupt.Supply) { s.Risks, s.MayProbe = placement.Risks{key("cheap"): 1}, mayProbe }
	}
	grantCases{
		"OptIn": {
			reason: "A pool with no spread, spot or consolidation trades nothing.",
			args:   pass{pool: poolOf(1, dear)},
		},
		"LaunchesFirst": {
			reason: "Where there is room the new machine comes first, and maxUnavailable is not spent.",
			args:   pass{pool: poolOf(1, dear).with(consolidating, unavailable(1))},
			want:   outcome{Swaps: []string{"0 for cheap, Consolidation"}},
		},
		"Rebalance": {
			reason: "A lopsided pool moves a machine to the empty zone.",
			args:   pass{pool: poolOf(2, inA, inA).with(overZones, sells("a-large 1", "b-large 2"))},
			want:   outcome{Swaps: []string{"1 for b-large, Rebalance"}},
		},
		"Paused":    {reason: "A swap is a voluntary disruption.", args: pass{pool: poolOf(1, dear).with(consolidating, paused)}},
		"Protected": {reason: "do-not-disrupt keeps a dear machine.", args: pass{pool: poolOf(1, all(dear, protected)).with(consolidating)}},
		"DuringRollout": {
			reason: "A rollout buys the best fleet by itself.",
			args:   pass{pool: poolOf(2, dear, old).with(consolidating)},
		},
		"DuringScaleDown": {
			reason: "The pool shrinks before it trades.",
			args:   pass{pool: poolOf(1, dear, dear).with(consolidating, surge(5))},
			want:   outcome{Planned: plans{1: "ScaleDown"}},
		},
		"UnseenLaunch": {
			reason: "A launch that no cache shows may be this very swap.",
			args:   pass{pool: poolOf(1, dear).with(consolidating), supply: func(s *disrupt.Supply) { s.Unseen = true }},
		},
		"NotTwice": {
			reason: "A swap under way counts as made, and the next need not wait for it.",
			args:   pass{pool: poolOf(2, dear, dear, all(joining, replacing(1, reason.Consolidation))).with(consolidating, surge(2))},
			want:   outcome{Swaps: []string{"0 for cheap, Consolidation"}},
		},
		"Finishes": {
			reason: "The machine that was named goes once the new one is available, and not the dearest.",
			args:   pass{pool: poolOf(2, plain, dear, replacing(0, reason.Rebalance))},
			want:   outcome{Planned: plans{0: "Rebalance"}},
		},
		"UnknownCause": {
			reason: "A swap that a later release began ends like any other.",
			args:   pass{pool: poolOf(1, plain, replacing(0, "Defragment"))},
			want:   outcome{Planned: plans{0: "Rebalance"}},
		},
		"BothAreNeeded": {
			reason: "A pool that has grown meanwhile keeps the old machine too.",
			args:   pass{pool: poolOf(2, dear, replacing(0, reason.Consolidation)).with(unavailable(1))},
		},
		"RiskyIsProbed": {
			reason: "An offering that is likely to fail gets one swap at a time.",
			args:   pass{pool: poolOf(2, dear, dear).with(consolidating, surge(2)), supply: risky(true)},
			want:   outcome{Swaps: []string{"1 for cheap, Consolidation"}},
		},
		"RiskyWaits": {
			reason: "It gets none soon after a failure.",
			args:   pass{pool: poolOf(2, dear, dear).with(consolidating), supply: risky(false)},
		},
		"NoRoomAndNoBudget": {
			reason: "Without maxSurge or maxUnavailable nothing can be traded.",
			args:   pass{pool: poolOf(2, dear, dear).with(consolidating, surge(0))},
		},
		"ReleasesOneFirst": {
			reason: "With no surge, one machine goes first, however large maxUnavailable is.",
			args:   pass{pool: poolOf(2, dear, dear).with(consolidating, surge(0), unavailable(2))},
			want:   outcome{Planned: plans{1: "Consolidation"}, Dipped: true},
		},
		"ReleasesFirstAtTheCap": {
			reason: "A cap that has no room for both machines is no reason to stay on the dear one.",
			args:   pass{pool: poolOf(2, dear, dear).with(consolidating, capped("4"), unavailable(1))},
			want:   outcome{Planned: plans{1: "Consolidation"}, Dipped: true},
		},
		"ReleasesFirstAtTheLimit": {
			reason: "Nor is the platform's limit.",
			args:   pass{pool: poolOf(2, dear, dear).with(consolidating, limit(2), unavailable(1)), supply: func(s *disrupt.Supply) { s.Batch = 0 }},
			want:   outcome{Planned: plans{1: "Consolidation"}, Dipped: true},
		},
		"PastTheLimit": {
			reason: "No machine is given up that could not be replaced.",
			args:   pass{pool: poolOf(2, dear, dear).with(consolidating, limit(1), unavailable(1)), supply: func(s *disrupt.Supply) { s.Batch = 0 }},
		},
		"ReleaseFirstForARisk": {
			reason: "Nor one whose like would be bought again, because the cheaper is unlikely to launch.",
			args: pass{pool: poolOf(2, dear, dear).with(consolidating, limit(2), unavailable(1)), supply: func(s *disrupt.Supply) {
				s.Batch, s.Risks = 0, placement.Risks{key("cheap"): 1}
			}},
		},
		"ReleaseFirstSharesTheBudget": {
			reason: "A machine that is down for any cause uses up maxUnavailable.",
			args:   pass{pool: poolOf(2, dear, broken(time.Minute)).with(consolidating, surge(0), unavailable(1))},
		},
		"ReleaseFirstAwaitsTheLast": {
			reason: "The next machine stays until the last replacement has joined.",
			args:   pass{pool: poolOf(2, dear, joining).with(consolidating, surge(0), unavailable(2))},
		},
		"ReleaseFirstBacksOff": {
			reason: "After a failed launch no working machine is staked on another.",
			args:   pass{pool: poolOf(2, dear, dear).with(consolidating, surge(0), unavailable(1)), supply: func(s *disrupt.Supply) { s.BackedOff = false }},
		},
		"NoTradeUpWhileMoneyIsLeft": {
			reason: "A pool that can still buy does so first.",
			args:   pass{pool: poolOf(4, dear).with(capped("4"), unavailable(1))},
		},
		"NoTradeUpForNothing": {
			reason: "A machine is not given up to buy the same again.",
			args:   pass{pool: poolOf(4, plain, plain).with(capped("2"), unavailable(1))},
		},
		"TradeUpKeepsTheBudget": {
			reason: "maxUnavailable is measured from what the pool holds, and a cordon uses it up.",
			args:   pass{pool: poolOf(4, dear, cordoned).with(capped("3"), unavailable(1))},
		},
	}.run(t)
}

// TestInheritedPool plays each new kind of swap on a pool that the last release left.
func TestInheritedPool(t *testing.T) {
	cases := map[string]struct {
		reason string
		pool   sketch
		// inherited is the outcome until the request is edited.
		inherited, edited outcome
	}{
		"ReleaseFirst": {
			reason: "With no surge, a machine goes before its cheaper replacement comes.",
			pool:   poolOf(2, dear, dear).with(consolidating, surge(0), unavailable(1)),
			edited: outcome{Planned: plans{1: "Consolidation"}, Dipped: true},
		},
		"TradeUp": {
			reason: "A pool that its cap keeps short gives up one dear machine for two cheap ones.",
			pool:   poolOf(4, dear, dear).with(capped("4"), unavailable(1)),
			edited: outcome{Planned: plans{1: "Consolidation"}},
		},
		"PreferredClass": {
			reason: "Consolidation returns to the preferred class.",
			pool:   poolOf(1, plain).with(consolidating, preferring),
			edited: outcome{Swaps: []string{"0 for a-reserved, Consolidation"}},
		},
		"DearSpot": {
			reason: "Spot that has become dearer than on demand is given up.",
			pool:   poolOf(1, bought("a-large-spot 2")).with(allSpot, sells("a-large 1", "a-large-spot 2")),
			edited: outcome{Swaps: []string{"0 for a-large, Consolidation"}},
		},
		"NotAtRest": {
			reason: "One machine that is down holds up no swap of another.",
			pool:   poolOf(2, dear, broken(time.Minute)).with(consolidating),
			edited: outcome{Swaps: []string{"0 for cheap, Consolidation"}},
		},
		"OldKind": {
			reason:    "A swap that the last release would have made needs no edit.",
			pool:      poolOf(1, dear).with(consolidating),
			inherited: outcome{Swaps: []string{"0 for cheap, Consolidation"}},
			edited:    outcome{Swaps: []string{"0 for cheap, Consolidation"}},
		},
	}
	marked := func(mark string) change { return remembers(func(m *stored.Memory) { m.Inherited = mark }) }
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			upgraded := tc.pool.with(marked(""))
			_, first, _ := pass{pool: upgraded}.run(t)
			later := tc.pool.with(marked(first.Inherited))
			edited := later.with(func(v *view.View) { v.Spec.ReadyTimeout += time.Minute })
			_, second, _ := pass{pool: edited}.run(t)
			grantCases{
				"Upgraded":      {tc.reason, pass{pool: upgraded}, tc.inherited},
				"Later":         {tc.reason, pass{pool: later}, tc.inherited},
				"NewDrainImage": {tc.reason, pass{pool: later.with(func(v *view.View) { v.Spec.DrainJob.Image = "kubectl:next" })}, tc.inherited},
				"Edited":        {tc.reason, pass{pool: edited}, tc.edited},
				"EditTakenBack": {tc.reason, pass{pool: tc.pool.with(marked(second.Inherited))}, tc.edited},
			}.run(t)
		})
	}
}
