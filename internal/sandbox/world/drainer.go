package world

import (
	"maps"
	"slices"
	"time"

	"github.com/function-machines/function-machines/input/v1beta1"
	"github.com/function-machines/function-machines/internal/sandbox/api"
	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
)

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
