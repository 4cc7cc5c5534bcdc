package machine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func join(t *testing.T, p pooltest.Pool) (machine.Fleet, reason.Notes) {
	t.Helper()
	v := p.Surveyed()
	pooltest.Unchanged(t, v)
	return machine.Join(v)
}

// A table says what Join finds of each pool's first machine.
type table[T any] map[string]struct {
	reason string
	pool   pooltest.Pool
	want   T
}

func (cases table[T]) run(t *testing.T, of func(*machine.Machine, reason.Notes) T) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			fleet, notes := join(t, tc.pool)
			pooltest.Check(t, tc.reason, tc.want, of(fleet[0], notes))
		})
	}
}

func one(traits ...pooltest.Trait) pooltest.Pool { return pooltest.Of(1, pooltest.All(traits...)) }

func noNode(v *view.View) { v.Nodes = nil }

func deleted(a *unbounded.Allocation, _ *kube.Node) { a.Meta.DeletionTimestamp = pooltest.Now }

func releasing(a *unbounded.Allocation, _ *kube.Node) { a.Spec.Lifecycle = unbounded.LifecycleReleased }

func reports(condition, status, why string) pooltest.Trait {
	return func(a *unbounded.Allocation, _ *kube.Node) {
		a.Status.Conditions = slices.Insert(a.Status.Conditions, 0, unbounded.Condition{Type: condition, Status: status, Reason: why})
	}
}

var (
	held     = reports(unbounded.ConditionReleased, unbounded.False, "ReleaseFailed")
	released = reports(unbounded.ConditionReleased, unbounded.True, "")
)

func readyIs(status string, since time.Duration) pooltest.Trait {
	return func(_ *unbounded.Allocation, n *kube.Node) {
		n.Status.Conditions[0].Status, n.Status.Conditions[0].LastTransitionTime = status, pooltest.Ago(since)
	}
}

func TestLoss(t *testing.T) {
	type loss struct {
		Cause  reason.Cause
		Phase  string
		Events int
	}
	failed := func(a *unbounded.Allocation, _ *kube.Node) { a.Status.FailureReason = "InsufficientCapacity" }
	leave := pooltest.Job(0, stored.TaskLeave, 1, time.Minute)
	table[loss]{
		"None":         {"A plan alone removes nothing.", one(pooltest.Planned(reason.Outdated)), loss{Phase: "Ready"}},
		"LaunchFailed": {"A failed launch is final.", one(failed), loss{reason.LaunchFailed, "Draining", 1}},
		"Held":         {"A hold waits for an operator.", one(held), loss{reason.Held, "Held", 1}},
		"Released":     {"Someone else may release a host.", one(releasing), loss{reason.Released, "Releasing", 1}},
		"Deleted":      {"A deleted allocation is drained first.", one(deleted), loss{reason.Deleted, "Draining", 1}},
		"Fenced":       {"A fenced host does not come back.", one(reports(unbounded.ConditionFenced, unbounded.True, "")), loss{reason.Fenced, "Draining", 1}},
		"FirstCause":   {"A cause is given and announced once.", one(pooltest.Leaving(reason.Repair), releasing, released), loss{reason.Repair, "Cleaning", 0}},
		"WrittenOver":  {"A drain beside a plan shows our own decision.", one(pooltest.Planned(reason.Outdated)).WithJobs(leave), loss{reason.Outdated, "Draining", 0}},
		"CauseLost":    {"A drain alone shows that there was one.", one().WithJobs(leave), loss{reason.ScaleDown, "Draining", 0}},
	}.run(t, func(m *machine.Machine, n reason.Notes) loss {
		return loss{m.Verdict.Leaving, m.Phase().String(), len(n.Events)}
	})
}

func TestLingering(t *testing.T) {
	draining := func(cause reason.Cause, leaving, drain time.Duration) pooltest.Pool {
		return one(pooltest.Leaving(cause), pooltest.Recorded(stored.Record{Leaving: pooltest.StampAgo(leaving), Draining: pooltest.StampAgo(drain)}))
	}
	table[bool]{
		"FiveMinutes":   {"It takes over five minutes.", draining(reason.ScaleDown, time.Hour, 5*time.Minute), false},
		"Longer":        {"Then it holds up neither growth nor repair.", draining(reason.ScaleDown, time.Hour, 301*time.Second), true},
		"Rollout":       {"Only a scale-down is excused.", draining(reason.Outdated, time.Hour, time.Hour), false},
		"AnothersDrain": {"An operation's drain before it does not count.", draining(reason.ScaleDown, time.Minute, time.Hour), false},
	}.run(t, func(m *machine.Machine, _ reason.Notes) bool { return m.Lingering })
}

