package pool

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/unbounded"
)

type decisions map[string]struct {
	reason string
	view   *View
	want   steps
}

func (cases decisions) run(t *testing.T) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, stepsOf(t, tc.view)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func paused(v *View) { v.Spec.Paused = true }

func TestScaleDown(t *testing.T) {
	const taken = "plan ScaleDown"
	protected := nodeFlagged(v1beta1.AnnotationDoNotDisrupt)
	decisions{
		"MarkedFirst": {
			reason: "remove-first outranks a machine that is not ready yet.",
			view:   poolOf(2, nodeFlagged(v1beta1.AnnotationRemoveFirst), plain, plain, joining), want: steps{0: taken, 3: taken},
		},
		"NeverReadyBeforeUnready": {
			reason: "A machine that never worked holds no pods.",
			view:   poolOf(2, joining, silent, costly), want: steps{0: taken},
		},
		"UnreadyBeforeCostly": {
			reason: "A working machine is worth more than its price.",
			view:   poolOf(2, silent, costly, plain), want: steps{0: taken},
		},
		"MostCostly":    {reason: "Among equals, the dearest goes.", view: poolOf(2, plain, costly, plain), want: steps{1: taken}},
		"ProtectedLast": {reason: "do-not-disrupt outranks price.", view: poolOf(1, all(costly, protected), plain), want: steps{1: taken}},
		"ProtectedToo":  {reason: "Protection does not keep a pool from emptying.", view: poolOf(0, protected).with(paused), want: steps{0: taken}},
		"NeverBelowTheSize": {
			reason: "A marked machine stays while it is needed to make the size ready.",
			view:   poolOf(1, flagged(v1beta1.AnnotationRemoveFirst), joining), want: steps{},
		},
		"ReadBack": {reason: "A plan that is read back is acted on.", view: poolOf(1, plain, planned(CauseScaleDown)), want: steps{1: "drain"}},
		"InDoubt": {
			reason: "A plan that may have been acted on keeps any other from being made.",
			view:   poolOf(2, planned(CauseScaleDown), costly, plain), want: steps{0: taken},
		},
		"Final": {
			reason: "Scaling up again does not bring a leaving machine back.",
			view:   poolOf(2, plain, leaving(CauseScaleDown)), want: steps{1: "drain", 2: "launch cheap"},
		},
	}.run(t)
}

func TestWhatIsOutdated(t *testing.T) {
	replaced, kept := steps{1: "launch cheap"}, steps{}
	one := func(change func(*View)) *View { return poolOf(1, plain).with(change) }
	taint := []unbounded.Taint{{Key: "a", Effect: "NoSchedule"}}
	decisions{
		"Revision":     {view: poolOf(1, old), want: replaced},
		"ClassUID":     {view: one(func(v *View) { v.Classes[0].Meta.UID = "new" }), want: replaced},
		"Labels":       {view: one(func(v *View) { v.Spec.Template.Node.Labels = map[string]string{"a": "b"} }), want: replaced},
		"Taints":       {view: one(func(v *View) { v.Spec.Template.Node.Taints = taint }), want: replaced},
		"Age":          {view: one(func(v *View) { v.Spec.MaxAge = 24 * time.Hour }), want: replaced},
		"NotYetAged":   {view: one(func(v *View) { v.Spec.MaxAge = 27 * time.Hour }), want: kept},
		"StartupTaint": {view: one(func(v *View) { v.Spec.Template.Node.StartupTaints = taint }), want: kept},
		"StillFits":    {view: one(func(v *View) { v.Spec.Policy.Resources = placement.Resources{"cpu": 8000} }), want: kept},
		"Price":        {view: one(func(v *View) { v.Classes[0].Status.Offerings[0].Price.PerHour = "9" }), want: kept},
		"Delisted":     {view: one(func(v *View) { v.Classes[0].Status.Offerings = v.Classes[0].Status.Offerings[1:] }), want: kept},
		"Requirement": {
			view: one(func(v *View) {
				v.Spec.Policy.Requirements = []unbounded.Requirement{{Key: unbounded.LabelInstanceType, Operator: "NotIn", Values: []string{"cheap"}}}
			}),
			want: steps{1: "launch dear"},
		},
		"StaleClass": {
			reason: "A snapshot that is newer than our view of its class is not outdated.",
			view:   poolOf(1, old).with(func(v *View) { v.Allocations[0].Object.Status.Snapshot.ClassGeneration = 1 }), want: kept,
		},
	}.run(t)
}

