package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

type conditionCases map[string]struct {
	reason string
	pool   sketch
	want   string
}

func (cases conditionCases) run(t *testing.T, conditionType string) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			pooltest.Check(t, tc.reason, spell(tc.want), condition(tc.pool.plan(t), conditionType))
		})
	}
}

// cooling has had the offering "cheap" fail just now.
func cooling(why string, quota *int) change {
	return func(v *view.View) {
		remembers(func(m *stored.Memory) {
			m.Cooldowns = []stored.Cooldown{{
				Class: "general", Offering: "cheap", Inputs: stored.LaunchInputs(v.Classes[0], v.Spec.Template),
				Reason: why, Failures: 1, At: ago(0), Until: in(5 * time.Minute), From: m.Next, Quota: quota,
			}}
		})(v)
	}
}

func onlyCheap(v *view.View) { v.Classes[0].Status.Offerings = v.Classes[0].Status.Offerings[:1] }

func TestCapacityAvailable(t *testing.T) {
	const noOffering = "the selected classes list no offering: add a class that does"
	alsoNames := func(v *view.View) {
		v.Spec.Policy.Classes = append(v.Spec.Policy.Classes, placement.Selector{Name: "gpu"})
	}
	leaving := pooltest.Leaving(reason.Repair)
	conditionCases{
		"Settled":  {"A pool at its size has nothing to say.", poolOf(1, plain), "True Available"},
		"Launched": {"Machines that were just asked for count.", poolOf(2), "True Available"},
		"Empty":    {"A pool of none needs no offering.", poolOf(0).with(sells()), "True Available"},
		"Batches":  {"A pool that only waits for its next batch lacks nothing.", poolOf(25), "True Launching: launches grow as they succeed; 15 more to follow"},
		"Shortage": {"Placement's account of a shortage is passed on.", poolOf(1).with(sells()), "False NothingFits: " + noOffering},
		"CouldNotReplace": {
			"A full pool warns before a machine is lost.",
			poolOf(1, plain).with(sells()), "False NothingFits: " + noOffering + "; the pool keeps its machines, but could not replace one",
		},
		"PlatformLimit": {
			"The limit is named, and what it counts.",
			poolOf(3).with(limit(2)), "False LimitReached: limits.maxReplicas is 2, and counts leaving and held machines",
		},
		"AwaitingRoom": {
			"Leaving machines that hold up a launch are named as the cause.",
			poolOf(1, leaving, leaving), "False AwaitingRoom: leaving machines count toward the size plus disruption.maxSurge until their release is confirmed",
		},
		"CapExceeded": {
			"A cap that was lowered is reported, and not enforced by releases.",
			poolOf(2, plain, plain).with(capped("1.5")),
			"False CostCapExceeded: the pool costs 2.00 USD an hour, more than maxHourlyCost of 1.50 USD; nothing is launched, and nothing is released for it",
		},
		"CapFilled": {"One that is met exactly is not exceeded.", poolOf(2, plain, plain).with(capped("2")), "True Available"},
		"TooLarge": {
			"A size past the ceiling says what to do instead.",
			poolOf(1001, plain), "False PoolTooLarge: a pool holds at most 1000 machines, and does not grow until the request fits; split it into several pools",
		},
		"Compromise": {
			"A pool that has its size says how it departs from its policy.",
			poolOf(1, plain).with(allSpot),
			"True SpotFallback: 1 of the 1 machines that should be spot are on-demand; they are traded back when spot can be bought for no more",
		},
		"ClassMissing": {"A class that is missing is told even when the rest suffices.", poolOf(1, plain).with(alsoNames), `True Available: not found: class "gpu"`},
		"ToldOnce": {
			"It is not told twice.",
			poolOf(1).with(func(v *view.View) { v.Classes = nil }), `False NoClass: cannot find class "general": create the MachineClass, or correct classes`,
		},
	}.run(t, v1beta1.ConditionCapacityAvailable)
}

