package disrupt_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/view"
)

func TestRollout(t *testing.T) {
	quota := func(offerings ...string) func(*disrupt.Supply) {
		return func(s *disrupt.Supply) {
			s.Quotas = map[placement.Key]bool{}
			for _, name := range offerings {
				s.Quotas[key(name)], s.Limits[key(name)] = true, placement.Limit{}
			}
		}
	}
	oldLarge := all(old, bought("a-large 1"))
	grantCases{
		"WaitsForItsReplacement": {
			reason: "With no maxUnavailable, an outdated machine stays until a new one is ready.",
			args:   pass{pool: poolOf(2, old, old, joining)},
		},
		"OneForOne": {
			reason: "One new machine that is ready lets one old one go.",
			args:   pass{pool: poolOf(2, old, old, plain)},
			want:   outcome{Planned: plans{1: "Outdated"}},
		},
		"StartedReplacementFinishes": {
			reason: "A window that shuts does not leave the pool past its size.",
			args:   pass{pool: poolOf(2, old, old, plain).with(atNight)},
			want:   outcome{Planned: plans{1: "Outdated"}},
		},
		"NewMachineFirst": {
			reason: "Until the new kind has worked once, the surge is used and maxUnavailable is not.",
			args:   pass{pool: poolOf(2, old, old).with(unavailable(1))},
		},
		"DipsOnceProven": {
			reason: "Then maxUnavailable is spent, and no more.",
			args:   pass{pool: poolOf(4, old, old, old, plain).with(unavailable(2))},
			want:   outcome{Planned: plans{1: "Outdated", 2: "Outdated"}, Dipped: true},
		},
		"PercentRoundsDown": {
			reason: "49% of four machines is one.",
			args:   pass{pool: poolOf(4, old, old, old, plain).with(func(v *view.View) { v.Spec.MaxUnavailable = view.Budget{Value: 49, Percent: true} })},
			want:   outcome{Planned: plans{2: "Outdated"}, Dipped: true},
		},
		"NoSurge": {
			reason: "With no room for a new machine, an old one goes first.",
			args:   pass{pool: poolOf(2, old, old).with(surge(0), unavailable(1))},
			want:   outcome{Planned: plans{1: "Outdated"}, Dipped: true},
		},
		"FullCap": {
			reason: "A pool that fills its cap rolls by maxUnavailable.",
			args:   pass{pool: poolOf(2, old, old).with(capped("2"), unavailable(1))},
			want:   outcome{Planned: plans{1: "Outdated"}, Dipped: true},
		},
		"FullQuota": {
			reason: "So does one that fills its family's quota, and it buys no other family meanwhile.",
			args:   pass{pool: poolOf(2, oldLarge, oldLarge).with(sells("a-large 1", "a-huge 9"), unavailable(1)), supply: quota("a-large")},
			want:   outcome{Planned: plans{1: "Outdated"}, Dipped: true, AtQuota: true, NoSurge: true},
		},
		"FullQuotaWithoutBudget": {
			reason: "A quota is no reason to pass maxUnavailable, but is known as what blocks.",
			args:   pass{pool: poolOf(2, oldLarge, oldLarge).with(sells("a-large 1")), supply: quota("a-large")},
			want:   outcome{AtQuota: true},
		},
		"AnotherFamilysQuota": {
			reason: "Old machines do not hold the quota of a family that they are not of.",
			args:   pass{pool: poolOf(2, oldLarge, oldLarge).with(sells("a-small 0.5", "a-large 1"), unavailable(1)), supply: quota("a-small")},
		},
		"QuotaOfTheClass": {
			reason: "Where nothing else sells, the quota is taken for the class's.",
			args:   pass{pool: poolOf(2, oldLarge, oldLarge).with(sells("a-small 0.5"), unavailable(1)), supply: quota("a-small")},
			want:   outcome{Planned: plans{1: "Outdated"}, Dipped: true, AtQuota: true, NoSurge: true},
		},
		"NothingToBuy": {
			reason: "A machine is not given up if it could not come back.",
			args:   pass{pool: poolOf(2, old, plain).with(unavailable(1), sells())},
		},
		"Halted": {
			reason: "Old machines stay while new ones do not become ready.",
			args:   pass{pool: poolOf(2, old, plain).with(unavailable(1)), supply: func(s *disrupt.Supply) { s.Halted = true }},
		},
		"UnseenLaunch": {
			reason: "A launch that no cache shows may be the first of the new kind.",
			args:   pass{pool: poolOf(2, old, old).with(surge(0), unavailable(1)), supply: func(s *disrupt.Supply) { s.Unseen = true }},
		},
		"OutsideWindow": {
			reason: "No dip starts while the window is shut.",
			args:   pass{pool: poolOf(2, old, plain).with(unavailable(1), atNight)},
		},
		"Protected": {
			reason: "do-not-disrupt keeps an outdated machine.",
			args:   pass{pool: poolOf(2, all(old, protected), plain).with(unavailable(1))},
		},
		"ReplaceOverridesAll": {
			reason: "The annotation replace needs no window, and wins over do-not-disrupt.",
			args:   pass{pool: poolOf(2, all(replace, protected), plain).with(unavailable(1), atNight)},
			want:   outcome{Planned: plans{0: "Replace"}, Dipped: true},
		},
		"UnreadyMachineSpendsTheBudget": {
			reason: "maxUnavailable counts every machine that is down, whatever the cause.",
			args:   pass{pool: poolOf(3, old, plain, broken(time.Minute)).with(unavailable(1))},
		},
		"CordonSpendsTheBudget": {
			reason: "A Node that someone else has cordoned counts as down.",
			args:   pass{pool: poolOf(3, old, plain, cordoned).with(unavailable(1))},
		},
		"CordonedMachineIsFree": {
			reason: "Taking that Node costs no more.",
			args:   pass{pool: poolOf(3, all(old, cordoned), old, plain).with(unavailable(1))},
			want:   outcome{Planned: plans{0: "Outdated"}, Dipped: true},
		},
		"CordonHoldsUpNoSurge": {
			reason: "A replacement whose new machine is ready goes on beside a cordon.",
			args:   pass{pool: poolOf(2, old, cordoned, plain)},
			want:   outcome{Planned: plans{0: "Outdated"}},
		},
		"UnreadyOldMachineMayComeBack": {
			reason: "An outdated machine that is down for a moment goes only as if it were up.",
			args:   pass{pool: poolOf(2, all(old, broken(time.Minute)), plain)},
		},
		"NeverReadyCostsNothing": {
			reason: "An outdated machine that has never worked goes at once.",
			args:   pass{pool: poolOf(2, all(old, joining), plain)},
			want:   outcome{Planned: plans{0: "Outdated"}},
		},
		"CutOff": {
			reason: "Machines behind a silent network still run their pods, and cannot be drained.",
			args:   pass{pool: poolOf(1, all(old, silent(time.Minute)), all(old, silent(time.Minute)), bought("b-large 1"))},
		},
		"RolloutWaitsForBlockedDrain": {
			reason: "A rollout does not take a machine from an operation.",
			args:   pass{pool: poolOf(1, old, plain), operations: operated(0, true)},
		},
		"ReplaceWinsOverBlockedDrain": {
			reason: "The annotation replace does, once the drain is blocked.",
			args:   pass{pool: poolOf(1, replace, plain), operations: operated(0, true)},
			want:   outcome{Planned: plans{0: "Replace"}},
		},
	}.run(t)
}

