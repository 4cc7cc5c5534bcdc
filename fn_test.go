package main

import (
	"testing"
	"time"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
)

const (
	poolLabel = "machines.fn.crossplane.io/pool"
	poolID    = "batch-2d6ffc"

	classJSON = `{
		"apiVersion": "unbounded-cloud.io/v1alpha3", "kind": "MachineClass",
		"metadata": {"name": "general", "uid": "class-uid", "generation": 1},
		"spec": {"siteRef": {"name": "west"}, "provider": "AzureVM"},
		"status": {
			"observedGeneration": 1, "resolvedRevision": "r1", "credential": {"name": "west", "uid": "credential-uid"},
			"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}],
			"offerings": [{
				"name": "d8", "instanceType": "D8", "zone": "a", "capacityType": "OnDemand", "capacity": {"cpu": "8"},
				"availability": "Available", "validUntil": "2030-01-07T00:15:00Z", "price": {"perHour": "0.384", "currency": "USD"}
			}]
		}
	}`
	credentialJSON = `{
		"apiVersion": "unbounded-cloud.io/v1alpha3", "kind": "MachineOperationCredential",
		"metadata": {"name": "west", "uid": "credential-uid"}, "spec": {"siteName": "west", "provider": "AzureVM"}
	}`
)

func structOf(json string) *structpb.Struct {
	s := &structpb.Struct{}
	if err := protojson.Unmarshal([]byte(json), s); err != nil {
		panic(err)
	}
	return s
}

func resourceOf(json string) *fnv1.Resource {
	return &fnv1.Resource{Resource: structOf(json)}
}

func ready(json string) *fnv1.Resource {
	return &fnv1.Resource{Resource: structOf(json), Ready: fnv1.Ready_READY_TRUE}
}

func unready(json string) *fnv1.Resource {
	return &fnv1.Resource{Resource: structOf(json), Ready: fnv1.Ready_READY_FALSE}
}

func poolOf(spec string) *fnv1.State {
	return &fnv1.State{Composite: resourceOf(`{
		"apiVersion": "machines.fn.crossplane.io/v1alpha1", "kind": "MachinePool",
		"metadata": {"name": "batch", "uid": "pool-uid"}, "spec": ` + spec + `}`)}
}

func condition(conditionType string, status fnv1.Status, reason, message string) *fnv1.Condition {
	c := &fnv1.Condition{Type: conditionType, Status: status, Reason: reason, Target: fnv1.Target_TARGET_COMPOSITE_AND_CLAIM.Enum()}
	if message != "" {
		c.Message = &message
	}
	return c
}

func allUnknown(reason, message string) []*fnv1.Condition {
	var cs []*fnv1.Condition
	for _, t := range []string{"CapacityAvailable", "MachinesUpToDate", "MachinesHealthy", "OperationsComplete", "NeedsOperator", "Settled"} {
		cs = append(cs, condition(t, fnv1.Status_STATUS_CONDITION_UNKNOWN, reason, message))
	}
	return cs
}

func results(severity fnv1.Severity, reason, message string) []*fnv1.Result {
	return []*fnv1.Result{{Severity: severity, Reason: &reason, Message: message, Target: fnv1.Target_TARGET_COMPOSITE_AND_CLAIM.Enum()}}
}

