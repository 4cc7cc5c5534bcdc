package request

import (
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/view"
)

// autoscaling sets the size to maxReplicas, which is what a tenant charges. With replicas: 0 beside
// it, the pool is one of no machines.
func (c *checker) autoscaling(path *field.Path, raw *v1beta1.MachinePoolSpec, spec *view.Spec) {
	a, at := raw.Autoscaling, path.Child("autoscaling")
	if raw.Capacity != nil {
		c.add(field.Forbidden(path.Child("capacity"), "autoscaling counts machines, and takes no capacity"))
	}
	if replicas := valueOf(raw.Replicas); replicas != 0 {
		c.add(field.Invalid(path.Child("replicas"), replicas, "with autoscaling, replicas may only be 0, which empties the pool"))
	}
	if a.MaxReplicas == nil {
		c.add(field.Required(at.Child("maxReplicas"), "the most machines that the pool may choose"))
	}
	out := &view.Autoscaling{Min: c.atLeast(at.Child("minReplicas"), a.MinReplicas, 0, 0), Max: c.atLeast(at.Child("maxReplicas"), a.MaxReplicas, 0, 0), ScaleDownAfter: 10 * time.Minute}
	if a.MaxReplicas != nil && out.Min > out.Max {
		c.add(field.Invalid(at.Child("minReplicas"), out.Min, "must not be more than maxReplicas"))
	}
	for i, s := range bounded(c, at.Child("schedules"), a.Schedules, maxWindows) {
		entry := at.Child("schedules").Index(i)
		if s.MinReplicas == nil {
			c.add(field.Required(entry.Child("minReplicas"), "the fewest machines while it is open"))
		}
		out.Schedules = append(out.Schedules, view.Schedule{Window: c.window(entry, s.Window), Min: c.atLeast(entry.Child("minReplicas"), s.MinReplicas, 0, 0)})
	}
	if p := a.Pods; p != nil {
		out.Pods, out.Headroom, out.Priority = true, c.atLeast(at.Child("pods", "headroom"), p.Headroom, 0, 0), int(p.Priority)
		out.ScaleDownAfter = c.duration(at.Child("pods", "scaleDownAfter"), p.ScaleDownAfter, 0, out.ScaleDownAfter)
	}
	if spec.Target = (placement.Resources{placement.Machines: 0}); raw.Replicas == nil {
		spec.Target[placement.Machines], spec.Autoscaling = int64(out.Max), out
	}
}