func TestDue(t *testing.T) {
	fleet := poolOf(4, plain, old, all(old, protected), replace)
	cases := map[string]struct {
		reason string
		pool   sketch
		want   []bool
	}{
		"Open":   {"A replacement is launched for each outdated machine that is not protected.", fleet, []bool{false, true, false, true}},
		"Paused": {"A pause leaves only the one that the user asked for by name.", fleet.with(paused), []bool{false, false, false, true}},
		"Shut":   {"So does a shut window.", fleet.with(atNight), []bool{false, false, false, true}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, _, fleet := pass{pool: tc.pool}.run(t)
			var got []bool
			for _, m := range fleet {
				got = append(got, m.Verdict.Due)
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

func TestStillDipped(t *testing.T) {
	going := pooltest.Leaving(reason.Outdated)
	cases := map[string]struct {
		reason          string
		pool            sketch
		soldOut, halted bool
		want            bool
	}{
		"ReplacementOnItsWay": {reason: "The dip lasts while the new machine joins.", pool: poolOf(2, plain, joining), want: true},
		"OldMachineLeaving":   {reason: "It lasts while the old one makes room.", pool: poolOf(2, plain, going), soldOut: true, want: true},
		"MadeUp":              {reason: "It ends with the size available.", pool: poolOf(2, plain, plain, going)},
		"OnlyShort":           {reason: "A pool that replaces nothing is short, and not dipping.", pool: poolOf(2, plain)},
		"SoldOut":             {reason: "A dip that nothing will make up is no excuse.", pool: poolOf(2, old), soldOut: true},
		"Halted":              {reason: "Nor is that of a halted rollout.", pool: poolOf(2, old, joining), halted: true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, _, fleet := pass{pool: tc.pool}.run(t)
			pooltest.Check(t, tc.reason, tc.want, disrupt.StillDipped(fleet, tc.pool.read().Size, tc.soldOut, tc.halted))
		})
	}
}