func TestPlanIsReadBackFromACache(t *testing.T) {
	table[stored.Plan]{
		"Listed":   {"A listed plan is there for every later pass.", one(pooltest.Planned(reason.Outdated)), "Outdated"},
		"Unlisted": {"The cache may yet show the machine without it.", one(pooltest.Planned(reason.Outdated)).With(func(v *view.View) { v.Allocations[0].Listed = false }), ""},
	}.run(t, func(m *machine.Machine, _ reason.Notes) stored.Plan { return m.Verdict.Planned })
}

func TestJoinOrdersByNumber(t *testing.T) {
	p := pooltest.Of(3, pooltest.Plain, pooltest.All(deleted, pooltest.Flagged(v1beta1.AnnotationAbandon)), pooltest.Plain)
	p.Allocations[0].Object.Meta.Name = pooltest.ID + "-10"
	fleet, _ := join(t, p)
	pooltest.Check(t, "10 follows 2, and one that is abandoned and deleted is not ours.", []string{pooltest.ID + "-2", pooltest.ID + "-10"}, fleet.Names())
}

func TestNode(t *testing.T) {
	type node struct {
		Name                    string
		Usurped, Remade, Silent bool
		Missing, DownSince      stored.Stamp
	}
	now, earlier := pooltest.StampAgo(0), pooltest.StampAgo(time.Minute)
	named := func(name string) pooltest.Trait {
		return func(a *unbounded.Allocation, _ *kube.Node) { a.Status.NodeRef.Name = name }
	}
	successor := func(_ *unbounded.Allocation, n *kube.Node) {
		n.Meta.Name, n.Meta.CreationTimestamp, n.Spec.ProviderID = "ub-next", pooltest.Now, "unbounded:///machineallocations/next"
	}
	missing := node{Name: "host-0", Silent: true, Missing: now, DownSince: now}
	table[node]{
		"Back":            {"A Node that is found is not missing.", one(pooltest.Recorded(stored.Record{Missing: earlier})), node{Name: "host-0"}},
		"NotReady":        {"A Node that reports is down but not silent.", one(readyIs(unbounded.False, time.Minute)), node{Name: "host-0", DownSince: earlier}},
		"StillMissing":    {"The time runs from the first miss.", one(pooltest.Recorded(stored.Record{Missing: earlier})).With(noNode), node{Name: "host-0", Silent: true, Missing: earlier, DownSince: earlier}},
		"ReferenceGone":   {"A Node is named after its Machine.", one(named("")).With(noNode), missing},
		"NoName":          {"Only a Node's name may reach kubectl.", one(named("--all")).With(noNode), missing},
		"NeverRegistered": {"There is no Node to miss.", one(pooltest.Joining, named("")).With(noNode), node{}},
		"LabelLost":       {"It must go on being asked for by name.", one(func(_ *unbounded.Allocation, n *kube.Node) { n.Meta.Labels = nil }), node{Name: "host-0", Missing: now}},
		"Usurped": {
			"Another host's Node of the same name is not this machine's.", one(func(_ *unbounded.Allocation, n *kube.Node) { n.Spec.ProviderID = "other" }),
			node{Name: "host-0", Usurped: true, Silent: true, Missing: now, DownSince: now},
		},
		"Remade": {"A newer host's Node shows that the name has passed on.", one(releasing, released, successor), node{Name: "host-0", Remade: true}},
	}.run(t, func(m *machine.Machine, _ reason.Notes) node {
		return node{m.NodeName(), m.Usurped, m.Remade, m.Silent(), m.Record.Missing, m.DownSince()}
	})
}

func TestBusy(t *testing.T) {
	run := func(age time.Duration, phase string) *unbounded.Operation {
		return pooltest.Operation(0, "a", 0, age, phase)
	}
	table[bool]{
		"NotPickedUp":   {"It may strike at any moment.", one().WithOperations(run(time.Hour, "")), true},
		"Failed":        {"It will do no more.", one().WithOperations(run(time.Minute, unbounded.PhaseFailed)), false},
		"ReadyLeftOver": {"Ready may be from before the operation.", one().WithOperations(run(time.Minute, unbounded.PhaseComplete)), true},
		"ReadyAgain":    {"A transition since is the operation's.", one(readyIs(unbounded.True, 0)).WithOperations(run(time.Minute, unbounded.PhaseComplete)), false},
		"LagOver":       {"By now the Node would show it.", one().WithOperations(run(2*time.Minute, unbounded.PhaseComplete)), false},
	}.run(t, func(m *machine.Machine, _ reason.Notes) bool { return m.Busy })
}

