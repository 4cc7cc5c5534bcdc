package stored_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestReadMarks(t *testing.T) {
	now, recent := pooltest.StampAgo(0), pooltest.StampAgo(time.Minute)
	none, plan := pooltest.Recorded(stored.Record{}), pooltest.Planned(reason.Outdated)
	cases := map[string]struct {
		reason  string
		machine pooltest.Trait
		want    stored.Marks
	}{
		"All": {
			"What a pass wrote is read back.",
			pooltest.All(plan, pooltest.Leaving(reason.Repair), pooltest.Flagged(v1beta1.AnnotationDrainRequested), pooltest.Recorded(stored.Record{UID: "12345678", Leaving: recent})),
			stored.Marks{Planned: "Outdated", Leaving: reason.Repair, DrainRequested: true, Record: stored.Record{UID: "12345678", Leaving: recent}},
		},
		"MadeAgain":   {"A new allocation inherits no decision from an earlier one of its name.", pooltest.All(plan, pooltest.Leaving(reason.Repair), pooltest.Recorded(stored.Record{UID: "other"})), stored.Marks{}},
		"Damaged":     {"A registered machine is taken to have worked.", pooltest.Annotated(v1beta1.AnnotationRecord, "{"), stored.Marks{Record: stored.Record{Joined: true}}},
		"LaterCause":  {"A later release's decision is final too.", pooltest.All(none, pooltest.Leaving("Preempted")), stored.Marks{Leaving: "Preempted"}},
		"SlipOfAHand": {"A word that no release writes removes nothing.", pooltest.All(none, pooltest.Leaving("False")), stored.Marks{}},
		"BorneOut": {
			"Any word counts if the record says that the machine is leaving.", pooltest.All(pooltest.Leaving("by-hand"), pooltest.Recorded(stored.Record{Leaving: recent})),
			stored.Marks{Leaving: "by-hand", Record: stored.Record{Leaving: recent}},
		},
		"ImpossibleTimes": {
			"A wait that began outside the machine's life starts again.",
			pooltest.Recorded(stored.Record{
				Draining: 1, Missing: pooltest.StampAgo(-2 * time.Hour), Unhealthy: map[string]stored.Stamp{"a": 1, "b": recent},
				Relapses: map[string]stored.Relapse{"a": {Recovered: 1}, "b": {Seconds: -1, Recovered: recent}},
			}),
			stored.Marks{Record: stored.Record{Draining: now, Missing: now, Unhealthy: map[string]stored.Stamp{"b": recent}}},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			a := pooltest.Of(1, tc.machine).Allocations[0].Object
			a.Meta.UID = "12345678-90"
			pooltest.Unchanged(t, a)
			check(t, tc.reason, tc.want, stored.ReadMarks(a, pooltest.Now))
		})
	}
}

func TestMarksMeta(t *testing.T) {
	const record, offering = v1beta1.AnnotationRecord, v1beta1.AnnotationOffering
	cases := map[string]struct {
		reason string
		marks  stored.Marks
		want   map[string]string
	}{
		"Nothing":    {"A launch has no record, and the user's annotations stay theirs.", stored.Marks{Record: stored.Record{UID: "u"}}, map[string]string{offering: "cheap"}},
		"Plan":       {"A plan is tied to one incarnation.", stored.Marks{Planned: stored.PlanReboot}, map[string]string{offering: "cheap", v1beta1.AnnotationPlanned: "Reboot", record: `{"uid":"u"}`}},
		"VoidAnswer": {"An answer is taken over so that it can be removed.", stored.Marks{VoidAnswer: true}, map[string]string{offering: "cheap", v1beta1.AnnotationDrained: "false"}},
		"Leaving": {
			"The user's controller reads the cause and the request.", stored.Marks{Leaving: reason.Repair, DrainRequested: true, Record: stored.Record{Joined: true}},
			map[string]string{offering: "cheap", v1beta1.AnnotationLeaving: "Repair", v1beta1.AnnotationDrainRequested: "true", record: `{"uid":"u","joined":true}`},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			a := &unbounded.Allocation{Meta: unbounded.Meta{Name: "m", UID: "u", Annotations: map[string]string{offering: "cheap", v1beta1.AnnotationReplace: "true"}}}
			pooltest.Unchanged(t, a, &tc.marks)
			labels := map[string]string{v1beta1.LabelPool: pooltest.ID, v1beta1.LabelMachine: "3", v1beta1.LabelDeletionPolicy: "Protect"}
			check(t, tc.reason, unbounded.Meta{Name: "m", Labels: labels, Annotations: tc.want}, tc.marks.Meta(pooltest.ID, 3, a, v1beta1.DeletionProtect))
		})
	}
}

func TestPlans(t *testing.T) {
	type meaning struct{ Leaves, Operates bool }
	for plan, want := range map[stored.Plan]meaning{"Outdated": {Leaves: true}, stored.PlanReboot: {}, stored.PlanOperation("Repair"): {Operates: true}} {
		_, operates := plan.Entry()
		check(t, "No entry's id makes "+string(plan)+" pass for another kind of plan.", want, meaning{plan.Leaves(), operates})
	}
}

func TestRepeat(t *testing.T) {
	seen := unbounded.Meta{Name: "a", Namespace: "b", UID: "c", Labels: map[string]string{v1beta1.LabelPool: pooltest.ID, "team": "ml"}, Annotations: map[string]string{
		v1beta1.AnnotationTry: "1", v1beta1.AnnotationDoNotDisrupt: "true", v1beta1.AnnotationReplace: "true", v1beta1.AnnotationRemoveFirst: "true",
		v1beta1.AnnotationDrained: "true", v1beta1.AnnotationAbandon: "true", v1beta1.AnnotationDoNotRepair: "true",
	}}
	want := unbounded.Meta{Name: "a", Namespace: "b", Labels: map[string]string{v1beta1.LabelPool: pooltest.ID}, Annotations: map[string]string{v1beta1.AnnotationTry: "1"}}
	check(t, "To repeat what a user wrote would make it ours to remove.", want, stored.Repeat(&seen))
}
