package pool

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// These tests are about single decisions. Behaviour over time is tested by the
// scenarios in example/scenarios, and by the explorer.

// steps are what a plan does to each machine, by sequence number. A machine that
// simply stays is left out.
type steps map[int]string

// stepsOf plans a pass, and checks that planning left the view alone.
func stepsOf(t *testing.T, v *view.View) steps {
	t.Helper()
	before := pooltest.JSON(v)
	plan := Plan(v)
	if pooltest.JSON(v) != before {
		t.Error("planning altered the view")
	}

	got := steps{}
	for _, a := range v.Allocations {
		got[stored.AllocationSeq(v.ID, a.Object.Meta.Name)] = "drop"
	}
	for _, a := range plan.Allocations {
		seq := stored.AllocationSeq(v.ID, a.Meta.Name)
		plans, leaves := a.Meta.Annotations[v1beta1.AnnotationPlanned], a.Meta.Annotations[v1beta1.AnnotationLeaving]
		switch {
		case got[seq] == "":
			got[seq] = "launch " + a.Meta.Annotations[v1beta1.AnnotationOffering]
		case a.Spec.Lifecycle == unbounded.LifecycleReleased:
			got[seq] = "release"
		case slices.ContainsFunc(plan.Jobs, func(j kube.Job) bool { return stored.SeqOf(&j.Meta) == seq }):
			got[seq] = "drain"
		case leaves != "":
			got[seq] = "leave " + leaves
		case plans != "":
			got[seq] = "plan " + plans
		default:
			delete(got, seq)
		}
	}
	return got
}

type decisions map[string]struct {
	reason string
	pool   pooltest.Pool
	want   steps
}

func (cases decisions) run(t *testing.T) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, stepsOf(t, tc.pool.View)); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func paused(v *view.View) { v.Spec.Paused = true }

func TestScaleDown(t *testing.T) {
	const taken = "plan ScaleDown"
	protected := pooltest.NodeFlagged(v1beta1.AnnotationDoNotDisrupt)
	decisions{
		"MarkedFirst": {
			reason: "remove-first outranks a machine that is not ready yet.",
			pool:   pooltest.Of(2, pooltest.NodeFlagged(v1beta1.AnnotationRemoveFirst), pooltest.Plain, pooltest.Plain, pooltest.Joining), want: steps{0: taken, 3: taken},
		},
		"NeverReadyBeforeUnready": {
			reason: "A machine that never worked holds no pods.",
			pool:   pooltest.Of(2, pooltest.Joining, pooltest.Silent, pooltest.Costly), want: steps{0: taken},
		},
		"UnreadyBeforeCostly": {
			reason: "A working machine is worth more than its price.",
			pool:   pooltest.Of(2, pooltest.Silent, pooltest.Costly, pooltest.Plain), want: steps{0: taken},
		},
		"MostCostly":    {reason: "Among equals, the dearest goes.", pool: pooltest.Of(2, pooltest.Plain, pooltest.Costly, pooltest.Plain), want: steps{1: taken}},
		"ProtectedLast": {reason: "do-not-disrupt outranks price.", pool: pooltest.Of(1, pooltest.All(pooltest.Costly, protected), pooltest.Plain), want: steps{1: taken}},
		"ProtectedToo":  {reason: "Protection does not keep a pool from emptying.", pool: pooltest.Of(0, protected).With(paused), want: steps{0: taken}},
		"NeverBelowTheSize": {
			reason: "A marked machine stays while it is needed to make the size ready.",
			pool:   pooltest.Of(1, pooltest.Flagged(v1beta1.AnnotationRemoveFirst), pooltest.Joining), want: steps{},
		},
		"ReadBack": {reason: "A plan that is read back is acted on.", pool: pooltest.Of(1, pooltest.Plain, pooltest.Planned(reason.ScaleDown)), want: steps{1: "drain"}},
		"Withdrawn": {
			reason: "A plan that may have been acted on stays in place beside the one that is wanted now, and neither starts.",
			pool:   pooltest.Of(2, pooltest.Planned(reason.ScaleDown), pooltest.Costly, pooltest.Plain), want: steps{0: taken, 1: taken},
		},
		"Final": {
			reason: "Scaling up again does not bring a leaving machine back.",
			pool:   pooltest.Of(2, pooltest.Plain, pooltest.Leaving(reason.ScaleDown)), want: steps{1: "drain", 2: "launch cheap"},
		},
	}.run(t)
}