func TestMachinesUpToDate(t *testing.T) {
	const (
		summary = "1 machine to replace (#0: class general is at revision r1)"
		noDip   = ", and disruption.maxUnavailable lets no old one go first; raise either; "
		cooled  = "launches failed on general/cheap (%s, until 2030-01-07T12:05:00Z): wait, or add a class"
	)
	outdated := poolOf(1, old)
	conditionCases{
		"Settled":    {"Nothing is to be replaced.", poolOf(1, plain), "True UpToDate"},
		"RollingOut": {"The count and the first machine's cause are given.", poolOf(2, old, old), "False RollingOut: 2 machines to replace (#0: class general is at revision r1)"},
		"LastLeaving": {
			"A rollout is not over until its last machine has gone.",
			poolOf(1, pooltest.Leaving(reason.Outdated), plain), "False RollingOut: the last replaced machines are leaving",
		},
		"Paused":         {"A pause is named.", outdated.with(paused), "False Paused: disruption.paused is true; " + summary},
		"OutsideWindow":  {"The next opening is given.", outdated.with(atNight), "False OutsideWindow: the next window opens at " + tonight + "; " + summary},
		"FinishesAnyway": {"A replacement that goes on past its window is not said to wait.", poolOf(1, old, plain).with(atNight), "False RollingOut: " + summary},
		"Protected": {
			"The machines that an annotation keeps are named.",
			poolOf(1, all(old, protected)), "False DoNotDisrupt: annotated " + v1beta1.AnnotationDoNotDisrupt + ": #0; " + summary,
		},
		"NoSurge": {
			"Both settings that would let the rollout move are named.",
			outdated.with(surge(0)), "False RolloutBlocked: disruption.maxSurge leaves no room for a new machine" + noDip + summary,
		},
		"AtTheLimit": {
			"The platform's limit may be what leaves no room.",
			outdated.with(limit(1)), "False RolloutBlocked: limits.maxReplicas of 1 leaves no room for a new machine" + noDip + summary,
		},
		"AtTheCap": {
			"So may the cap.",
			outdated.with(capped("1")),
			"False RolloutBlocked: one more machine (general/cheap, at 1.00 USD) would take the pool past maxHourlyCost of 1.00 USD: raise the cap, or ask for less" + noDip + summary,
		},
		"AtAQuota": {
			"A quota that old machines hold is mended by maxUnavailable.",
			outdated.with(onlyCheap, cooling(unbounded.QuotaExceeded, new(1))), "False RolloutBlocked: " + fmt.Sprintf(cooled, "QuotaExceeded") + noDip + summary,
		},
		"SoldOut": {
			"A stockout is not.",
			outdated.with(onlyCheap, cooling("InsufficientCapacity", nil)),
			"False RolloutBlocked: no replacement can be launched: " + fmt.Sprintf(cooled, "InsufficientCapacity") + "; " + summary,
		},
		"Cordon": {
			"A cordon that uses up the budget is named.",
			poolOf(2, old, cordoned).with(surge(0), unavailable(1)),
			"False RolloutBlocked: disruption.maxSurge leaves no room for a new machine, and cordoned Nodes use up disruption.maxUnavailable; " +
				"raise either, or uncordon #1; " + summary,
		},
		"Halted": {
			"A halt names the revision, and the ways out.",
			outdated.with(cooling("ReadyTimeout", nil)),
			"False RolloutHalted: machines of class general at revision r1 do not become ready within repair.readyTimeout; " +
				"the old machines stay until one does, or the class or template is corrected or reverted; " + summary,
		},
	}.run(t, v1beta1.ConditionMachinesUpToDate)
}

func TestMachinesHealthy(t *testing.T) {
	const suspected = "False ZoneSilent: every on-demand machine went silent together, so the network is suspected and repair leaves them alone, in "
	silent := unhealthy(unbounded.Unknown, 10*time.Minute)
	conditionCases{
		"Joining":   {"A machine that has yet to join is not unhealthy.", poolOf(2, plain, joining), "True Healthy"},
		"Unhealthy": {"One within its tolerance is named.", poolOf(2, plain, broken(time.Minute)), "False Unhealthy: not ready or unhealthy: #1"},
		"Repairing": {"So is one that is being replaced.", poolOf(1, pooltest.Leaving(reason.Repair)), "False Repairing: being rebooted or replaced: #0"},
		"Braked": {
			"The brake says why repair is slow.",
			poolOf(2, broken(time.Hour), broken(time.Hour)).with(func(v *view.View) { v.Spec.MaxUnhealthy = view.Budget{Value: 1} }),
			"False RepairSlowed: more than repair.maxUnhealthy became unhealthy, so they are repaired one at a time: #0, #1",
		},
		"SilentZone": {
			"An outage gives its place and its end.",
			poolOf(2, times(2, all(silent, func(a *unbounded.Allocation, _ *kube.Node) { a.Status.Snapshot.SiteName = "west" }))...),
			suspected + "zone a of site west (until 2030-01-07T12:50:00Z)",
		},
		"SilentPool": {"Its place may be the whole pool.", poolOf(2, silent, all(silent, bought("b-large 1"))), suspected + "the whole pool (until 2030-01-07T12:50:00Z)"},
		"ManyNames": {
			"A message names ten machines, and counts the rest.",
			poolOf(12, times(12, broken(time.Minute))...), "False Unhealthy: not ready or unhealthy: #0, #1, #2, #3, #4, #5, #6, #7, #8, #9, and 2 more",
		},
	}.run(t, v1beta1.ConditionMachinesHealthy)
}

