package teardown_test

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
	"github.com/function-machines/function-machines/internal/pool/teardown"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func advance(t *testing.T, p pooltest.Pool, keep ...*unbounded.Meta) teardown.Steps {
	t.Helper()
	v := p.Surveyed()
	memory := stored.Recall(v)
	fleet, _ := machine.Join(v)
	pooltest.Unchanged(t, v, memory, fleet)
	s := teardown.Advance(v, memory, fleet, keep)
	if len(fleet) > 0 {
		s.Exits[0] = s.Exits.On(fleet)[0].Exit
	}
	return s
}

func leaving(r stored.Record, traits ...pooltest.Trait) pooltest.Pool {
	r.Joined = true
	return pooltest.Of(0, pooltest.All(pooltest.Leaving(reason.ScaleDown), pooltest.Recorded(r), pooltest.All(traits...)))
}

func noNode(v *view.View) { v.Nodes = nil }

func releasing(status, why string) pooltest.Trait {
	return func(a *unbounded.Allocation, _ *kube.Node) {
		a.Spec.Lifecycle = unbounded.LifecycleReleased
		a.Status.Conditions = append(a.Status.Conditions, unbounded.Condition{Type: unbounded.ConditionReleased, Status: status, Reason: why})
	}
}

var released, held = releasing(unbounded.True, ""), releasing(unbounded.False, "ReleaseFailed")

func remembering(m stored.Memory) func(*view.View) {
	m.Version = 1
	return func(v *view.View) { v.Status.Memory = pooltest.JSON(m) }
}

