package compose

import (
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/unbounded"
)

var (
	kindDemand     = kind{v1beta1.Group + "/v1alpha1", "MachineDemand"}
	kindDefinition = kind{"apiextensions.k8s.io/v1", "CustomResourceDefinition"}
)

func demandName(id string) string { return id + "-demand" }

// observeDemand requires the CRD, since to compose a kind that is not served would end every pass.
// The pool does not wait for the answer.
func observeDemand(req *fnv1.RunFunctionRequest, n needs, v *view.View) {
	if s := req.GetObserved().GetResources()[demandName(v.ID)].GetResource(); kindOf(s) == kindDemand {
		v.Demand = &view.Demand{}
		_ = structs.Decode(s, v.Demand) // What cannot be read asks for nothing.
	}
	found, answered := answer(req, n.byName(kindDefinition, "machinedemands."+v1beta1.Group))
	if v.DemandServed = !answered && v.Demand != nil; len(found) > 0 {
		var crd composite
		_ = structs.Decode(found[0].GetResource(), &crd) // As above.
		v.DemandServed = !crd.Meta.Deleting() && crd.Status.Conditions.IsTrue("Established")
	}
}

// composeDemand returns the pool's MachineDemand.
func composeDemand(spec *v1beta1.MachineDemandSpec) *fnv1.Resource {
	return composed(kindDemand, &struct {
		Meta unbounded.Meta             `json:"metadata"`
		Spec *v1beta1.MachineDemandSpec `json:"spec"`
	}{unbounded.Meta{Name: demandName(spec.Pool), Labels: map[string]string{v1beta1.LabelPool: spec.Pool}}, spec})
}
