package promise_test

import (
	"slices"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/promise"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/sandbox/world"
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

// TestTenancyChecksCanFail is TestChecksCanFail for a tenant.
func TestTenancyChecksCanFail(t *testing.T) {
	const setting = `
crossplane: {maxIdle: 1m}
classes: [{name: one, offerings: [{zone: a, price: "0.30"}]}]
tenant: {classes: [{name: one}], quota: {requests: 3, machines: 6, hourlyCost: {amount: "6", currency: USD}}, enforced: {disruption: {paused: true}}}
requests: {p: {replicas: 2, placement: {maxHourlyCost: {amount: "2", currency: USD}}}, q: {replicas: 2, placement: {maxHourlyCost: {amount: "2", currency: USD}}}}
`
	const empty = `{replicas: 1, placement: {maxHourlyCost: {amount: "0.5", currency: USD}}}`
	number := structpb.NewNumberValue
	for name, tc := range map[string]struct {
		steps  string
		faulty crossplane.Function
		rule   string
	}{
		"GrantsAMachineTooMany": {`{editRequests: {p: {replicas: 9}}}`, tenantWith(number(7), "spec", "quota", "machines"), "overspent"},
		"GrantsACentTooMuch": {
			`{editRequests: {p: {placement: {maxHourlyCost: {amount: "9"}}}}}`, tenantWith(structpb.NewStringValue("6.01"), "spec", "quota", "hourlyCost", "amount"), "overspent",
		},
		"AdmitsARequestTooMany": {`{editRequests: {r: ` + empty + `}}, {after: 5m, editRequests: {s: ` + empty + `}}`, tenantWith(number(4), "spec", "quota", "requests"), "overspent"},
		// As in a render, it then waits for no cache.
		"ActsBeforeTheLag": {
			`{lag: {MachineTenant: 60s, MachinePool: 60s}, for: 10m}, {editRequests: {p: {replicas: 4}}}, {after: 10s, editRequests: {q: {replicas: 4}}}, ` +
				`{after: 10s, editRequests: {p: {replicas: 5}}}`,
			tenantWith(nil, "metadata", "managedFields"), "overspent",
		},
		"StopsShortOfTheQuota": {`{editRequests: {p: {replicas: 4}}}`, tenantWith(number(5), "spec", "quota", "machines"), "stuck"},
		"OverlooksThePause":    {`{after: 1m}`, tenantWith(nil, "spec", "enforced"), "reach"},
		"TakesSilenceForDeletion": {
			`{unanswered: [MachineRequest], for: 20m}, {after: 21m}`,
			onTenant(func(xr *structpb.Struct, req *request) *structpb.Struct {
				if key := "every MachineRequest in team"; req.GetRequiredResources() != nil && req.GetRequiredResources()[key] == nil {
					req.RequiredResources[key] = &fnv1.Resources{}
				}
				return xr
			}), "lowered",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, err := scenario.Parse(name, []byte(setting+"steps: [{settle: 1h}, "+tc.steps+", {settle: 1h}]"))
			if err != nil {
				t.Fatal(err)
			}
			play := func(function crossplane.Function) []world.Violation {
				result, err := world.Play(t.Context(), s, world.Options{Function: function})
				if err != nil {
					t.Fatal(err)
				}
				return result.Violations
			}
			if got := play(sound); len(got) > 0 {
				t.Errorf("without the fault: %+v", got)
			}
			if got := play(tc.faulty); !slices.ContainsFunc(got, func(v world.Violation) bool { return v.Promise == promise.Tenancy && v.Rule == tc.rule }) {
				t.Errorf("want the rule %q broken, got %+v", tc.rule, got)
			}
		})
	}
}