func TestRelease(t *testing.T) {
	type outcome struct {
		Release, Asks, Queued bool
		Failed                int
		Need                  reason.Need
	}
	var fresh stored.Record
	since := func(d time.Duration) stored.Record {
		return stored.Record{Leaving: pooltest.StampAgo(d), Draining: pooltest.StampAgo(d)}
	}
	mode := func(m v1beta1.DrainMode) func(*view.View) { return func(v *view.View) { v.Spec.DrainMode = m } }
	none, external := mode(v1beta1.DrainModeNone), mode(v1beta1.DrainModeExternal)
	force := func(v *view.View) { v.Spec.ForceAfter = new(time.Hour) }
	job := func(age time.Duration, traits ...pooltest.JobTrait) *kube.Job {
		return pooltest.Job(0, stored.TaskLeave, 2, age, traits...)
	}
	operations := pooltest.Job(0, stored.TaskDrain, 1, time.Hour, pooltest.Completed(time.Hour))
	asked := pooltest.Flagged(v1beta1.AnnotationDrainRequested)
	answered := pooltest.All(asked, pooltest.Cordoned, pooltest.Flagged(v1beta1.AnnotationDrained))
	justSilent := func(_ *unbounded.Allocation, n *kube.Node) {
		n.Status.Conditions[0].LastTransitionTime = pooltest.Ago(time.Minute)
	}
	unregistered := func(a *unbounded.Allocation, _ *kube.Node) { a.Status = unbounded.AllocationStatus{} }
	usurped := func(_ *unbounded.Allocation, n *kube.Node) { n.Spec.ProviderID = "other" }
	crowd := slices.Repeat([]*kube.Job{pooltest.Job(9, stored.TaskLeave, 1, time.Hour)}, 80)
	returned, missing := since(time.Minute), since(6*time.Minute)
	returned.Returned, missing.Missing = pooltest.StampAgo(time.Minute), missing.Leaving
	release := outcome{Release: true}
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   outcome
	}{
		"Staying":            {"A machine that stays is left alone.", pooltest.Of(1, pooltest.Plain), outcome{}},
		"DrainsFirst":        {"A Node is drained before its host is released.", leaving(fresh), outcome{Queued: true}},
		"Drained":            {"And released when it has been.", leaving(fresh, pooltest.Cordoned).WithJobs(job(time.Minute, pooltest.Completed(0))), release},
		"WaitsForEver":       {"Nothing is forced unless the user asks.", leaving(fresh).WithJobs(job(20 * time.Hour)), outcome{}},
		"NotYetForced":       {"No drain is cut short.", leaving(fresh).WithJobs(job(time.Hour)).With(force), outcome{}},
		"Forced":             {"After forceAfter, no other Job is waited for.", leaving(since(2 * time.Hour)).With(force), release},
		"QueuedIsNoDrain":    {"The clock starts with a Job that exists.", leaving(stored.Record{Leaving: pooltest.StampAgo(2 * time.Hour)}).With(force), outcome{Queued: true}},
		"DeadNotYet":         {"A dead Node is drained for five minutes.", leaving(fresh, pooltest.Silent).WithJobs(job(5 * time.Minute)), outcome{}},
		"Dead":               {"And then given up.", leaving(fresh, pooltest.Silent).WithJobs(job(301 * time.Second)), release},
		"OnlyJustSilent":     {"It may be back in a moment.", leaving(fresh, pooltest.Silent, justSilent).WithJobs(job(time.Hour)), outcome{}},
		"Usurped":            {"Another host's Node is not drained.", leaving(fresh, usurped), outcome{}},
		"LongUsurped":        {"The machine is waited for as a dead one is.", leaving(missing, usurped), release},
		"NeverRegistered":    {"There is nothing to drain.", leaving(fresh, unregistered), release},
		"Unlisted":           {"An allocation with no status may have a Node.", leaving(fresh, unregistered).With(func(v *view.View) { v.Allocations[0].Listed = false }), outcome{}},
		"Unacknowledged":     {"Another pass would launch it again.", leaving(fresh).With(none).With(remembering(stored.Memory{})), outcome{}},
		"NoDrain":            {"The user asked for none.", leaving(fresh).With(none), release},
		"External":           {"The user's controller is asked.", leaving(fresh).With(external), outcome{Asks: true}},
		"Answered":           {"Its answer releases the host.", leaving(since(time.Second), answered).With(external), outcome{Release: true, Asks: true}},
		"RequestStands":      {"To withdraw it would uncordon a running host's Node.", leaving(fresh, asked, releasing(unbounded.False, "")).With(external), outcome{Release: true, Asks: true}},
		"NewRequest":         {"An operation's withdrawn request starts no clock.", leaving(stored.Record{Draining: pooltest.StampAgo(2 * time.Hour)}).With(external).With(force), outcome{Asks: true}},
		"UncordonMayLand":    {"After an operation, a stale pass may still uncordon.", leaving(fresh, pooltest.Cordoned).WithJobs(operations, job(time.Minute, pooltest.Completed(0))), outcome{}},
		"UncordonWouldShow":  {"Two lags on, that would show.", leaving(fresh, pooltest.Cordoned).WithJobs(operations, job(2*view.CacheLag, pooltest.Completed(0))), release},
		"ExternalUncordon":   {"The user's controller may uncordon late too.", leaving(returned, answered).With(external), outcome{Asks: true}},
		"OperationsRequest":  {"The wait runs from the decision, however old the request.", leaving(stored.Record{Operated: true, Draining: pooltest.StampAgo(time.Hour)}, answered).With(external), outcome{Asks: true}},
		"ForcedFromLeaving":  {"An operation's standing request starts no clock either.", leaving(stored.Record{Draining: pooltest.StampAgo(2 * time.Hour)}, asked).With(external).With(force), outcome{Asks: true, Need: reason.AwaitingExternalDrain}},
		"AfterAWait":         {"A run of passes whose wait ends later withdraws the request.", leaving(stored.Record{Wait: stored.Wait{Since: pooltest.StampAgo(time.Minute), Until: pooltest.StampAgo(0)}}, answered).With(external), outcome{Asks: true}},
		"EveryRunAgrees":     {"By now that would show.", leaving(stored.Record{Leaving: pooltest.StampAgo(time.Minute), Stand: 60, Earliest: pooltest.StampAgo(0)}, answered).With(external), outcome{Release: true, Asks: true}},
		"Crowded":            {"A failed drain gives its Job up for others.", leaving(fresh).WithJobs(job(time.Hour, pooltest.Failed(time.Minute))).WithJobs(crowd...), outcome{Failed: 2, Need: reason.DrainBlocked}},
		"QueuesAgain":        {"It is still reported as blocked.", leaving(stored.Record{Failed: 2}), outcome{Queued: true, Failed: 2, Need: reason.DrainBlocked}},
		"Slow":               {"A release of an hour needs an operator.", leaving(stored.Record{Releasing: pooltest.StampAgo(time.Hour)}, releasing(unbounded.False, "")), outcome{Release: true, Need: reason.ReleaseSlow}},
		"ForceRelease":       {"The user has asked not to wait.", leaving(fresh, pooltest.Flagged(v1beta1.AnnotationForceRelease)), outcome{Release: true}},
		"ForceReleaseOnNode": {"A Node's owner may not ask that.", leaving(fresh, pooltest.NodeFlagged(v1beta1.AnnotationForceRelease)), outcome{Queued: true}},
		"ByAnother":          {"Pods may still get away from a host that another released.", pooltest.Of(1, releasing(unbounded.False, "")), outcome{Release: true, Queued: true}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := advance(t, tc.pool)
			got := outcome{Release: s.Exits[0].Release, Asks: s.Exits[0].Drain.Requested, Queued: len(s.Queue) > 0, Failed: s.Exits[0].Failed}
			for _, r := range s.Notes.Requests {
				got.Need = r.Need
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}

func TestDrop(t *testing.T) {
	type outcome struct {
		Discarded, Dropped bool
		Gone               reason.DetailKind
	}
	var fresh stored.Record
	key := stored.DiscardKey(&unbounded.Meta{Name: pooltest.ID + "-0"})
	readBack := remembering(stored.Memory{Next: 1, Discards: map[string]stored.Discard{key: {}}})
	unseen := func(a *unbounded.Allocation, _ *kube.Node) { a.Status.Conditions[1].LastTransitionTime = pooltest.Now }
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   outcome
	}{
		"Unconfirmed":    {"An allocation stays until it reports Released.", leaving(fresh, releasing(unbounded.False, "")).With(noNode).With(readBack), outcome{}},
		"Held":           {"However long that takes.", leaving(fresh, held).With(noNode).With(readBack), outcome{}},
		"NodeFirst":      {"Its Node is deleted before it.", leaving(fresh, released), outcome{}},
		"NodeUnseen":     {"A Node may be just about to come into view.", leaving(fresh, released, unseen, pooltest.Recorded(fresh)).With(noNode), outcome{}},
		"Unacknowledged": {"Another pass would launch it again.", leaving(fresh, released).With(noNode).With(remembering(stored.Memory{})), outcome{}},
		"WrittenFirst":   {"The drop is written before it is made.", leaving(fresh, released).With(noNode), outcome{Discarded: true}},
		"ReadBack":       {"And made once it is read back.", leaving(fresh, released).With(noNode).With(readBack), outcome{true, true, reason.HostReleased}},
		"Abandoned":      {"An operator may give a held one up.", leaving(fresh, held, pooltest.Flagged(v1beta1.AnnotationAbandon)).With(noNode).With(readBack), outcome{true, true, reason.HostAbandoned}},
		"AbandonedNode":  {"Its Node goes first all the same.", leaving(fresh, held, pooltest.Flagged(v1beta1.AnnotationAbandon)), outcome{}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := advance(t, tc.pool)
			got := outcome{Dropped: s.Exits[0].Dropped}
			_, got.Discarded = s.Discards[key]
			for _, e := range s.Notes.Events {
				got.Gone = e.Detail.Kind
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}