//nolint:staticcheck // With no capabilities listed, the function asks as Crossplane 1.x expects.
func TestRunFunction(t *testing.T) {
	const (
		unbounded = "unbounded-cloud.io/v1alpha3"
		ours      = " with " + poolLabel + "=" + poolID
		named     = "every MachineAllocation with " + poolLabel + "-name=batch"
		composed  = "every MachineAllocation with crossplane.io/composite=batch"
		refusal   = "cannot read the pool, so nothing changes: spec.replicas: Required value: a number of machines, unless capacity is given"
		demands   = "machinedemands.machines.fn.crossplane.io"
		awaited   = "waiting for Crossplane to look up MachineClass general, every Job" + ours + ", " + composed + ", " + named +
			", every MachineAllocation" + ours + ", every MachineOperation" + ours + ", every MachineOperationCredential, every Node" + ours
	)
	byLabels := func(apiVersion, kind string, labels map[string]string) *fnv1.ResourceSelector {
		return &fnv1.ResourceSelector{ApiVersion: apiVersion, Kind: kind, Match: &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{Labels: labels}}}
	}
	labels := map[string]string{poolLabel: poolID}
	requirements := &fnv1.Requirements{ExtraResources: map[string]*fnv1.ResourceSelector{
		"MachineClass general":             {ApiVersion: unbounded, Kind: "MachineClass", Match: &fnv1.ResourceSelector_MatchName{MatchName: "general"}},
		"every MachineOperationCredential": byLabels(unbounded, "MachineOperationCredential", nil),
		"every MachineAllocation" + ours:   byLabels(unbounded, "MachineAllocation", labels),
		"every MachineOperation" + ours:    byLabels(unbounded, "MachineOperation", labels),
		named:                              byLabels(unbounded, "MachineAllocation", map[string]string{poolLabel + "-name": "batch"}),
		composed:                           byLabels(unbounded, "MachineAllocation", map[string]string{"crossplane.io/composite": "batch"}),
		"CustomResourceDefinition " + demands + " in apiextensions.k8s.io/v1": {ApiVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Match: &fnv1.ResourceSelector_MatchName{MatchName: demands}},
		"every Job" + ours:  byLabels("batch/v1", "Job", labels),
		"every Node" + ours: byLabels("v1", "Node", labels),
	}}
	answers := map[string]*fnv1.Resources{}
	for key := range requirements.GetExtraResources() {
		answers[key] = &fnv1.Resources{}
	}
	answers["MachineClass general"].Items = []*fnv1.Resource{resourceOf(classJSON)}
	answers["every MachineOperationCredential"].Items = []*fnv1.Resource{resourceOf(credentialJSON)}

	meta := func(ttl time.Duration) *fnv1.ResponseMeta {
		return &fnv1.ResponseMeta{Tag: "tag", Ttl: durationpb.New(ttl)}
	}
	now := structOf(`{"machines.fn.crossplane.io/now": "2030-01-07T00:00:00Z"}`)
	one := poolOf(`{"replicas": 1, "classes": [{"name": "general"}], "template": {"resources": {"cpu": 6}}}`)
	const yes, no = fnv1.Status_STATUS_CONDITION_TRUE, fnv1.Status_STATUS_CONDITION_FALSE

	cases := map[string]struct {
		reason   string
		observed *fnv1.State
		answers  map[string]*fnv1.Resources
		want     *fnv1.RunFunctionResponse
	}{
		"Unreadable": {
			reason:   "A request that cannot be read gets one Fatal result, and every condition says why.",
			observed: poolOf(`{"classes": [{"name": "general"}]}`),
			want: &fnv1.RunFunctionResponse{
				Meta: meta(time.Minute), Context: now, Desired: &fnv1.State{},
				Results:    results(fnv1.Severity_SEVERITY_FATAL, "InvalidRequest", refusal),
				Conditions: allUnknown("InvalidRequest", refusal),
			},
		},
		"FirstCall": {
			reason:   "The first call asks for what it needs, and launches nothing.",
			observed: one,
			want: &fnv1.RunFunctionResponse{
				Meta: meta(15 * time.Second), Context: now, Requirements: requirements,
				Desired: &fnv1.State{Composite: unready(`{"status": {
					"replicas": 0, "readyReplicas": 0, "updatedReplicas": 0, "spotReplicas": 0, "terminatingReplicas": 0,
					"selector": "` + poolLabel + `=` + poolID + `"
				}}`)},
				Conditions: allUnknown("AwaitingResources", awaited),
			},
		},
		"Answered": {
			reason:   "With its answers, the function composes an allocation that pins the offering, and reports on it.",
			observed: one,
			answers:  answers,
			want: &fnv1.RunFunctionResponse{
				Meta: meta(5 * time.Second), Context: now, Requirements: requirements,
				Desired: &fnv1.State{
					Composite: unready(`{"status": {
						"replicas": 1, "readyReplicas": 0, "updatedReplicas": 1, "spotReplicas": 0, "terminatingReplicas": 0,
						"selector": "` + poolLabel + `=` + poolID + `", "deletionPolicy": "Protect",
						"hourlyCost": {"amount": "0.384", "currency": "USD"},
						"machines": [{"name": "` + poolID + `-0", "phase": "Launching", "reason": "Requested"}]
					}}`),
					Resources: map[string]*fnv1.Resource{poolID + "-0": ready(`{
						"apiVersion": "unbounded-cloud.io/v1alpha3", "kind": "MachineAllocation",
						"metadata": {
							"name": "` + poolID + `-0",
							"labels": {
								"` + poolLabel + `": "` + poolID + `", "` + poolLabel + `-name": "batch",
								"machines.fn.crossplane.io/machine": "0", "machines.fn.crossplane.io/deletion-policy": "Protect"
							},
							"annotations": {"machines.fn.crossplane.io/offering": "d8", "machines.fn.crossplane.io/price": "0.384 USD"}
						},
						"spec": {
							"consumerRef": {"apiGroup": "machines.fn.crossplane.io", "kind": "MachinePool", "name": "batch", "uid": "pool-uid"},
							"classRef": {"name": "general", "uid": "class-uid"},
							"resources": {"cpu": "6"},
							"requirements": [
								{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["D8"]},
								{"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["a"]},
								{"key": "unbounded-cloud.io/capacity-type", "operator": "In", "values": ["OnDemand"]}
							],
							"nodeTemplate": {"labels": {"` + poolLabel + `": "` + poolID + `", "machines.fn.crossplane.io/machine": "0"}},
							"lifecycle": "Active"
						}
					}`)},
				},
				Results: results(fnv1.Severity_SEVERITY_NORMAL, "MachineLaunching", poolID+"-0: offering d8 of class general"),
				Conditions: []*fnv1.Condition{
					condition("CapacityAvailable", yes, "Available", ""),
					condition("MachinesUpToDate", yes, "UpToDate", ""),
					condition("MachinesHealthy", yes, "Healthy", ""),
					condition("OperationsComplete", yes, "NoneOutstanding", ""),
					condition("NeedsOperator", no, "NothingToDo", ""),
					condition("Settled", no, "Unsettled", "machines are missing or not ready"),
				},
			},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := &Function{log: logging.NewNopLogger()}
			req := &fnv1.RunFunctionRequest{Meta: &fnv1.RequestMeta{Tag: "tag"}, Context: now, Observed: tc.observed, ExtraResources: tc.answers}
			got, err := f.RunFunction(t.Context(), req)
			if err != nil {
				t.Fatal(err)
			}
			// Memory is the planner's own, and the upgrade fixtures hold its format.
			delete(got.GetDesired().GetComposite().GetResource().GetFields()["status"].GetStructValue().GetFields(), "memory")
			if diff := cmp.Diff(tc.want, got, protocmp.Transform()); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