func TestWhatIsOutdated(t *testing.T) {
	replaced, kept := steps{1: "launch cheap"}, steps{}
	one := func(change func(*view.View)) pooltest.Pool { return pooltest.Of(1, pooltest.Plain).With(change) }
	taint := []unbounded.Taint{{Key: "a", Effect: "NoSchedule"}}
	decisions{
		"Revision":     {pool: pooltest.Of(1, pooltest.Old), want: replaced},
		"ClassUID":     {pool: one(func(v *view.View) { v.Classes[0].Meta.UID = "new" }), want: replaced},
		"Labels":       {pool: one(func(v *view.View) { v.Spec.Template.Node.Labels = map[string]string{"a": "b"} }), want: replaced},
		"Taints":       {pool: one(func(v *view.View) { v.Spec.Template.Node.Taints = taint }), want: replaced},
		"Age":          {pool: one(func(v *view.View) { v.Spec.MaxAge = 24 * time.Hour }), want: replaced},
		"NotYetAged":   {pool: one(func(v *view.View) { v.Spec.MaxAge = 27 * time.Hour }), want: kept},
		"StartupTaint": {pool: one(func(v *view.View) { v.Spec.Template.Node.StartupTaints = taint }), want: kept},
		"StillFits":    {pool: one(func(v *view.View) { v.Spec.Policy.Resources = placement.Resources{"cpu": 8000} }), want: kept},
		"Price":        {pool: one(func(v *view.View) { v.Classes[0].Status.Offerings[0].Price.PerHour = "9" }), want: kept},
		"Delisted":     {pool: one(func(v *view.View) { v.Classes[0].Status.Offerings = v.Classes[0].Status.Offerings[1:] }), want: kept},
		"Requirement": {
			pool: one(func(v *view.View) {
				v.Spec.Policy.Requirements = []unbounded.Requirement{{Key: unbounded.LabelInstanceType, Operator: "NotIn", Values: []string{"cheap"}}}
			}),
			want: steps{1: "launch dear"},
		},
		"StaleClass": {
			reason: "A snapshot that is newer than our view of its class is not outdated.",
			pool:   pooltest.Of(1, pooltest.Old).With(func(v *view.View) { v.Allocations[0].Object.Status.Snapshot.ClassGeneration = 1 }), want: kept,
		},
	}.run(t)
}