func TestRollout(t *testing.T) {
	replace := flagged(v1beta1.AnnotationReplace)
	dip := func(v *View) { v.Spec.MaxUnavailable.Value = 1 }
	decisions{
		"NewFirst":    {reason: "With room to surge, no budget is spent on an unproven kind.", view: poolOf(2, old, old).with(dip), want: steps{2: "launch cheap"}},
		"WaitsForNew": {reason: "An old machine stays until its replacement is ready.", view: poolOf(2, old, old, joining), want: steps{}},
		"ThenOld":     {reason: "One ready replacement frees one old machine.", view: poolOf(2, old, all(old, costly), plain), want: steps{1: "plan Outdated"}},
		"Proven":      {reason: "Once one works, maxUnavailable is spent too.", view: poolOf(2, old, old, plain).with(dip), want: steps{0: "plan Outdated", 1: "plan Outdated"}},
		"Paused":      {reason: "Nothing starts while paused.", view: poolOf(2, old, old).with(paused), want: steps{}},
		"Finishes":    {reason: "What has started finishes.", view: poolOf(1, old, plain).with(paused), want: steps{0: "plan Outdated"}},
		"Protected":   {reason: "do-not-disrupt exempts a machine.", view: poolOf(1, all(old, flagged(v1beta1.AnnotationDoNotDisrupt))), want: steps{}},
		"ReplaceOnly": {
			reason: "In a paused pool, a replacement takes the place of the annotated machine and no other.",
			view:   poolOf(2, all(old, costly), all(old, replace), plain).with(paused), want: steps{1: "plan Replace"},
		},
		"SurgeIsNoScaleDown": {
			reason: "remove-first does not make a rollout give up a new machine.",
			view:   poolOf(2, old, all(old, costly), flagged(v1beta1.AnnotationRemoveFirst)), want: steps{1: "plan Outdated"},
		},
		"ScaleDownMidway": {
			reason: "When the size falls during a rollout, the marked machine goes before outdated ones.",
			view: poolOf(2, old, plain, flagged(v1beta1.AnnotationRemoveFirst)).with(func(v *View) {
				v.Status.Memory = marshal(Memory{Version: memoryVersion, Next: 3, Replicas: 3})
			}),
			want: steps{2: "plan ScaleDown"},
		},
		"LeavingCounts": {
			reason: "A machine counts toward the surge until its release is confirmed.",
			view:   poolOf(2, old, plain, leaving(CauseOutdated)), want: steps{2: "drain"},
		},
		"NoRoom": {
			reason: "At the platform's limit, the old machine goes first.",
			view:   poolOf(2, old, all(old, costly)).with(dip).with(func(v *View) { v.Spec.MaxReplicas = new(2) }), want: steps{1: "plan Outdated"},
		},
		"NothingToBuy": {
			reason: "A machine that could not be replaced is not given up.",
			view:   poolOf(2, old, plain).with(dip).with(func(v *View) { v.Credentials = nil }), want: steps{},
		},
	}.run(t)
}

