package reason_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
)

func TestPassed(t *testing.T) {
	type want struct {
		Passed []bool
		Wake   time.Time
	}
	cases := map[string]struct {
		reason string
		in     []time.Duration
		want   want
	}{
		"Come":    {"A time that has come needs no other look.", []time.Duration{-time.Hour, 0}, want{Passed: []bool{true, true}}},
		"Nearest": {"The next look is at the nearest deadline.", []time.Duration{time.Hour, time.Minute, 2 * time.Hour}, want{make([]bool, 3), pooltest.Now.Add(time.Minute)}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got want
			log := reason.NewLog(pooltest.Now)
			for _, d := range tc.in {
				got.Passed = append(got.Passed, log.Passed(pooltest.Now.Add(d)))
			}
			got.Wake = log.Wake
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestMerge(t *testing.T) {
	first, second := reason.NewLog(pooltest.Now), reason.NewLog(pooltest.Now)
	first.Leaving("b", reason.Repair, reason.Because(reason.NodeGone))
	first.Passed(pooltest.Now.Add(time.Hour))
	second.Event(reason.OperationStarted, "a", reason.Quote("kernel"))
	second.Need(reason.DrainBlocked, "b")
	second.Soon()
	pooltest.Unchanged(t, first, second)

	want := reason.Notes{
		Events: []reason.Event{
			{Kind: reason.MachineLeaving, Machine: "b", Cause: reason.Repair, Detail: reason.Detail{Kind: reason.NodeGone}},
			{Kind: reason.OperationStarted, Machine: "a", Detail: reason.Detail{Kind: reason.Quoted, Subject: "kernel"}},
		},
		Requests: []reason.Request{{Need: reason.DrainBlocked, Machine: "b"}},
		Wake:     pooltest.Now.Add(time.Second),
	}
	if diff := cmp.Diff(want, reason.Merge(first.Notes, second.Notes, reason.Notes{})); diff != "" {
		t.Errorf("Notes keep the stages' order, and a stage with no deadline hides no other's.\n-want, +got:\n%s", diff)
	}
}