func TestRollout(t *testing.T) {
	replace := pooltest.Flagged(v1beta1.AnnotationReplace)
	dip := func(v *view.View) { v.Spec.MaxUnavailable.Value = 1 }
	decisions{
		"NewFirst":    {reason: "With room to surge, no budget is spent on an unproven kind.", pool: pooltest.Of(2, pooltest.Old, pooltest.Old).With(dip), want: steps{2: "launch cheap"}},
		"WaitsForNew": {reason: "An old machine stays until its replacement is ready.", pool: pooltest.Of(2, pooltest.Old, pooltest.Old, pooltest.Joining), want: steps{}},
		"ThenOld":     {reason: "One ready replacement frees one old machine.", pool: pooltest.Of(2, pooltest.Old, pooltest.All(pooltest.Old, pooltest.Costly), pooltest.Plain), want: steps{1: "plan Outdated"}},
		"Proven":      {reason: "Once one works, maxUnavailable is spent too.", pool: pooltest.Of(2, pooltest.Old, pooltest.Old, pooltest.Plain).With(dip), want: steps{0: "plan Outdated", 1: "plan Outdated"}},
		"Paused":      {reason: "Nothing starts while paused.", pool: pooltest.Of(2, pooltest.Old, pooltest.Old).With(paused), want: steps{}},
		"Finishes":    {reason: "What has started finishes.", pool: pooltest.Of(1, pooltest.Old, pooltest.Plain).With(paused), want: steps{0: "plan Outdated"}},
		"Protected":   {reason: "do-not-disrupt exempts a machine.", pool: pooltest.Of(1, pooltest.All(pooltest.Old, pooltest.Flagged(v1beta1.AnnotationDoNotDisrupt))), want: steps{}},
		"LaterReleasesSwap": {
			reason: "A swap of a kind that this release does not know is finished.",
			pool:   pooltest.Of(1, pooltest.Plain, pooltest.Recorded(stored.Record{Joined: true, Swap: &stored.Swap{Seq: 0, Cause: "Upsize"}})),
			want:   steps{0: "plan Rebalance"},
		},
		"ReplaceOnly": {
			reason: "In a paused pool, a replacement takes the place of the annotated machine and no other.",
			pool:   pooltest.Of(2, pooltest.All(pooltest.Old, pooltest.Costly), pooltest.All(pooltest.Old, replace), pooltest.Plain).With(paused), want: steps{1: "plan Replace"},
		},
		"SurgeIsNoScaleDown": {
			reason: "remove-first does not make a rollout give up a new machine.",
			pool:   pooltest.Of(2, pooltest.Old, pooltest.All(pooltest.Old, pooltest.Costly), pooltest.Flagged(v1beta1.AnnotationRemoveFirst)), want: steps{1: "plan Outdated"},
		},
		"ScaleDownMidway": {
			reason: "When the size falls during a rollout, the marked machine goes before outdated ones.",
			pool: pooltest.Of(2, pooltest.Old, pooltest.Plain, pooltest.Flagged(v1beta1.AnnotationRemoveFirst)).With(func(v *view.View) {
				v.Status.Memory = pooltest.JSON(stored.Memory{Version: 1, Next: 3, Replicas: 3})
			}),
			want: steps{2: "plan ScaleDown"},
		},
		"LeavingCounts": {
			reason: "A machine counts toward the surge until its release is confirmed.",
			pool:   pooltest.Of(2, pooltest.Old, pooltest.Plain, pooltest.Leaving(reason.Outdated)), want: steps{2: "drain"},
		},
		"NoRoom": {
			reason: "At the platform's limit, the old machine goes first.",
			pool:   pooltest.Of(2, pooltest.Old, pooltest.All(pooltest.Old, pooltest.Costly)).With(dip).With(func(v *view.View) { v.Spec.MaxReplicas = new(2) }), want: steps{1: "plan Outdated"},
		},
		"NothingToBuy": {
			reason: "A machine that could not be replaced is not given up.",
			pool:   pooltest.Of(2, pooltest.Old, pooltest.Plain).With(dip).With(func(v *view.View) { v.Credentials = nil }), want: steps{},
		},
	}.run(t)
}

