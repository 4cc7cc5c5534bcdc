package promise_test

import (
	"regexp"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/tree"
)

// onTenant changes what the function reads when it is called for a tenant.
func onTenant(change func(xr *structpb.Struct, req *request) *structpb.Struct) crossplane.Function {
	return misreading(func(req *request) {
		if xr := req.GetObserved().GetComposite(); tree.Text(xr.GetResource(), "kind") == "MachineTenant" {
			xr.Resource = change(xr.GetResource(), req)
		}
	})
}

func tenantWith(v *structpb.Value, path ...string) crossplane.Function {
	return onTenant(func(xr *structpb.Struct, _ *request) *structpb.Struct { return tree.With(xr, v, path...) })
}

// misreadingGrant is the function with a fault in how a tenant's pool reads its grant.
func misreadingGrant(pattern, replacement string) crossplane.Function {
	return misreading(func(req *request) {
		xr, path := req.GetObserved().GetComposite(), []string{"metadata", "annotations", v1beta1.AnnotationGrant}
		if text := tree.Text(xr.GetResource(), path...); text != "" {
			xr.Resource = tree.With(xr.GetResource(), structpb.NewStringValue(regexp.MustCompile(pattern).ReplaceAllString(text, replacement)), path...)
		}
	})
}

// forgetful has a tenant lose its memory, and the grant of p, for the first pass that sees q.
func forgetful() crossplane.Function {
	return onTenant(func(xr *structpb.Struct, req *request) *structpb.Struct {
		if strings.Contains(tree.Text(xr, "status", "memory"), "team.q") || len(req.GetRequiredResources()["every MachineRequest in team"].GetItems()) < 2 {
			return xr
		}
		p := req.GetObserved().GetResources()["team.p"]
		p.Resource = tree.With(p.GetResource(), structpb.NewStringValue(`{"request":"p","surge":1}`), "metadata", "annotations", v1beta1.AnnotationGrant)
		return tree.With(xr, nil, "status", "memory")
	})
}

// TestTenancyChecksCanFail is TestChecksCanFail for a tenant.
func TestTenancyChecksCanFail(t *testing.T) {
	const (
		two = `
crossplane: {maxIdle: 1m}
tenant: {classes: [{name: one}], quota: {requests: 3, machines: 6, hourlyCost: {amount: "6", currency: USD}}, enforced: {disruption: {paused: true}}}
requests: {p: {replicas: 2, placement: {maxHourlyCost: {amount: "2", currency: USD}}}, q: {replicas: 2, placement: {maxHourlyCost: {amount: "2", currency: USD}}}}`
		three = "crossplane: {maxIdle: 20s}\ntenant: {classes: [{name: one}], quota: {machines: 3}}\nrequests: "
		empty = `{replicas: 1, placement: {maxHourlyCost: {amount: "0.5", currency: USD}}}`
	)
	then := func(steps string) story {
		return story{classes: `{name: one, offerings: [{zone: a, price: "0.30"}]}`, team: two, steps: settle + steps + `, {settle: 1h}`}
	}
	number := structpb.NewNumberValue
	expectCaught(t, map[string]lapse{
		"GrantsAMachineTooMany": {then(`{editRequests: {p: {replicas: 9}}}`), tenantWith(number(7), "spec", "quota", "machines"), "overspent"},
		"GrantsACentTooMuch": {
			then(`{editRequests: {p: {placement: {maxHourlyCost: {amount: "9"}}}}}`), tenantWith(structpb.NewStringValue("6.01"), "spec", "quota", "hourlyCost", "amount"), "overspent",
		},
		"AdmitsARequestTooMany": {
			then(`{editRequests: {r: ` + empty + `}}, {after: 5m, editRequests: {s: ` + empty + `}}`), tenantWith(number(4), "spec", "quota", "requests"), "overspent",
		},
		// As in a render, it then waits for no cache.
		"ActsBeforeTheLag": {
			then(`{lag: {MachineTenant: 60s, MachinePool: 60s}, for: 10m}, {editRequests: {p: {replicas: 4}}}, {after: 10s, editRequests: {q: {replicas: 4}}}, ` +
				`{after: 10s, editRequests: {p: {replicas: 5}}}`),
			tenantWith(nil, "metadata", "managedFields"), "overspent",
		},
		"StopsShortOfTheQuota": {then(`{editRequests: {p: {replicas: 4}}}`), tenantWith(number(5), "spec", "quota", "machines"), "stuck"},
		"OverlooksThePause":    {then(`{after: 1m}`), tenantWith(nil, "spec", "enforced"), "reach"},
		"TakesSilenceForDeletion": {
			then(`{unanswered: [MachineRequest], for: 20m}, {after: 21m}`),
			onTenant(func(xr *structpb.Struct, req *request) *structpb.Struct {
				if key := "every MachineRequest in team"; req.GetRequiredResources() != nil && req.GetRequiredResources()[key] == nil {
					req.RequiredResources[key] = &fnv1.Resources{}
				}
				return xr
			}), "lowered",
		},
		"ForgetsAnUnusedGrant": {
			story{classes: `{name: one}`, team: three + `{p: {replicas: 3}}`, steps: `{after: 5m, editRequests: {q: {replicas: 3}}}, {after: 10s, editRequests: {p: {replicas: 4}}}, {after: 10m}`},
			forgetful(), "revoked",
		},
		"KeepsPastALowerLimit": {
			story{team: three + `{p: {capacity: {cpu: "200"}, limits: {maxReplicas: 3}}}`, steps: settle + `{editRequests: {p: {limits: {maxReplicas: 2}}}}, {settle: 1h}`},
			misreadingGrant(`"machines":2`, `"machines":3`), "ungranted",
		},
		"SpendsItsSurgeOnAPromise": {
			story{team: three + `{p: {replicas: 1}}`, steps: `{after: 1m5s, editRequests: {q: {replicas: 1}}}, {stop: {afterWrites: 1, down: 3m}}, {after: 58s, editTenant: {quota: {machines: 0}}}, {after: 10m}`},
			misreadingGrant(`"machines":0`, `"machines":3`), "ungranted",
		},
		"ReleasesWhatItAsksForAgain": {
			story{
				team:  three + `{p: {replicas: 3, disruption: {drain: {maxConcurrent: 1}}}}`,
				steps: `{at: 9m, editTenant: {quota: {machines: 0}}}, {at: 9m55s, editRequests: {p: {replicas: 0}}}, {after: 5s, editRequests: {p: {replicas: 9}}}, {after: 10m}`,
			},
			after(10, misreading(func(req *request) {
				if xr := req.GetObserved().GetComposite(); tree.Text(xr.GetResource(), "kind") == "MachinePool" {
					xr.Resource = tree.With(tree.With(xr.GetResource(), number(0), "spec", "replicas"), nil, "metadata", "annotations")
				}
			})), "released",
		},
	})
}
