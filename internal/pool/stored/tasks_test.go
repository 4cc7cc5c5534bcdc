package stored_test

import (
	"testing"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestWorkIsReadBackFromItsMetadata(t *testing.T) {
	type work struct {
		Seq, Try, Attempt int
		Entry             string
		Task              stored.Task
	}
	cases := map[string]struct {
		reason string
		meta   unbounded.Meta
		want   work
	}{
		"Job":       {"A Job says what it does, and for whom.", stored.JobMeta(pooltest.ID, 3, stored.TaskDrain, "a", 2, "", &kube.JobSpec{}), work{3, 2, 0, "a", stored.TaskDrain}},
		"Operation": {"A MachineOperation says its round and attempt.", stored.OperationMeta(pooltest.ID, 3, "a", 2, 5), work{3, 2, 5, "a", ""}},
		"Reboot":    {"A repair serves no entry.", stored.RebootMeta(pooltest.ID, 3, 2), work{Seq: 3, Try: 2}},
		"Damaged":   {"It serves no machine, and counts from zero.", unbounded.Meta{Annotations: map[string]string{v1beta1.AnnotationTry: "-4"}}, work{Seq: -1}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			m := &tc.meta
			check(t, tc.reason, tc.want, work{stored.SeqOf(m), stored.TryOf(m), stored.AttemptOf(m), stored.EntryOf(m), stored.TaskOf(&kube.Job{Meta: *m})})
		})
	}
}

func TestNamesOfWork(t *testing.T) {
	job := func(try int, deadline int64) string {
		return stored.JobMeta(pooltest.ID, 0, stored.TaskLeave, "", try, "", &kube.JobSpec{ActiveDeadlineSeconds: deadline}).Name
	}
	run := func(round, attempt int) string { return stored.OperationMeta(pooltest.ID, 0, "a", round, attempt).Name }
	cases := map[string]struct {
		reason, a, b string
		same         bool
	}{
		"SameJob": {"A pass that cannot see a Job asks for the same again.", job(1, 1), job(1, 1), true},
		"Retry":   {"A retry is another Job.", job(1, 1), job(2, 1), false},
		"Spec":    {"A Job's spec is immutable.", job(1, 1), job(1, 2), false},
		"Attempt": {"Raising the attempt mid-run runs nothing twice.", run(0, 0), run(0, 1), true},
		"Round":   {"A resumed entry runs again where it failed.", run(0, 1), run(1, 1), false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { check(t, tc.reason, tc.same, tc.a == tc.b) })
	}
}

func TestClonedProgressIsItsOwn(t *testing.T) {
	p := stored.Progress{Pending: stored.SeqSet{0, 1}, Asked: stored.SeqSet{0, 1}, Recovering: stored.SeqSet{0, 1}, Skipped: stored.SeqSet{0, 1}}
	pooltest.Unchanged(t, &p)
	c := p.Clone()
	for _, set := range []*stored.SeqSet{&c.Pending, &c.Asked, &c.Recovering, &c.Skipped} {
		set.Remove(0)
		check(t, "The clone takes the change.", []bool{false, true}, []bool{set.Has(0), set.Has(1)})
	}
}