func TestLeaving(t *testing.T) {
	goes := pooltest.Leaving(reason.ScaleDown)
	drainingFor := func(d time.Duration) pooltest.Trait {
		return pooltest.All(goes, pooltest.Recorded(stored.Record{Joined: true, Draining: stored.StampOf(pooltest.Now.Add(-d))}))
	}
	mode := func(m v1beta1.DrainMode) func(*view.View) { return func(v *view.View) { v.Spec.DrainMode = m } }
	force := func(v *view.View) { v.Spec.ForceAfter = new(time.Hour) }
	justSilent := func(_ *unbounded.Allocation, n *kube.Node) {
		n.Status.Conditions[0].LastTransitionTime = pooltest.Now.Add(-time.Minute)
	}
	releasedAs := func(status, reason string) pooltest.Trait {
		return func(a *unbounded.Allocation, n *kube.Node) {
			a.Spec.Lifecycle, n.Spec.ProviderID = unbounded.LifecycleReleased, ""
			a.Status.Conditions = append(a.Status.Conditions, unbounded.Condition{Type: unbounded.ConditionReleased, Status: status, Reason: reason})
		}
	}
	discarded := func(v *view.View) {
		v.Status.Memory = pooltest.JSON(stored.Memory{Version: 1, Next: 1, Discards: map[string]stored.Discard{stored.DiscardKey(&v.Allocations[0].Object.Meta): {}}})
	}
	released, draining := steps{0: "release"}, steps{0: "drain"}
	decisions{
		"WaitsForEver":    {pool: pooltest.Of(0, drainingFor(20*time.Hour)), want: draining},
		"NotYetForced":    {pool: pooltest.Of(0, drainingFor(time.Hour-time.Second)).With(force), want: draining},
		"Forced":          {pool: pooltest.Of(0, drainingFor(time.Hour+time.Second)).With(force), want: released},
		"DeadNotYet":      {pool: pooltest.Of(0, pooltest.All(drainingFor(4*time.Minute), pooltest.Silent)), want: draining},
		"Dead":            {pool: pooltest.Of(0, pooltest.All(drainingFor(6*time.Minute), pooltest.Silent)), want: released},
		"OnlyJustSilent":  {pool: pooltest.Of(0, pooltest.All(drainingFor(time.Hour), pooltest.Silent, justSilent)), want: draining},
		"NoDrain":         {pool: pooltest.Of(0, goes).With(mode(v1beta1.DrainModeNone)), want: released},
		"External":        {pool: pooltest.Of(0, goes).With(mode(v1beta1.DrainModeExternal)), want: steps{0: "leave ScaleDown"}},
		"ExternalDone":    {pool: pooltest.Of(0, pooltest.All(goes, pooltest.Cordoned, pooltest.Flagged(v1beta1.AnnotationDrained))).With(mode(v1beta1.DrainModeExternal)), want: released},
		"SignalIsIgnored": {pool: pooltest.Of(0, pooltest.All(goes, pooltest.Flagged(v1beta1.AnnotationDrained))), want: draining},
		"Unconfirmed":     {pool: pooltest.Of(0, pooltest.All(goes, releasedAs(unbounded.False, "Releasing"))).With(discarded), want: released},
		"Held":            {pool: pooltest.Of(0, pooltest.All(goes, releasedAs(unbounded.False, "ReleaseFailed"))).With(discarded), want: released},
		"Confirmed":       {reason: "The drop is written first.", pool: pooltest.Of(0, pooltest.All(goes, releasedAs(unbounded.True, ""))), want: released},
		"ReadBack":        {pool: pooltest.Of(0, pooltest.All(goes, releasedAs(unbounded.True, ""))).With(discarded), want: steps{0: "drop"}},
		"Abandoned": {
			pool: pooltest.Of(0, pooltest.All(goes, releasedAs(unbounded.False, "ReleaseFailed"), pooltest.Flagged(v1beta1.AnnotationAbandon))).With(discarded),
			want: steps{0: "drop"},
		},
		"LaterReleasesCause": {
			reason: "A machine that another release has begun to remove does not come back to life.",
			pool:   pooltest.Of(1, pooltest.Leaving("Preempted")), want: steps{0: "drain", 1: "launch cheap"},
		},
		"NoSuchCause": {pool: pooltest.Of(1, pooltest.Leaving("false")), want: steps{}},
		"RecordLost": {
			reason: "A silent machine that has long run is repair's, and has not timed out.",
			pool:   pooltest.Of(1, pooltest.All(pooltest.Silent, pooltest.Recorded(stored.Record{}))), want: steps{},
		},
		"AbandonNeedsAHold": {pool: pooltest.Of(1, pooltest.Flagged(v1beta1.AnnotationAbandon)), want: steps{}},
	}.run(t)
}

func TestMemoryThatCannotBeRead(t *testing.T) {
	memory := func(text string) func(*view.View) { return func(v *view.View) { v.Status.Memory = text } }
	decisions{
		"Damaged": {reason: "The sequence goes on from the allocations.", pool: pooltest.Of(3, pooltest.Plain, pooltest.Plain).With(memory("{")), want: steps{2: "launch cheap"}},
		"Newer":   {reason: "A later release's pool stands still.", pool: pooltest.Of(0, pooltest.Plain, pooltest.Plain).With(memory(`{"version": 2, "next": "x"}`)), want: steps{}},
		"ChoicesWithoutTemplates": {
			reason: "An empty map is as good as none.",
			pool:   pooltest.Of(2, pooltest.Plain).With(memory(`{"version":1,"next":1,"choices":{}}`)), want: steps{1: "launch cheap"},
		},
		"LaunchWithoutItsChoice": {
			reason: "A launch that cannot be repeated to the letter is not repeated.",
			pool:   pooltest.Of(1, pooltest.Plain).With(memory(`{"version": 1, "next": 9, "launches": [{"seq": 5, "choice": "gone"}]}`)), want: steps{},
		},
	}.run(t)
}

