package world

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/function-machines/function-machines/internal/sandbox/cloud"
	"github.com/function-machines/function-machines/internal/sandbox/crossplane"
	"github.com/function-machines/function-machines/internal/sandbox/infra"
	"github.com/function-machines/function-machines/internal/sandbox/promise"
	"github.com/function-machines/function-machines/internal/sandbox/scenario"
)

// restAfter is how long a pool must have been still, when a pass looks at it, to
// be at rest: one lag for that pass to have seen everything, and one more in which
// it may still doubt that.
const restAfter = 2*crossplane.MaxLag + 20*time.Second

// A script is how far the steps have come.
type script struct {
	index int
	// last is when the step before ended, and began when this one began.
	last, began time.Time
	// edited is when the request or the Input last changed.
	edited time.Time
	// wake is when to look again, if nothing happens sooner.
	wake time.Time
	done bool
}

// A scenario without steps shows its pool being made.
var defaultSteps = []scenario.Step{{Settle: new(scenario.Duration(2 * time.Hour))}}

// play takes every step whose time has come.
func (w *World) play() error {
	steps, s := w.scenario.Steps, &w.script
	if len(steps) == 0 && (w.scenario.Pool != nil || w.team != nil) {
		steps = defaultSteps
	}
	for ; s.index < len(steps); s.index++ {
		step := &steps[s.index]
		if s.began.IsZero() {
			if s.wake = s.last.Add(step.After.D()); step.At > 0 {
				s.wake = w.start.Add(step.At.D())
			}
			if w.now.Before(s.wake) {
				return nil
			}
			s.began = w.now
		}
		if ended, err := w.take(step); err != nil || !ended {
			return err
		}
		s.last, s.began = w.now, time.Time{}
	}
	// Only the function can tell whether an edit is valid, so the last gets a pass.
	if s.wake = s.edited.Add(restAfter); !s.done && !s.edited.IsZero() && !w.lastPass.After(s.edited) && w.now.Before(s.wake) {
		return nil
	}
	s.done, s.wake = true, time.Time{}
	return nil
}

// take works on a step, and reports whether it has ended.
func (w *World) take(step *scenario.Step) (ended bool, err error) {
	switch {
	case step.Settle != nil:
		return w.settle(step), nil
	case step.Until != nil:
		within := cmp.Or(step.Within, scenario.Duration(time.Hour))
		w.script.wake = w.script.began.Add(within.D())
		misses := w.misses(step.Until)
		if len(misses) > 0 && w.now.Before(w.script.wake) {
			return false, nil
		}
		w.judge(step, "still after "+within.String()+", ", misses)
	case step.Expect != nil:
		w.judge(step, "", w.misses(step.Expect))
	case step.Mark:
		w.mark()
	default:
		if !w.ChecksOnly {
			if text := cmp.Or(step.Note, step.String()); text != "" {
				w.say(KindStep, "", text)
			}
		}
		if err := w.act(step); err != nil {
			return true, step.Position.Errorf("cannot take this step: %w", err)
		}
		return true, w.react()
	}
	return true, nil
}

func (w *World) judge(step *scenario.Step, prefix string, misses []string) {
	w.result.Summary.Expectations++
	if len(misses) > 0 {
		w.fail(step, prefix+strings.Join(misses, "; "))
	} else if !w.ChecksOnly {
		w.say(KindMet, "", cmp.Or(step.Note, step.String()))
	}
}

// settle reports whether the pool has come to rest, or has had its time.
func (w *World) settle(step *scenario.Step) bool {
	w.script.wake = w.script.began.Add(step.Settle.D())
	still := w.changed
	if still.Before(w.script.began) {
		still = w.script.began
	}
	quiet, timeUp := w.lastPass.Sub(still) >= restAfter, !w.now.Before(w.script.wake)
	if w.pool == nil && w.team == nil {
		return true
	}
	if !timeUp && (!quiet || !w.lastPass.Equal(w.now)) {
		return false
	}

	if w.team != nil {
		return w.settleTeam(step, quiet, timeUp)
	}
	s := w.checker.Standing(w.truth())
	if !timeUp && restless(s) {
		return false
	}
	w.checker.Rest(s, quiet, w.lastPass.Equal(w.now))
	w.collectViolations()
	switch {
	case s.Wanting == "":
		w.say(KindSettled, "", cmp.Or(step.Note, "the pool is as requested"))
	case s.Obstacle != "":
		w.say(KindSettled, "", fmt.Sprintf("%s (%s)", s.Wanting, cmp.Or(s.Reason, string(s.Obstacle))))
	}
	return true
}

func restless(s promise.Standing) bool { return s.Wanting != "" && (s.Obstacle == "" || s.Moving) }

func (w *World) truth() promise.Truth {
	return promise.Truth{
		Now: w.now, Pool: w.pool, Input: w.crossplane.Input, Fleet: w.fleet, Cluster: w.store, Ledger: w.Ledger(), Classes: w.trueClasses,
		Halt: w.halt(), NoDrainer: !w.drainer.on, PricesMove: w.noise != nil && w.noise.Percent > 0,
		NoSystemNode: slices.ContainsFunc(w.faults, func(d infra.Disturbance) bool { return d.Fault == cloud.NoSystemNode }),
	}
}

func (w *World) trueClasses() []cloud.Class {
	classes := w.catalog.Classes()
	for i, c := range classes {
		classes[i] = c.WithDefaults()
		classes[i].Latency = c.Latency.Or(w.scenario.Cloud.Latency).Or(cloud.DefaultLatency())
	}
	return classes
}

// halt names what keeps the function from deciding anything. A lagging cache does not.
func (w *World) halt() promise.Waiver {
	switch {
	case w.crossplane.FunctionDown:
		return promise.FunctionDown
	case w.result.Summary.Wedged:
		return promise.Wedged
	case w.refusal != nil:
		return promise.RefusedRequest
	case len(w.crossplane.Unanswered) > 0:
		return promise.Unanswered
	case w.scenario.Crossplane.Prunes != "":
		return promise.StatusPruned
	}
	return ""
}