func TestLeaving(t *testing.T) {
	goes := leaving(CauseScaleDown)
	drainingFor := func(d time.Duration) trait {
		return all(goes, recorded(record{Joined: true, Draining: stampOf(now.Add(-d))}))
	}
	mode := func(m v1beta1.DrainMode) func(*View) { return func(v *View) { v.Spec.DrainMode = m } }
	force := func(v *View) { v.Spec.ForceAfter = new(time.Hour) }
	justSilent := func(_ *unbounded.Allocation, n *kube.Node) {
		n.Status.Conditions[0].LastTransitionTime = now.Add(-time.Minute)
	}
	releasedAs := func(status, reason string) trait {
		return func(a *unbounded.Allocation, n *kube.Node) {
			a.Spec.Lifecycle, n.Spec.ProviderID = unbounded.LifecycleReleased, ""
			a.Status.Conditions = append(a.Status.Conditions, unbounded.Condition{Type: unbounded.ConditionReleased, Status: status, Reason: reason})
		}
	}
	discarded := func(v *View) {
		v.Status.Memory = marshal(Memory{Version: memoryVersion, Next: 1, Discards: map[string]discard{discardKey(&v.Allocations[0].Object.Meta): {}}})
	}
	released, draining := steps{0: "release"}, steps{0: "drain"}
	decisions{
		"WaitsForEver":    {view: poolOf(0, drainingFor(20*time.Hour)), want: draining},
		"NotYetForced":    {view: poolOf(0, drainingFor(time.Hour-time.Second)).with(force), want: draining},
		"Forced":          {view: poolOf(0, drainingFor(time.Hour+time.Second)).with(force), want: released},
		"DeadNotYet":      {view: poolOf(0, all(drainingFor(4*time.Minute), silent)), want: draining},
		"Dead":            {view: poolOf(0, all(drainingFor(6*time.Minute), silent)), want: released},
		"OnlyJustSilent":  {view: poolOf(0, all(drainingFor(time.Hour), silent, justSilent)), want: draining},
		"NoDrain":         {view: poolOf(0, goes).with(mode(v1beta1.DrainModeNone)), want: released},
		"External":        {view: poolOf(0, goes).with(mode(v1beta1.DrainModeExternal)), want: steps{0: "leave ScaleDown"}},
		"ExternalDone":    {view: poolOf(0, all(goes, flagged(v1beta1.AnnotationDrained))).with(mode(v1beta1.DrainModeExternal)), want: released},
		"SignalIsIgnored": {view: poolOf(0, all(goes, flagged(v1beta1.AnnotationDrained))), want: draining},
		"Unconfirmed":     {view: poolOf(0, all(goes, releasedAs(unbounded.False, "Releasing"))).with(discarded), want: released},
		"Held":            {view: poolOf(0, all(goes, releasedAs(unbounded.False, "ReleaseFailed"))).with(discarded), want: released},
		"Confirmed":       {reason: "The drop is written first.", view: poolOf(0, all(goes, releasedAs(unbounded.True, ""))), want: released},
		"ReadBack":        {view: poolOf(0, all(goes, releasedAs(unbounded.True, ""))).with(discarded), want: steps{0: "drop"}},
		"Abandoned": {
			view: poolOf(0, all(goes, releasedAs(unbounded.False, "ReleaseFailed"), flagged(v1beta1.AnnotationAbandon))).with(discarded),
			want: steps{0: "drop"},
		},
		"NoSuchCause": {view: poolOf(1, leaving("false")), want: steps{}},
		"RecordLost": {
			reason: "A silent machine that has long run is repair's, and has not timed out.",
			view:   poolOf(1, all(silent, recorded(record{}))), want: steps{},
		},
		"AbandonNeedsAHold": {view: poolOf(1, flagged(v1beta1.AnnotationAbandon)), want: steps{}},
	}.run(t)
}

func TestMemoryThatCannotBeRead(t *testing.T) {
	memory := func(text string) func(*View) { return func(v *View) { v.Status.Memory = text } }
	decisions{
		"Damaged": {reason: "The sequence goes on from the allocations.", view: poolOf(3, plain, plain).with(memory("{")), want: steps{2: "launch cheap"}},
		"Newer":   {reason: "A later release's pool stands still.", view: poolOf(0, plain, plain).with(memory(`{"version": 2, "next": "x"}`)), want: steps{}},
		"LaunchWithoutItsChoice": {
			reason: "A launch that cannot be repeated to the letter is not repeated.",
			view:   poolOf(1, plain).with(memory(`{"version": 1, "next": 9, "launches": [{"seq": 5, "choice": "gone"}]}`)), want: steps{},
		},
	}.run(t)
}
