package request

import (
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// A Tenant is the spec of a MachineTenant, checked.
type Tenant struct {
	Classes    []placement.Selector
	Operations []string
	// Requests and Machines are the quota's, and HourlyCost too. Each is nil for no limit.
	Requests, Machines *int
	HourlyCost         *placement.Money
	// Surge is one machine, or the enforced maxSurge.
	Surge view.Budget
}

// ReadTenant reads the spec of a MachineTenant.
func ReadTenant(spec *structpb.Struct) (*Tenant, field.ErrorList) {
	var raw v1beta1.MachineTenantSpec
	path := field.NewPath("spec")
	c := &checker{unreadable: structs.DecodeStrict(Own(spec), &raw, path)}
	t := &Tenant{Classes: c.selectors(path.Child("classes"), raw.Classes), Operations: raw.Operations}
	if len(raw.Classes) == 0 {
		c.add(field.Required(path.Child("classes"), "at least one entry with name, matchLabels or query"+misspelt("classes", spec)))
	}
	reboots := []string{unbounded.NodeReboot, unbounded.HostSoftReboot, unbounded.HostHardReboot}
	if raw.Operations == nil {
		t.Operations = reboots
	}
	for i, kind := range raw.Operations {
		exactlyOneOf(c, path.Child("operations").Index(i), kind, append(reboots, unbounded.AgentUpgrade)...)
	}
	quota, at := valueOf(raw.Quota), path.Child("quota")
	if quota.Requests != nil {
		t.Requests = new(c.atLeast(at.Child("requests"), quota.Requests, 0, 0))
	}
	if quota.Machines != nil {
		t.Machines = new(c.atLeast(at.Child("machines"), quota.Machines, 0, 0))
	}
	if cost := c.money(at.Child("hourlyCost"), quota.HourlyCost); cost != nil {
		t.HourlyCost = &cost[0]
	}
	settings := func(name string, s *v1beta1.Settings) *view.Spec {
		spec := c.partial(path.Child(name), new(valueOf(s)))
		if spec.Policy.Allowed != nil {
			c.add(field.Forbidden(path.Child(name, "limits", "classes"), "the tenant's own classes set it"))
		}
		return spec
	}
	settings("defaults", raw.Defaults)
	t.Surge = settings("enforced", raw.Enforced).MaxSurge
	return t, c.all()
}
