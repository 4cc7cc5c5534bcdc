package disrupt_test

import (
	"slices"
	"testing"
	"time"

	"github.com/function-machines/function-machines/internal/pool/disrupt"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/stored"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

func TestOperations(t *testing.T) {
	kernel := func(maxConcurrent int, pending ...int) []disrupt.Entry {
		return []disrupt.Entry{{ID: "kernel", MaxConcurrent: maxConcurrent, Pending: pending}}
	}
	waits := func(r reason.Refusal) map[string]reason.Refusal { return map[string]reason.Refusal{"kernel": r} }
	plan, three := stored.PlanOperation("kernel"), poolOf(3, plain, plain, plain)
	crowded := func(v *view.View) {
		v.Operations = slices.Repeat([]view.Seen[unbounded.Operation]{{Object: &unbounded.Operation{}}}, 150)
	}
	grantCases{
		"MaxConcurrent": {
			reason: "An entry takes as many machines as it may, in their order.",
			args:   pass{pool: three, entries: kernel(2, 0, 1, 2)},
			want:   outcome{Planned: plans{0: plan, 1: plan}, Waiting: waits(reason.Unconfirmed)},
		},
		"Starts": {
			reason: "It gets a machine once the plan has been read back.",
			args:   pass{pool: poolOf(2, confirmed(plan), plain), entries: kernel(1, 0, 1)},
			want:   outcome{Starts: []disrupt.Start{{Entry: "kernel", Seq: 0}}, Waiting: waits(reason.Unconfirmed)},
		},
		"AtMostOnce": {
			reason: "A machine that has the entry's MachineOperation gets no other.",
			args:   pass{pool: three, entries: []disrupt.Entry{{ID: "kernel", MaxConcurrent: 2, Pending: []int{0, 1}, Tried: []int{0}}}},
			want:   outcome{Planned: plans{1: plan}, Waiting: waits(reason.Unconfirmed)},
		},
		"EntriesShareTheBudget": {
			reason: "Two entries do not each take a machine.",
			args:   pass{pool: three, entries: append(kernel(1, 0), disrupt.Entry{ID: "bios", MaxConcurrent: 1, Pending: []int{1}})},
			want:   outcome{Planned: plans{0: plan}, Waiting: map[string]reason.Refusal{"kernel": reason.Unconfirmed, "bios": reason.BudgetSpent}},
		},
		"RolloutGoesFirst": {
			reason: "What a rollout takes counts against maxConcurrent.",
			args:   pass{pool: poolOf(3, plain, plain, old).with(unavailable(1)), entries: kernel(1, 0)},
			want:   outcome{Planned: plans{2: "Outdated"}, Dipped: true, Waiting: waits(reason.BudgetSpent)},
		},
		"ScaleDownGoesFirst": {
			reason: "No machine is operated on while the pool has some to give up.",
			args:   pass{pool: poolOf(1, plain, plain), entries: kernel(1, 0)},
			want:   outcome{Planned: plans{1: "ScaleDown"}, Waiting: waits(reason.Shrinking)},
		},
		"MissingMachineCounts": {
			reason: "A pool that is short has a machine down already.",
			args:   pass{pool: poolOf(2, plain), entries: kernel(1, 0)},
			want:   outcome{Waiting: waits(reason.BudgetSpent)},
		},
		"CordonedIsTakenFree": {
			reason: "Someone's cordon uses up maxConcurrent, and that Node can still be taken.",
			args:   pass{pool: poolOf(2, plain, cordoned), entries: kernel(1, 0, 1)},
			want:   outcome{Planned: plans{1: plan}, Waiting: waits(reason.Unconfirmed)},
		},
		"CordonedOneAtATime": {
			reason: "Cordoned Nodes may still run pods, so maxConcurrent holds among them too.",
			args:   pass{pool: poolOf(2, plain, cordoned), entries: kernel(1, 1), operations: operated(0, false)},
			want:   outcome{Waiting: waits(reason.BudgetSpent)},
		},
		"Protected": {
			reason: "do-not-disrupt keeps operations off a machine.",
			args:   pass{pool: poolOf(1, protected), entries: kernel(1, 0)},
			want:   outcome{Waiting: waits(reason.Protected)},
		},
		"Unready": {
			reason: "A machine that is down is not operated on.",
			args:   pass{pool: poolOf(1, broken(time.Minute)), entries: kernel(1, 0)},
			want:   outcome{Waiting: waits(reason.Unavailable)},
		},
		"Paused": {
			reason: "A pause stops operations.",
			args:   pass{pool: three.with(paused), entries: kernel(1, 0)},
			want:   outcome{Waiting: waits(reason.Paused)},
		},
		"OutsideWindow": {
			reason: "They wait for a window.",
			args:   pass{pool: three.with(atNight), entries: kernel(1, 0)},
			want:   outcome{Waiting: waits(reason.OutsideWindow)},
		},
		"TooManyRuns": {
			reason: "The number of MachineOperations is bounded, and the response with it.",
			args:   pass{pool: three.with(crowded), entries: kernel(1, 0)},
			want:   outcome{Waiting: waits(reason.TooManyRuns)},
		},
	}.run(t)
}