// A response may be reused for its TTL, so it must lapse before a window does.
func TestCachedReply(t *testing.T) {
	for left, want := range map[time.Duration]time.Duration{time.Hour: time.Minute, 20 * time.Second: 10 * time.Second, time.Second: 5 * time.Second} {
		v := pooltest.Of(1, pooltest.Plain)
		v.Spec.Windows = []view.Window{{Schedule: "0 11 * * *", Duration: time.Hour + left}}
		if got := Plan(v.View).TTL; got != want {
			t.Errorf("with %s left, the TTL is %s, want %s", left, got, want)
		}
	}
}

func TestLaterReleasesFieldsSurviveAPass(t *testing.T) {
	const later = `"later":{"a":1}`
	record := pooltest.Annotated(v1beta1.AnnotationRecord, `{"joined":true,`+later+`}`)
	r := Plan(pooltest.Of(1, record, pooltest.All(record, pooltest.Leaving(reason.ScaleDown))).With(func(v *view.View) {
		v.Status.Memory = `{"version":1,"next":2,` + later + `}`
	}).View)
	for name, written := range map[string]string{
		"memory":  r.Status.Memory,
		"staying": r.Allocations[0].Meta.Annotations[v1beta1.AnnotationRecord],
		"leaving": r.Allocations[1].Meta.Annotations[v1beta1.AnnotationRecord],
	} {
		if !strings.Contains(written, later) {
			t.Errorf("%s is written back as %s", name, written)
		}
	}
}

func TestAnAnswerCountsOnlyForItsRequest(t *testing.T) {
	type outcome struct{ Lifecycle, Requested, Drained, Needs string }
	goes, answered := pooltest.Leaving(reason.ScaleDown), pooltest.Flagged(v1beta1.AnnotationDrained)
	asked := pooltest.All(goes, pooltest.Flagged(v1beta1.AnnotationDrainRequested))
	uncordonedFor := func(d time.Duration) pooltest.Trait {
		return pooltest.Recorded(stored.Record{Joined: true, Cordoned: true, Uncordoned: stored.StampOf(pooltest.Now.Add(-d))})
	}
	cases := map[string]struct {
		reason  string
		machine pooltest.Trait
		want    outcome
	}{
		"LeftOver": {
			"An answer from an earlier drain is taken away before the next is asked for.",
			pooltest.All(goes, answered), outcome{"Active", "", "false", "NothingToDo"},
		},
		"TakenAway": {
			"Then the drain is asked for.",
			pooltest.All(goes, pooltest.Annotated(v1beta1.AnnotationDrained, "false")), outcome{"Active", "true", "", "NothingToDo"},
		},
		"Answered": {"The released protocol.", pooltest.All(asked, answered, pooltest.Cordoned), outcome{"Released", "true", "", "NothingToDo"}},
		"CordonUnseen": {
			"The Node's cache may be behind.",
			pooltest.All(asked, answered, uncordonedFor(time.Minute)), outcome{"Active", "true", "", "NothingToDo"},
		},
		"Uncordoned": {
			"A Node that was opened to pods again is drained again.",
			pooltest.All(asked, answered, uncordonedFor(view.CacheLag)), outcome{"Active", "", "false", "AwaitingExternalDrain"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := Plan(pooltest.Of(0, tc.machine).With(func(v *view.View) { v.Spec.DrainMode = v1beta1.DrainModeExternal }).View)
			a, needs := r.Allocations[0], r.Conditions[slices.Index(v1beta1.ConditionTypes(), v1beta1.ConditionNeedsOperator)]
			got := outcome{a.Spec.Lifecycle, a.Meta.Annotations[v1beta1.AnnotationDrainRequested], a.Meta.Annotations[v1beta1.AnnotationDrained], needs.Reason}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
