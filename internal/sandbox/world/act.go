package world

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
	"github.com/function-machines/function-machines/internal/tree"
)

// act does what a step says to the pool, the classes or the machines.
func (w *World) act(s *scenario.Step) error {
	if s.Scale != nil || s.Edit != nil || s.EditInput != nil {
		w.edited, w.script.edited = s.Position, w.now
	}
	switch {
	case s.Scale != nil:
		return w.editPool(tree.With(nil, structpb.NewNumberValue(float64(*s.Scale)), "replicas"))
	case s.Edit != nil:
		return w.editPool(s.Edit)
	case s.EditInput != nil:
		w.noteEdit()
		w.editInput(s.EditInput)
	case s.Annotate != nil:
		return w.each(s, &s.Annotate.Selector, func(m *fleet.Machine) error { return w.annotate(m, s.Annotate) })
	case s.Retry:
		return w.retry()
	case s.EditTenant != nil:
		w.patchComposite(tenantKey, s.EditTenant)
	case s.EditRequests != nil:
		w.editRequests(s.EditRequests)
	case s.Approve && w.team != nil:
		w.approveRequests()
	case s.Approve:
		if gate := tree.Get(w.Pool(), "status", "rollout", "gate"); gate != nil {
			return w.editPool(tree.With(nil, gate, "disruption", "rollout", "approved"))
		}
	case s.Label != nil:
		return w.each(s, &s.Label.Selector, func(m *fleet.Machine) error { return w.label(m, s.Label.Set) })
	case s.Delete != nil:
		return w.each(s, &s.Delete.Selector, func(m *fleet.Machine) error { return w.remove(m, s.Delete.Object) })
	case s.Release != nil:
		return w.each(s, s.Release, w.release)
	case s.Drainer != nil:
		w.drainer.on, w.stale = *s.Drainer, true
	case s.Pods != nil || s.WorkloadController != nil:
		return w.actOnWorkloads(s)
	case s.Class != nil || s.Offerings != nil || s.DeleteClass != "":
		return w.editClasses(s)
	case s.Credentials != nil:
		w.noteEdit()
		return infra.SetCredentials(w.store, s.Credentials.Site, s.Credentials.Provider, *s.Credentials.Count)
	case s.PriceNoise != nil:
		w.noise = s.PriceNoise
		return w.wobble(s.PriceNoise)
	default:
		return w.disturb(s)
	}
	return nil
}

func (w *World) editPool(patch *structpb.Struct) error {
	if w.pool == nil {
		return errors.New("the pool has been deleted")
	}
	w.noteEdit()
	return w.putPool(tree.With(w.pool.Body, structpb.NewStructValue(tree.Patch(tree.Sub(w.pool.Body, "spec"), patch)), "spec"))
}

func (w *World) retry() error {
	if w.pool == nil {
		return errors.New("the pool has been deleted")
	}
	w.checker.Retried(w.now)
	return w.putPool(tree.With(w.pool.Body, structpb.NewStringValue(strconv.Itoa(w.version)), "metadata", "annotations", v1beta1.AnnotationRetry))
}

// errAbsent is a machine that lacks what a step would act on.
var errAbsent = errors.New("absent")

// each acts on the selected machines. To find none is the scenario's failure.
func (w *World) each(step *scenario.Step, s *scenario.Selector, do func(*fleet.Machine) error) error {
	found := false
	for _, m := range pick(w.fleet.Machines, s) {
		err := do(m)
		if err != nil && !errors.Is(err, errAbsent) {
			return err
		}
		found = found || err == nil
	}
	if !found && s.Any == nil {
		w.fail(step, "this step finds no machine to act on")
	}
	return nil
}

func pick(all []*fleet.Machine, s *scenario.Selector) []*fleet.Machine {
	ms := slices.DeleteFunc(slices.Clone(all), func(m *fleet.Machine) bool { return !selects(s, m) })
	if s.First > 0 {
		ms = ms[:min(s.First, len(ms))]
	}
	if s.Any != nil && len(ms) > 0 {
		return ms[*s.Any%len(ms):][:1]
	}
	return ms
}