func TestAnswer(t *testing.T) {
	type answer struct {
		Answer     machine.Answer
		Uncordoned stored.Stamp
		Redrain    bool
	}
	external := func(traits ...pooltest.Trait) pooltest.Pool {
		return one(traits...).With(func(v *view.View) { v.Spec.DrainMode = v1beta1.DrainModeExternal })
	}
	asked, drained := pooltest.Flagged(v1beta1.AnnotationDrainRequested), pooltest.Flagged(v1beta1.AnnotationDrained)
	wasSilent := pooltest.Recorded(stored.Record{Conditions: map[string]stored.NodeCondition{kube.ConditionReady: {Status: unbounded.Unknown}}})
	table[answer]{
		"JobMode":       {"The annotation means nothing beside Jobs.", one(asked, drained, pooltest.Cordoned), answer{}},
		"Answered":      {"An answer beside a cordon counts.", external(asked, drained, pooltest.Cordoned, pooltest.Recorded(stored.Record{Redrain: true})), answer{Answer: machine.Drained}},
		"LeftOver":      {"An answer with no request is taken away.", external(drained), answer{Answer: machine.Outlived}},
		"NeverCordoned": {"An answer to the standing request is the user's word.", external(asked, drained), answer{Answer: machine.Drained}},
		"Unwatched":     {"Unless a cordon may have come and gone unseen.", external(asked, drained).With(func(v *view.View) { v.Interrupted = true }), answer{Uncordoned: pooltest.StampAgo(0)}},
		"CordonUnseen":  {"The Node's cache may be behind.", external(asked, drained, pooltest.Recorded(stored.Record{Cordoned: true})), answer{Uncordoned: pooltest.StampAgo(0)}},
		"Uncordoned":    {"After a lag, the Node belies the answer.", external(asked, drained, pooltest.Recorded(stored.Record{Cordoned: true, Uncordoned: pooltest.StampAgo(view.CacheLag)})), answer{Answer: machine.Outlived, Redrain: true}},
		"AskedAgain":    {"The second request stands until it is answered.", external(asked, pooltest.Recorded(stored.Record{Redrain: true})), answer{Redrain: true}},
		"LiveNodeGone":  {"A live host rejoins, uncordoned.", external(asked, drained).With(noNode), answer{}},
		"DeadNodeGone":  {"A dead one does not.", external(asked, drained, wasSilent).With(noNode), answer{Answer: machine.Drained}},
	}.run(t, func(m *machine.Machine, _ reason.Notes) answer {
		return answer{m.Answer, m.Record.Uncordoned, m.Record.Redrain}
	})
}

func TestExternalScaleDownUnderALagIsReconsidered(t *testing.T) {
	leaving := func(size int64, cause reason.Cause, stand int) pooltest.Pool {
		record := pooltest.Recorded(stored.Record{Joined: true, Leaving: pooltest.StampAgo(time.Minute), Stand: stand})
		return pooltest.Of(size, pooltest.All(pooltest.Leaving(cause), record)).With(func(v *view.View) { v.Spec.DrainMode = v1beta1.DrainModeExternal })
	}
	table[machine.Phase]{
		"Needed":    {"Other passes may never have decided it.", leaving(1, reason.ScaleDown, 60), machine.Ready},
		"NotNeeded": {"They will come to, if the size stays.", leaving(0, reason.ScaleDown, 60), machine.Draining},
		"NoLag":     {"A decision that every pass has seen is final.", leaving(1, reason.ScaleDown, 0), machine.Draining},
		"Replaced":  {"A rollout's replacement shows all passes the same.", leaving(1, reason.Outdated, 60), machine.Draining},
	}.run(t, func(m *machine.Machine, _ reason.Notes) machine.Phase { return m.Phase() })
}

