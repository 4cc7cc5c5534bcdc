package machine_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestStanding(t *testing.T) {
	tests := map[string]func(*machine.Machine) bool{
		"Kept": (*machine.Machine).Kept, "Arriving": (*machine.Machine).Arriving, "Serves": (*machine.Machine).Serves,
		"Available": (*machine.Machine).Available, "InService": (*machine.Machine).InService, "Billed": (*machine.Machine).Billed,
		"Counted": (*machine.Machine).Counted, "Moving": (*machine.Machine).Moving, "MakingWay": (*machine.Machine).MakingWay,
		"Superseded": (*machine.Machine).Superseded, "Untouchable": (*machine.Machine).Untouchable,
	}
	abandon, protect, keep := pooltest.Flagged(v1beta1.AnnotationAbandon), pooltest.Flagged(v1beta1.AnnotationDoNotDisrupt), pooltest.NodeFlagged(v1beta1.AnnotationDoNotRepair)
	const working = "Available Billed Counted InService Kept Serves"
	cases := map[string]struct {
		reason  string
		machine pooltest.Trait
		verdict machine.Verdict
		want    string
	}{
		"Joining":     {reason: "It counts toward the size, but cannot be counted on.", machine: pooltest.Joining, want: "Arriving Billed Counted Kept Moving Serves"},
		"Cordoned":    {reason: "Someone else's cordon takes it out of service.", machine: pooltest.Cordoned, want: "Available Billed Counted Kept Serves"},
		"Taken":       {reason: "No budget may count on what this pass takes.", machine: pooltest.Plain, verdict: machine.Verdict{Taken: true}, want: "Billed Counted Moving Serves"},
		"Due":         {reason: "It works until it is replaced.", machine: pooltest.Old, verdict: machine.Verdict{Due: true}, want: "Available Billed Counted InService Kept Superseded"},
		"Rebooting":   {reason: "It is down until it has recovered.", machine: pooltest.Plain, verdict: machine.Verdict{Reboot: stored.Reboot{Open: true}}, want: "Billed Counted Kept Serves"},
		"Leaving":     {reason: "It takes up surge until it is released.", machine: pooltest.Plain, verdict: machine.Verdict{Leaving: reason.Outdated}, want: "Billed Counted MakingWay Moving"},
		"Held":        {reason: "It counts toward cost only.", machine: held, want: "Billed"},
		"DoNotRepair": {reason: "A machine kept for a look counts as held.", machine: keep, verdict: machine.Verdict{Preserved: true}, want: "Billed Untouchable"},
		"Released":    {reason: "It costs nothing.", machine: released},
		"Abandoned":   {reason: "Nor does one that an operator gave up.", machine: pooltest.All(held, abandon)},
		"NoHold":      {reason: "abandon does nothing to a working machine.", machine: abandon, want: working},
		"Protected":   {reason: "Protection keeps an outdated machine.", machine: pooltest.All(pooltest.Old, protect), want: working},
		"ReplaceWins": {reason: "replace outranks every protection.", machine: pooltest.All(protect, keep, pooltest.Flagged(v1beta1.AnnotationReplace)), want: working + " Superseded"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			fleet, _ := join(t, one(tc.machine))
			fleet = machine.Changes[machine.Verdict]{0: tc.verdict}.On(fleet)
			got := slices.DeleteFunc(slices.Sorted(maps.Keys(tests)), func(name string) bool { return !fleet.Any(tests[name]) })
			pooltest.Check(t, tc.reason, tc.want, strings.Join(got, " "))
		})
	}
}

func TestMarks(t *testing.T) {
	now := pooltest.StampAgo(0)
	asked := machine.Drain{Since: now, Requested: true}
	pardoned := seenAs(unbounded.Unknown, 4)
	pardoned.Joined, pardoned.Unhealthy["Ready"] = true, now
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		exit   machine.Exit
		pardon stored.Stamp
		want   stored.Marks
	}{
		"Settled":  {reason: "A settled record holds no time.", pool: one(), want: stored.Marks{Record: stored.Record{Joined: true, Ready: true}}},
		"Pardoned": {reason: "Its silence counts afresh.", pool: watched(seenAs(unbounded.Unknown, 4), pooltest.Silent), pardon: now, want: stored.Marks{Record: pardoned}},
		"Leaving": {
			reason: "The Node's silence is noted, since the Node may be deleted.", pool: one(pooltest.Leaving(reason.Repair), readyIs(unbounded.Unknown, 0)), exit: machine.Exit{Since: now, Drain: asked, Failed: 2},
			want: stored.Marks{Leaving: reason.Repair, DrainRequested: true, Record: stored.Record{
				Joined: true, Leaving: now, Draining: now, Failed: 2, Conditions: seenAs(unbounded.Unknown, 0).Conditions,
			}},
		},
		"Held": {
			reason: "A held machine is quiet for weeks.", pool: one(releasing, held), exit: machine.Exit{Since: now, Release: true},
			want: stored.Marks{Leaving: reason.Held, Record: stored.Record{Joined: true}},
		},
		"OldAnswer": {
			reason: "A drain is asked for only once the old answer is gone.", exit: machine.Exit{Drain: asked},
			pool: one(pooltest.Leaving(reason.Repair), pooltest.Flagged(v1beta1.AnnotationDrained)).With(func(v *view.View) { v.Spec.DrainMode = v1beta1.DrainModeExternal }),
			want: stored.Marks{Leaving: reason.Repair, VoidAnswer: true, Record: stored.Record{Joined: true, Draining: now}},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			fleet, _ := join(t, tc.pool)
			m := fleet[0]
			m.Exit, m.Verdict.Pardoned = tc.exit, tc.pardon
			pooltest.Unchanged(t, m)
			pooltest.Check(t, tc.reason, tc.want, m.Marks())
		})
	}
}

func TestAStageReturnsItsOwnPartOnly(t *testing.T) {
	fleet, _ := join(t, pooltest.Of(3, pooltest.Plain, pooltest.Plain, pooltest.Plain))
	pooltest.Unchanged(t, fleet)
	copied := fleet.Copy()
	copied.Find(1).Operation.Step, copied.Find(2).Exit.Release = machine.StepDraining, true

	changes := machine.Changed[machine.Operation](fleet, copied)
	pooltest.Check(t, "Only what differs is a change.", machine.Changes[machine.Operation]{1: {Step: machine.StepDraining}}, changes)
	after := changes.On(fleet)
	pooltest.Check(t, "The change is made.", []string{pooltest.ID + "-1"}, after.Where((*machine.Machine).Occupied).Names())
	pooltest.Check(t, "Another stage's part is not.", 3, after.Count((*machine.Machine).Staying))
}
