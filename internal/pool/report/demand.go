package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/placement"
	"github.com/function-machines/function-machines/internal/pool/machine"
	"github.com/function-machines/function-machines/internal/pool/view"
	"github.com/function-machines/function-machines/internal/unbounded"
)

// Demand returns what the pool tells the workload controller, or nil where that kind is not installed.
func Demand(v *view.View, d *Decisions) *v1beta1.MachineDemandSpec {
	if !v.DemandServed {
		return nil
	}
	spec := &v1beta1.MachineDemandSpec{Pool: v.ID}
	if !v.Spec.FollowsPods() {
		return spec
	}
	a, staying := v.Spec.Autoscaling, d.Fleet.Where((*machine.Machine).Staying)
	g := &v1beta1.Growth{Headroom: int32(a.Headroom), Priority: int32(a.Priority), Next: int32(d.Order.Next)}
	describeMachine(v, d.Order.Problem.Limits, g)
	// A shortage in one zone leaves the others open.
	tied, _ := d.Size.Scaling.Zones()
	short := d.Order.Choice.Shortage != nil && (len(g.SoldOut) == 0 || len(tied) == 0)
	if !short && !d.Order.TooLarge && !d.Size.Growth.Withheld && len(v.Catalog.Candidates) > 0 {
		g.Room = int32(max(min(a.Max-len(staying), d.Size.Room(d.Fleet)), 0))
	}
	arriving := map[string][]int32{}
	for _, m := range d.Fleet.Where((*machine.Machine).Arriving) {
		arriving[m.Zone()] = append(arriving[m.Zone()], int32(m.Seq))
	}
	for _, zone := range slices.Sorted(maps.Keys(arriving)) {
		g.Arriving = append(g.Arriving, v1beta1.Arrivals{Zone: zone, Machines: arriving[zone]})
	}
	spec.Growth = g
	return spec
}

// describeMachine says what holds for any machine that the pool may buy.
func describeMachine(v *view.View, limits placement.Limits, g *v1beta1.Growth) {
	for _, t := range v.Spec.Template.Node.Taints {
		g.Taints = append(g.Taints, v1beta1.Taint(t))
	}
	sold := v.Catalog.Candidates
	if len(sold) == 0 {
		// Pods that wait for it are still its own.
		if v.Demand != nil && v.Demand.Spec.Growth != nil {
			was := v.Demand.Spec.Growth
			g.Allocatable, g.Labels, g.Zones = was.Allocatable, was.Labels, was.Zones
		}
		return
	}
	cooling := func(k placement.Key) bool { limit, ok := limits[k]; return ok && limit.Max == 0 }
	least, shared, open := maps.Clone(sold[0].Allocatable), maps.Clone(sold[0].Labels), map[string]bool{}
	for _, o := range sold {
		for name := range least {
			least[name] = min(least[name], o.Allocatable[name])
		}
		maps.DeleteFunc(shared, func(key, value string) bool { return o.Labels[key] != value })
		if zone := o.Domain(unbounded.LabelZone); zone != "" {
			open[zone] = open[zone] || (!cooling(o.Key) && !cooling(placement.Key{Class: o.Class}))
		}
	}
	g.Allocatable, g.Labels = map[string]string{}, labels.Merge(v.Spec.Template.Node.Labels, shared)
	g.Labels[v1beta1.LabelPool] = v.ID
	for name, amount := range least {
		if amount > 0 && name != placement.Machines {
			g.Allocatable[name] = placement.Format(name, amount)
		}
	}
	g.Zones = slices.Sorted(maps.Keys(open))
	g.SoldOut = slices.DeleteFunc(slices.Clone(g.Zones), func(zone string) bool { return open[zone] })
}

// scalingActive says what the size of a pool with autoscaling rests on.
func (r reader) scalingActive() Condition {
	a, s := r.Spec.Autoscaling, r.Size.Scaling
	if a == nil {
		return yes(ReasonFixedSize, "")
	}
	const holds = ", so the pool neither follows pods nor shrinks; "
	summary, observed := r.Summary()
	switch {
	case s.Err != nil:
		return no(ReasonInvalidSchedule, r.badSchedule())
	case !a.Pods:
	case !r.DemandServed:
		return no(ReasonDemandMissing, "the kind MachineDemand is not installed"+holds+"apply deploy/workloads")
	case observed.IsZero():
		return no(ReasonDemandMissing, "the workload controller has given no summary"+holds+"see that it runs")
	case summary == nil:
		return no(ReasonDemandStale, "the workload controller's last summary is of "+observed.UTC().Format(time.RFC3339)+holds+"see that it runs")
	case summary.Unhelped != nil && summary.Unhelped.Count > 0:
		named := summary.Unhelped.Pods[:min(len(summary.Unhelped.Pods), 5)]
		return yes(ReasonPodsUnhelped, fmt.Sprintf("new machines do not help %d pending pods, which cause no more growth: %s", summary.Unhelped.Count, strings.Join(named, ", ")))
	}
	switch {
	case s.Wanted > a.Max:
		return yes(ReasonAtMaximum, fmt.Sprintf("more machines are called for than autoscaling.maxReplicas, which is %d", a.Max))
	case !s.Holds.IsZero() && s.Size > s.Floor:
		return yes(ReasonFollowing, "it keeps the machines that it had until "+s.Holds.Format(time.RFC3339))
	}
	return yes(ReasonFollowing, "")
}

func (r reader) badSchedule() string {
	return fmt.Sprintf("%v; the pool does not shrink until it is corrected", r.Size.Scaling.Err)
}

// scaling is the sentence on it among the choices.
func (r reader) scaling() string {
	a, s := r.Spec.Autoscaling, r.Size.Scaling
	if a == nil || s.Memory == nil {
		return ""
	}
	said := fmt.Sprintf("autoscaling: the size is %d, between %d and %d now.", s.Size, min(s.Floor, a.Max), a.Max)
	if since := slices.Collect(maps.Values(s.Memory.Unneeded)); len(since) > 0 {
		said += fmt.Sprintf(" Unneeded: %s, of which the first may go at %s.", count(len(since)), slices.Min(since).Plus(a.ScaleDownAfter).Format(time.RFC3339))
	}
	return said
}