func TestOffer(t *testing.T) {
	bought := func(offering string) pooltest.Trait {
		return func(a *unbounded.Allocation, _ *kube.Node) {
			a.Status.Snapshot = nil
			a.Meta.Annotations[v1beta1.AnnotationOffering], a.Meta.Annotations[v1beta1.AnnotationPrice] = offering, "3 USD"
			a.Spec.Requirements = []unbounded.Requirement{{Key: unbounded.LabelZone, Operator: "In", Values: []string{"b"}}}
		}
	}
	describe := func(m *machine.Machine, _ reason.Notes) string {
		return m.Offer.Offering + " " + m.Offer.Domain(unbounded.LabelZone) + " " + m.Offer.Price.String()
	}
	relisted := func(v *view.View) { o := &v.Classes[0].Status.Offerings[0]; o.Zone, o.Price.PerHour = "c", "9" }
	table[string]{
		"Repriced":   {"A machine keeps its shape, at today's price.", one().With(relisted), "cheap a 9.00 USD"},
		"Delisted":   {"With no listing, the snapshot's price stands.", one().With(func(v *view.View) { v.Classes = nil }), "cheap a 1.00 USD"},
		"NoSnapshot": {"A launch is what the class lists.", one(bought("dear")), "dear a 2.00 USD"},
		"Neither":    {"It still counts toward spread and cost.", one(bought("gone")), "gone b 3.00 USD"},
	}.run(t, describe)

	fleet, _ := join(t, pooltest.Of(3, pooltest.Plain, pooltest.Plain, func(a *unbounded.Allocation, _ *kube.Node) { a.Status.Snapshot.Offering.Zone = "b" }))
	pooltest.Check(t, "Two snapshots of one name may differ.", "cheap b 1.00 USD", describe(fleet[2], reason.Notes{}))

	p := one(bought("dear"))
	m := machine.Requested(p.Surveyed(), p.Allocations[0].Object, nil)
	pooltest.Check(t, "A launch that no cache shows is billed already.", []any{"dear a 2.00 USD", machine.Launching, true}, []any{describe(m, reason.Notes{}), m.Phase(), m.Billed()})
}

func TestDrift(t *testing.T) {
	outdated := func(kind reason.DetailKind, subject, value string) machine.Drift {
		return machine.Drift{Cause: reason.Outdated, Detail: reason.Detail{Kind: kind, Subject: subject, Value: value}}
	}
	a, b := unbounded.Taint{Key: "a"}, unbounded.Taint{Key: "b"}
	made := func(made *unbounded.Allocation, _ *kube.Node) {
		made.Spec.NodeTemplate = &unbounded.NodeTemplate{Labels: map[string]string{v1beta1.LabelPool: pooltest.ID, "team": "ml"}, Taints: []unbounded.Taint{a, b}}
	}
	wants := func(team string, taints ...unbounded.Taint) pooltest.Pool {
		return one(made).With(func(v *view.View) {
			v.Spec.Template.Node = unbounded.NodeTemplate{Labels: map[string]string{"team": team}, Taints: taints}
		})
	}
	maxAge := func(d time.Duration) pooltest.Pool { return one().With(func(v *view.View) { v.Spec.MaxAge = d }) }
	var none machine.Drift
	table[machine.Drift]{
		"Replace":      {"The user's word comes first.", one(pooltest.Old, pooltest.NodeFlagged(v1beta1.AnnotationReplace)), machine.Drift{Cause: reason.Replace, Detail: reason.Because(reason.AnnotatedReplace)}},
		"Revised":      {"A new revision replaces machines.", one(pooltest.Old), outdated(reason.ClassRevised, "general", "r1")},
		"Remade":       {"So does a new class of the same name.", one().With(func(v *view.View) { v.Classes[0].Meta.UID = "new" }), outdated(reason.ClassRemade, "general", "")},
		"Deselected":   {"So does asking for another class.", one().With(func(v *view.View) { v.Spec.Policy.Classes[0].Name = "x" }), outdated(reason.ClassDeselected, "general", "")},
		"ClassMissing": {"A missing class may be back in a moment.", one(pooltest.Old).With(func(v *view.View) { v.Classes = nil }), none},
		"ClassBehind":  {"A snapshot may be newer than our view of its class.", one(pooltest.Old, func(a *unbounded.Allocation, _ *kube.Node) { a.Status.Snapshot.ClassGeneration = 1 }), none},
		"SameMeaning":  {"Our own labels and the order of taints mean nothing.", wants("ml", b, a), none},
		"Labels":       {"A Node gets its labels at launch.", wants("web", a, b), outdated(reason.LabelsChanged, "", "")},
		"Taints":       {"And its taints.", wants("ml", a), outdated(reason.TaintsChanged, "", "")},
		"Expired":      {"No machine outlives maxAge.", maxAge(24 * time.Hour), machine.Drift{Cause: reason.Expired, Detail: reason.Because(reason.Aged)}},
		"NotYet":       {"None expires before its last tenth.", maxAge(27 * time.Hour), none},
	}.run(t, func(m *machine.Machine, _ reason.Notes) machine.Drift { return m.Outdated() })
}
