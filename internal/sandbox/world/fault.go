package world

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/fleet"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

// disturb begins or ends a fault of the hosts or of Crossplane.
func (w *World) disturb(s *scenario.Step) error {
	xp := w.crossplane
	var undo func() error
	switch {
	case s.Break != nil:
		return w.strike(s, s.Break, func(d infra.Disturbance) error {
			if s.For > 0 {
				w.later(s.For.D(), func() error { return w.mend(d) })
			}
			return w.begin(d)
		})
	case s.Mend != nil:
		return w.strike(s, s.Mend, w.mend)
	case s.Lag != nil:
		w.lag(s.Lag, true)
		undo = func() error { w.lag(s.Lag, false); return nil }
	case s.DropEvents != nil:
		xp.DropEvents = *s.DropEvents
		undo = func() error { xp.DropEvents = false; return nil }
	case s.FunctionDown != nil:
		xp.FunctionDown = *s.FunctionDown
		undo = func() error { xp.FunctionDown = false; return nil }
	case s.Unanswered != nil:
		xp.Unanswered = map[string]bool{}
		for _, kind := range *s.Unanswered {
			xp.Unanswered[kind] = true
		}
		undo = func() error { xp.Unanswered = nil; return nil }
	case s.Stop != nil:
		xp.Stops = append(xp.Stops, crossplane.Stop{AfterWrites: s.Stop.AfterWrites, Down: s.Stop.Down.D()})
	case s.Heal:
		return w.heal()
	}
	if s.For > 0 {
		w.later(s.For.D(), undo)
	}
	return nil
}

func (w *World) lag(lags map[string]scenario.Duration, on bool) {
	for _, kind := range scenario.LaggingKinds() {
		lag, ok := lags[kind]
		if !ok {
			lag, ok = lags[scenario.All]
		}
		if !on {
			lag = 0
		}
		if ok {
			w.crossplane.SetLag(kind, lag.D())
		}
	}
}

func (w *World) strike(s *scenario.Step, f *scenario.Fault, do func(infra.Disturbance) error) error {
	if !f.Fault.OfHost() {
		return do(f.Disturbance(""))
	}
	return w.each(s, &f.Selector, func(m *fleet.Machine) error {
		if f.Fault == cloud.RemovedByHand {
			// A held allocation may have no host, and still a finalizer.
			return do(f.Disturbance(m.Name))
		}
		if !running(m.Host) || (f.Fault == cloud.Namesake && w.store.Get(api.KindNode, m.Host.Name) == nil) {
			return errAbsent
		}
		return do(f.Disturbance(m.Host.Name))
	})
}

func running(h *cloud.Host) bool { return h != nil && h.Ended.IsZero() }

func (w *World) begin(d infra.Disturbance) error {
	undo := d
	undo.Undo = true
	if undo.Validate() == nil && !slices.Contains(w.faults, d) {
		w.faults = append(w.faults, d)
	}
	w.stale = true
	return w.infra.Disturb(d)
}

func (w *World) mend(d infra.Disturbance) error {
	w.faults = slices.DeleteFunc(w.faults, func(f infra.Disturbance) bool { return f == d })
	if d.Host != "" && !running(w.Ledger().Host(d.Host)) {
		return nil
	}
	d.Undo = true
	return w.infra.Disturb(d)
}

func (w *World) heal() error {
	w.crossplane.Faults = crossplane.Faults{}
	w.lag(map[string]scenario.Duration{scenario.All: 0}, false)
	var errs []error
	for _, d := range slices.Clone(w.faults) {
		errs = append(errs, w.mend(d))
	}
	return errors.Join(errs...)
}

// A drainer is the user's own controller for External drains.
type drainer struct {
	on bool
	// working holds the allocations whose request it has taken up.
	working map[string]bool
}

const externalDrain = 30 * time.Second

// answerDrains drains the machines that ask for it, and undoes that when they
// stop asking.
func (w *World) answerDrains() {
	if !w.drainer.on {
		return
	}
	requested := map[string]bool{}
	for _, m := range w.fleet.Machines {
		if m.Annotations[v1beta1.AnnotationDrainRequested] != "true" {
			continue
		}
		if requested[m.Name] = true; !w.drainer.working[m.Name] {
			w.later(externalDrain, func() error { return w.drain(m.Name) })
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.drainer.working)) {
		if !requested[name] {
			w.later(0, func() error { return w.undrain(name) })
		}
	}
	w.drainer.working = requested
}

func (w *World) drain(name string) error {
	m := w.fleet.Machine(name)
	if m == nil || !w.drainer.working[name] {
		return nil
	}
	if running(m.Host) && m.Node != nil {
		if err := w.infra.Disturb(infra.Disturbance{Fault: cloud.DrainedByHand, Host: m.Host.Name}); err != nil {
			return err
		}
	}
	return w.setDrained(name, "true")
}

func (w *World) undrain(name string) error {
	m := w.fleet.Machine(name)
	if m == nil {
		return nil
	}
	if m.Node != nil {
		node := api.Copy(m.Node)
		node.Spec.Unschedulable = false
		if _, err := w.store.Update(node); err != nil {
			return err
		}
	}
	return w.setDrained(name, "")
}

func (w *World) setDrained(name, value string) error {
	return w.edit(api.KindAllocation, name, func(o api.Object) {
		o.Meta().Annotations = set(o.Meta().Annotations, v1beta1.AnnotationDrained, value)
	})
}
