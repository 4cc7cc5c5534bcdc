package kubeapi

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/kube"
	"github.com/function-machines/function-machines/internal/structs"
	"github.com/function-machines/function-machines/internal/unbounded"
)

type exportedPool struct {
	Meta unbounded.Meta `json:"metadata"`
	Spec struct {
		Replicas *int `json:"replicas"`
	} `json:"spec"`
	Status v1beta1.MachinePoolStatus `json:"status"`
}

// shapes give, for each kind that a pool's status rests on, what is read of it.
var shapes = map[Resource]func() any{
	Pools:       func() any { return &exportedPool{} },
	Classes:     func() any { return &unbounded.Class{} },
	Credentials: func() any { return &unbounded.Credential{} },
	Allocations: func() any { return &unbounded.Allocation{} },
	Operations:  func() any { return &unbounded.Operation{} },
	Nodes:       func() any { return &kube.Node{} },
	Jobs:        func() any { return &kube.Job{} },
}

// Check refuses what no API server would have printed. It would pass for an empty cluster,
// or for objects that lack the fields which cannot be read.
func (e Export) Check() error {
	if len(e) == 0 {
		return errors.New("the files hold no object; if kubectl made them, it found none, or failed")
	}
	for _, d := range e {
		if d.Kind() == "" || d.APIVersion() == "" {
			return d.Errorf("this object needs an apiVersion and a kind; give what kubectl get prints with -o yaml or -o json")
		}
		for r, shape := range shapes {
			switch {
			case r.APIVersion != d.APIVersion():
			case r.Kind == d.Kind():
				unknown := func(e *field.Error) bool { return e.Type == field.ErrorTypeForbidden }
				if err := d.Errors(slices.DeleteFunc(structs.DecodeStrict(d.Object, shape(), nil), unknown)); err != nil {
					return err
				}
			case r == Pools && structs.Suggest(d.Kind(), []string{r.Kind}) != "":
				return d.Errorf("unknown kind %q; did you mean %q?", d.Kind(), r.Kind)
			}
		}
	}
	return nil
}