func selects(s *scenario.Selector, m *fleet.Machine) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	ok := is(s.Class, m.Spec.ClassRef.Name) && is(s.Offering, m.Annotations[v1beta1.AnnotationOffering]) &&
		is(s.Zone, m.Domain(api.LabelZone)) && is(s.Phase, string(m.Phase)) &&
		(s.Machines == nil || slices.Contains(s.Machines, m.Number)) &&
		(s.Revision == "" || (m.Host != nil && m.Host.Revision == s.Revision)) &&
		(s.Spot == nil || (m.Offering() != nil && *s.Spot == (m.Offering().CapacityType == api.Spot)))
	for k, v := range s.Labels {
		ok = ok && m.Node != nil && m.Node.Labels[k] == v
	}
	for k, v := range s.Annotations {
		ok = ok && m.Annotations[v1beta1.Group+"/"+k] == v
	}
	return ok
}

// edit changes a copy of the latest version of an object.
func (w *World) edit(kind api.Kind, name string, change func(api.Object)) error {
	o := w.store.Get(kind, name)
	if o == nil {
		return errAbsent
	}
	o = api.Clone(o)
	change(o)
	_, err := w.store.Update(o)
	return err
}

func set(m map[string]string, key, value string) map[string]string {
	if value == "" {
		return api.Without(m, key)
	}
	return api.With(m, key, value)
}

func (w *World) annotate(m *fleet.Machine, a *scenario.Annotate) error {
	kind, name, value := api.KindAllocation, m.Name, "true"
	if a.Object == scenario.Node {
		kind, name = api.KindNode, m.HostName()
	}
	if a.Remove {
		value = ""
	}
	w.noteEdit()
	return w.edit(kind, name, func(o api.Object) { o.Meta().Annotations = set(o.Meta().Annotations, v1beta1.Group+"/"+a.With, value) })
}

func (w *World) label(m *fleet.Machine, labels map[string]string) error {
	return w.edit(api.KindNode, m.HostName(), func(o api.Object) {
		for k, v := range labels {
			o.Meta().Labels = set(o.Meta().Labels, k, v)
		}
	})
}

func (w *World) remove(m *fleet.Machine, object string) error {
	kind, name := api.KindAllocation, m.Name
	switch object {
	case scenario.Node:
		kind, name = api.KindNode, m.HostName()
	case scenario.Machine:
		kind, name = api.KindMachine, m.HostName()
	default:
		w.noteMeddling(name)
	}
	if w.store.Get(kind, name) == nil {
		return errAbsent
	}
	return w.store.Delete(kind, name)
}

func (w *World) release(m *fleet.Machine) error {
	w.noteMeddling(m.Name)
	return w.edit(api.KindAllocation, m.Name, func(o api.Object) {
		a, _ := o.(*api.MachineAllocation)
		a.Spec.Lifecycle = api.LifecycleReleased
	})
}

func (w *World) editClasses(s *scenario.Step) error {
	changed, errs := w.catalog.Apply(s, nil)
	if len(errs) > 0 {
		return errs.ToAggregate()
	}
	if s.DeleteClass == "" {
		return w.setClasses(changed)
	}
	if w.noteEdit(); w.store.Get(api.KindClass, s.DeleteClass) == nil {
		return nil
	}
	return infra.DeleteClass(w.store, s.DeleteClass)
}

func (w *World) setClasses(classes []cloud.Class) error {
	w.noteEdit()
	w.stale = true
	var errs []error
	for _, c := range classes {
		errs = append(errs, infra.SetClass(w.store, c))
	}
	return errors.Join(errs...)
}

// wobble moves every price, and again later while this noise lasts.
func (w *World) wobble(noise *scenario.PriceNoise) error {
	if w.noise != noise {
		return nil
	}
	classes := w.catalog.Classes()
	if noise.Percent == 0 {
		return w.setClasses(classes)
	}
	for i := range classes {
		classes[i].Offerings = slices.Clone(classes[i].Offerings)
		for j := range classes[i].Offerings {
			o := &classes[i].Offerings[j]
			if price, err := decimal.NewFromString(o.Price); err == nil {
				permille := 1000 + w.noiseRand.IntN(20*noise.Percent+1) - 10*noise.Percent
				o.Price = price.Mul(decimal.New(int64(permille), -3)).Round(6).String()
			}
		}
	}
	w.later(cmp.Or(noise.Every.D(), time.Hour), func() error { return w.wobble(noise) })
	return w.setClasses(classes)
}
