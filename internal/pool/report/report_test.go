package report_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/report"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestReadyAndTTL(t *testing.T) {
	type want struct {
		Ready bool
		TTL   time.Duration
	}
	wake := func(d time.Duration) func(*report.Decisions) {
		return func(decided *report.Decisions) { decided.Notes.Wake = now.Add(d) }
	}
	settled, dipping := poolOf(1, plain), poolOf(2, plain, joining).with(unavailable(1))
	cases := map[string]struct {
		reason string
		pool   sketch
		decide func(*report.Decisions)
		want   want
	}{
		"Settled":  {"A settled pool is looked at once a minute.", settled, nil, want{true, time.Minute}},
		"Changing": {"One that changes keeps moving even if its watch events are dropped.", dipping, nil, want{false, 15 * time.Second}},
		"Dipped":   {"A rollout within maxUnavailable leaves the pool ready.", dipping, func(d *report.Decisions) { d.Memory.Dipped = true }, want{true, 15 * time.Second}},
		"Held":     {"A hold may last for weeks, and keeps nothing busy.", poolOf(1, plain, held), nil, want{true, time.Minute}},
		"TooLarge": {"A request that is refused is not ready.", settled, func(d *report.Decisions) { d.Order.TooLarge = true }, want{false, time.Minute}},
		"Deadline": {"A response may be reused for as long again, so it lasts half the time to a deadline.", settled, wake(41 * time.Second), want{true, 20 * time.Second}},
		"Soon":     {"It never lasts for under five seconds.", settled, wake(time.Second), want{true, 5 * time.Second}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := tc.pool.report(t, tc.decide)
			pooltest.Check(t, tc.reason, tc.want, want{r.Ready, r.TTL})
		})
	}
}

func TestMemoryIsWritten(t *testing.T) {
	status := poolOf(0).report(t, func(d *report.Decisions) { d.Memory = stored.Memory{Next: 7, Dipped: true} }).Status
	pooltest.Check(t, "The next pass recalls what this one decided.", stored.Memory{Version: 1, Next: 7, Dipped: true}, stored.Recall(&view.View{Status: status}).Memory)
}

func TestStandstill(t *testing.T) {
	cases := map[string]struct {
		reason       string
		state        stored.State
		why, message string
		// operator is the status of NeedsOperator. The other conditions are Unknown.
		operator string
		ttl      time.Duration
	}{
		"AwaitingResources": {
			"A pass that waits for its requirements repeats the last status, and calls nobody.", stored.Sound,
			"AwaitingResources", "waiting for Crossplane to look up classes, Nodes", unbounded.Unknown, 15 * time.Second,
		},
		"MemoryTooNew": {
			"Only an operator can bring the later release back.", stored.TooNew,
			"MemoryTooNew", "a later release of the function wrote status.memory; nothing changes until that release runs again", unbounded.True, time.Minute,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			v := &view.View{ID: pooltest.ID, Ready: true, Awaited: []string{"classes", "Nodes"}, Status: v1beta1.MachinePoolStatus{Replicas: 3, Memory: "as it was"}}
			defer unchanged(t, v)()
			want := report.Report{Status: v1beta1.MachinePoolStatus{Replicas: 3, Memory: "as it was", Selector: stored.Selector(v.ID)}, Ready: true, TTL: tc.ttl}
			for _, conditionType := range v1beta1.ConditionTypes() {
				c := report.Condition{Type: conditionType, Status: unbounded.Unknown, Reason: tc.why, Message: tc.message}
				if conditionType == v1beta1.ConditionNeedsOperator {
					c.Status = tc.operator
				}
				want.Conditions = append(want.Conditions, c)
			}
			pooltest.Check(t, tc.reason, want, report.Standstill(v, tc.state))
		})
	}
}
