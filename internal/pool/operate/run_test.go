package operate_test

import (
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/pooltest"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestRuns(t *testing.T) {
	type outcome struct {
		Step                       machine.Step
		Pending, Asked, Recovering bool
		Completed, Runs            int
		Keep, Failure              string
	}
	const running, complete, failed = unbounded.PhaseInProgress, unbounded.PhaseComplete, unbounded.PhaseFailed
	pending, asked, recovering := stored.Progress{Pending: set{0}}, stored.Progress{Pending: set{0}, Asked: set{0}}, stored.Progress{Recovering: set{0}}
	taken := assigned(stored.Assignment{})
	stopped := func(keep, why string) outcome { return outcome{Pending: true, Asked: true, Keep: keep, Failure: why} }
	waits := outcome{Step: machine.StepRecovering, Recovering: true}
	unlisted := func(v *view.View) { v.Operations[0].Listed = false }
	cases := map[string]struct {
		reason string
		pool   pooltest.Pool
		want   outcome
	}{
		"Unseen":     {"A run that no cache shows is asked for again.", pool(pending, taken), outcome{Step: machine.StepRunning, Pending: true, Runs: 1}},
		"Running":    {"One in view is kept, whatever the record says.", pool(pending).WithOperations(run(0, time.Minute, running)), outcome{Step: machine.StepRunning, Pending: true, Asked: true, Keep: "kernel-0"}},
		"Unlisted":   {"One that no cache lists may go out of view again.", pool(pending, taken).WithOperations(run(0, 0, "")).With(unlisted), outcome{Step: machine.StepRunning, Pending: true, Keep: "kernel-0"}},
		"Deleted":    {"One that was seen is never made again.", pool(asked, taken), stopped("", "its MachineOperation was deleted before it finished")},
		"Failed":     {"A failed one stays for the user to read.", pool(asked, taken).WithOperations(run(0, time.Minute, failed)), stopped("kernel-0", "the operation failed")},
		"Overtime":   {"A slow one may finish after all.", pool(asked, taken).WithOperations(run(0, 30*time.Minute, running)), stopped("kernel-0", "the operation did not finish within its timeout")},
		"Ignored":    {"One that nobody picks up is called off.", pool(asked, taken).WithOperations(run(0, 30*time.Minute, "")), stopped("", "nothing picked up the operation within its timeout")},
		"CalledOff":  {"So is one whose entry is taken out.", pool(asked, taken).WithOperations(run(0, 0, "")).With(removed), stopped("", "")},
		"Outlives":   {"Unless it has begun.", pool(asked, taken).WithOperations(run(0, time.Minute, running)).With(removed), outcome{Step: machine.StepRunning, Pending: true, Asked: true, Keep: "kernel-0"}},
		"NextRound":  {"A failure before the resumption does not count.", pool(stored.Progress{Pending: set{0}, Round: 1}, taken).WithOperations(run(0, time.Hour, failed)), outcome{Step: machine.StepRunning, Pending: true, Runs: 1}},
		"AtMostOnce": {"A success of any round does.", pool(stored.Progress{Pending: set{0}, Round: 1}).WithOperations(run(0, time.Hour, complete)), outcome{Completed: 1}},
		"StaleReady": {"Ready may be left over from before.", pool(asked, taken).WithOperations(run(0, time.Minute, complete)), waits},
		"Rebooting":  {"The machine is waited for.", pool(recovering, pooltest.Silent, assigned(stored.Assignment{Started: pooltest.StampAgo(time.Minute)})), waits},
		"NeverBack":  {"Old memory does not start the timeout afresh.", pool(recovering, pooltest.Silent), outcome{Failure: "the Node was not ready again within the timeout"}},
		"Killed":     {"It would go on to kill the next.", pool(recovering, pooltest.Leaving(reason.Repair)), outcome{Failure: "the machine was lost (Repair) before it was ready again"}},
		"Emptying":   {"A pool that is to be empty starts nothing.", pool(pending, taken).With(func(v *view.View) { v.Spec.Target[placement.Machines] = 0 }), outcome{Pending: true}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := operated(t, tc.pool, arbiter{})
			e := p.progress[0]
			got := outcome{Pending: e.Pending.Has(0), Asked: e.Asked.Has(0), Recovering: e.Recovering.Has(0), Completed: e.Completed, Runs: len(p.runs), Keep: p.kept()}
			if m := p.fleet[0]; m.Occupied() {
				got.Step = m.Operation.Step
			}
			if e.Failure != nil {
				got.Failure = e.Failure.Message
			}
			pooltest.Check(t, tc.reason, tc.want, got)
		})
	}
}