func TestNeedsOperator(t *testing.T) {
	const (
		hold = "ReleaseFailed on #0: the host may still be billed; deal with it at the provider, then annotate the allocation " + v1beta1.AnnotationAbandon + "=true"
		look = ": broken, and left untouched at %s; remove the annotation " + v1beta1.AnnotationDoNotRepair + " to have them repaired or released"
	)
	unpriced := func(a *unbounded.Allocation, _ *kube.Node) {
		a.Status.Snapshot.Offering.Name, a.Status.Snapshot.Offering.Price = "withdrawn", nil
	}
	conditionCases{
		"Settled":   {"Nobody is called for nothing.", poolOf(1, plain), "False NothingToDo"},
		"Held":      {"A hold says how to end it.", poolOf(0, held), "True ReleaseFailed: " + hold},
		"Abandoned": {"One that has been dealt with calls nobody.", poolOf(0, all(held, pooltest.Flagged(v1beta1.AnnotationAbandon))), "False NothingToDo"},
		"Kept": {
			"Machines that are kept for a look are given with what they cost.",
			poolOf(2, kept, all(kept, unpriced)), "True KeptForInspection: KeptForInspection on #0, #1" + fmt.Sprintf(look, "1.00 USD an hour and the unknown price of 1 machine"),
		},
		"Several": {
			"The first need is the reason, and the message has all.",
			poolOf(1, held, kept), "True ReleaseFailed: " + hold + "; KeptForInspection on #1" + fmt.Sprintf(look, "1.00 USD an hour"),
		},
		"InvalidWindow": {
			"A window that cannot be read is told at once, with its index.",
			poolOf(1, plain).with(window("0 0 30 2 *")),
			"True InvalidWindow: disruption.windows[0]: the schedule never comes; no rollout or operation starts until it is corrected",
		},
		"MemoryPruned": {
			"An XRD that drops the memory is told, with what that costs.",
			poolOf(1, plain).with(pruned),
			"True MemoryPruned: the composite does not keep the status field memory; declare it in the XRD, as a string. " +
				"Until then failed offerings are retried at once, and operations do not run",
		},
	}.run(t, v1beta1.ConditionNeedsOperator)
}

func TestEveryNeedHasAdvice(t *testing.T) {
	// Each is a word of the way out.
	cases := map[reason.Need]string{
		reason.DrainBlocked:          "PodDisruptionBudget",
		reason.UnmanagedPod:          "--force",
		reason.DrainCannotStart:      "drainJob",
		reason.AwaitingExternalDrain: v1beta1.AnnotationDrained + "=true",
		reason.ReleaseSlow:           "HostRelease",
	}
	pooltest.Check(t, "Every need has a case.", declared(t, "Need"), len(cases))
	for need, advice := range cases {
		t.Run(string(need), func(t *testing.T) {
			got := condition(poolOf(0).report(t, func(d *report.Decisions) {
				d.Notes.Requests = []reason.Request{{Need: need, Machine: "m1"}, {Need: need, Machine: "m2"}}
			}), v1beta1.ConditionNeedsOperator)
			if start := fmt.Sprintf("True %[1]s: %[1]s on m1, m2: ", need); !strings.HasPrefix(got, start) || !strings.Contains(got, advice) {
				t.Errorf("got %q, want it to start with %q and to mention %q", got, start, advice)
			}
		})
	}
}
