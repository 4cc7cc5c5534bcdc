package argocd

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/reason"
	"github.com/function-machines/function-machines/internal/pool/report"
)

func condition(conditionType, status, reason string) map[string]any {
	return map[string]any{"type": conditionType, "status": status, "reason": reason, "observedGeneration": 2.0}
}

// settled returns a ready pool, with these conditions in place of its own.
func settled(changed ...any) map[string]any {
	return map[string]any{
		"metadata": map[string]any{"generation": 2.0},
		"status": map[string]any{"conditions": append([]any{
			condition("Synced", "True", "ReconcileSuccess"),
			condition("Ready", "True", "Available"),
			condition(v1beta1.ConditionCapacityAvailable, "True", report.ReasonAvailable),
			condition(v1beta1.ConditionMachinesUpToDate, "True", report.ReasonUpToDate),
			condition(v1beta1.ConditionOperationsComplete, "True", report.ReasonNoneOutstanding),
			condition(v1beta1.ConditionNeedsOperator, "False", report.ReasonNothingToDo),
		}, changed...)},
	}
}

func with(object map[string]any, part, field string, value any) map[string]any {
	object[part].(map[string]any)[field] = value
	return object
}

func TestHealth(t *testing.T) {
	rollout := func(reason string) any { return condition(v1beta1.ConditionMachinesUpToDate, "False", reason) }
	operation := func(reason string) any { return condition(v1beta1.ConditionOperationsComplete, "False", reason) }
	capacity := func(reason string) any { return condition(v1beta1.ConditionCapacityAvailable, "False", reason) }
	healthy := Health{"Healthy", "The pool is ready"}
	unseen := Health{"Progressing", "Waiting for Crossplane to see the request"}

	cases := map[string]struct {
		reason string
		pool   map[string]any
		want   Health
	}{
		"Settled": {"A ready pool is healthy.", settled(), healthy},
		"New":     {"A pool has no status at first.", map[string]any{"metadata": map[string]any{"generation": 1.0}}, unseen},
		"Edited":  {"A sync must not pass on the status of the request before.", with(settled(), "metadata", "generation", 3.0), unseen},
		"Launching": {
			"Machines take time.",
			settled(condition("Ready", "False", "Creating")), Health{"Progressing", "Waiting for machines to be ready"},
		},
		"Shrinking": {
			"A pool cannot be pruned until its machines have left.",
			with(settled(), "status", "terminatingReplicas", 1.0), Health{"Progressing", "Waiting for machines to leave"},
		},
		"Paused": {
			"A paused pool never catches up with its generation.",
			with(settled(condition("Synced", "False", "ReconcilePaused")), "metadata", "generation", 3.0),
			Health{"Suspended", "Crossplane's reconciliation is paused"},
		},
		"NotSynced": {
			"The message is shown where there is one.",
			settled(map[string]any{"type": "Synced", "status": "False", "message": "spec.replicas is required"}),
			Health{"Degraded", "Synced: spec.replicas is required"},
		},
		"NeedsOperator": {
			"This condition is bad when True.",
			settled(condition(v1beta1.ConditionNeedsOperator, "True", string(reason.DrainBlocked))), Health{"Degraded", "NeedsOperator: DrainBlocked"},
		},
		"BrokenClaim": {
			"A claim is Synced and Ready although its composite's pipeline fails.",
			settled(condition(v1beta1.ConditionNeedsOperator, "Unknown", "FatalError")), Health{"Degraded", "NeedsOperator: FatalError"},
		},
		"StandingStill": {
			"A pool that cannot see its machines is not known to be healthy.",
			settled(condition(v1beta1.ConditionCapacityAvailable, "Unknown", "AwaitingResources")), Health{"Progressing", "CapacityAvailable: AwaitingResources"},
		},
		"Short":            {"A shortage needs attention.", settled(capacity(placement.ReasonLimitReached)), Health{"Degraded", "CapacityAvailable: LimitReached"}},
		"AwaitingRoom":     {"Room comes by itself.", settled(capacity(report.ReasonAwaitingRoom)), Health{"Progressing", "CapacityAvailable: AwaitingRoom"}},
		"RollingOut":       {"A rollout is progress.", settled(rollout(report.ReasonRollingOut)), Health{"Progressing", "MachinesUpToDate: RollingOut"}},
		"Soaking":          {"A soak ends by itself.", settled(rollout(report.ReasonSoaking)), Health{"Progressing", "MachinesUpToDate: Soaking"}},
		"AwaitingApproval": {"It waits for a person, and nothing is wrong.", settled(rollout(report.ReasonAwaitingApproval)), Health{"Suspended", "MachinesUpToDate: AwaitingApproval"}},
		"OutsideWindow":    {"A sync must not wait for Sunday.", settled(rollout(report.ReasonOutsideWindow)), healthy},
		"RolloutBlocked":   {"It needs an edit.", settled(rollout(report.ReasonRolloutBlocked)), Health{"Degraded", "MachinesUpToDate: RolloutBlocked"}},
		"OperationRunning": {"An operation is progress.", settled(operation(report.ReasonOperationRunning)), Health{"Progressing", "OperationsComplete: OperationRunning"}},
		"OperationFailed":  {"It needs a new attempt.", settled(operation(report.ReasonOperationFailed)), Health{"Degraded", "OperationsComplete: OperationFailed"}},
		"OperationRefused": {"It needs an edit.", settled(operation(report.ReasonOperationRefused)), Health{"Degraded", "OperationsComplete: OperationRefused"}},
		"RolloutHalted": {
			"The worse news wins.",
			settled(capacity(report.ReasonAwaitingRoom), rollout(report.ReasonRolloutHalted)), Health{"Degraded", "MachinesUpToDate: RolloutHalted"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := Assess("../../deploy/argocd/argocd-cm.yaml", tc.pool)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}
