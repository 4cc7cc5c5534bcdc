package world

import (
	"errors"
	"slices"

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
